package reports

import "fmt"

// suiteTally counts the suites by their column in the summary table.
type suiteTally struct{ passed, failed, skipped int }

func (r *Result) tally() (count suiteTally) {
	for index := range r.Suites {
		switch outcome := r.Suites[index].Outcome; {
		case outcome.Green():
			count.passed++
		case outcome.Red():
			count.failed++
		default:
			count.skipped++
		}
	}
	return count
}

// verdictWord is the whole run in a word or two.
func (r *Result) verdictWord() string {
	switch {
	case !r.Complete:
		return "INCOMPLETE"
	case r.ExitCode == ExitPassed && r.tally().passed == 0:
		return "NO SUITES HERE" // an empty shard, or a worker node
	case r.ExitCode == ExitPassed:
		return "PASSED"
	case r.ExitCode == ExitFailed:
		return "FAILED"
	case r.ExitCode == ExitNothingRan:
		return "NOTHING RAN"
	case r.ExitCode > 128:
		return "STOPPED"
	default:
		return "BLOCKED"
	}
}

// verdictDetail follows the verdict's word: "1 passed, 2 failed in 41s (exit 1)".
func (r *Result) verdictDetail() string {
	counts := map[Outcome]int{}
	for index := range r.Suites {
		counts[r.Suites[index].Outcome]++
	}
	var parts string
	for _, outcome := range everyOutcome() {
		if counts[outcome] > 0 {
			parts = joinSet(", ", parts, fmt.Sprintf("%d %s", counts[outcome], outcome.phrase()))
		}
	}
	if parts == "" {
		parts = "no suites"
	}
	return fmt.Sprintf("%s in %s (exit %d)", parts, elapsedText(r.Seconds), r.ExitCode)
}

// Verdict is the run in one line for people: "FAILED: 1 passed, 1 failed in 41s (exit 1)".
// A reason follows where the suites do not explain the exit code.
func (r *Result) Verdict() string {
	return r.verdictWord() + ": " + r.verdictDetail() + prefixSet(": ", Printable(r.Reason))
}

// remarks are what every report says about the run as a whole, each once and fit to print.
func (r *Result) remarks() []Note {
	var all []Note
	if r.Backend == "cpu" {
		all = append(all, cpuRemark())
	}
	for _, host := range r.Hosts {
		all = append(all, host.remarks()...)
	}
	var remarks []Note
	seen := map[Note]bool{}
	for _, note := range append(all, r.Notes...) {
		if note.Text = Printable(note.Text); !seen[note] {
			seen[note], remarks = true, append(remarks, note)
		}
	}
	return remarks
}

func cpuRemark() Note {
	return Note{Text: "no accelerator was tested: the run used the cpu backend"}
}

// remarks are the host's bad checks and the devices that were passed over.
func (h Host) remarks() []Note {
	var remarks []Note
	add := func(text string) {
		remarks = append(remarks, Note{Text: joinSet(": ", prefixSet("node ", h.Node), text), Warning: true})
	}
	for _, check := range h.Checks {
		if check.Status == "warn" || check.Status == "fail" {
			add(check.Name + ": " + check.Detail + prefixSet("; remedy: ", check.Remedy))
		}
	}
	for _, device := range h.PassedOver {
		add(fmt.Sprintf("device %d was passed over: %s", device.ID, device.Why))
	}
	return remarks
}

func (n Note) label() string {
	if n.Warning {
		return "warning"
	}
	return "note"
}
