package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/runner/shell"
	"github.com/npusmoke/npusmoke/suites"
)

// Abort describes the abort of a command, which is an exit with a code in tolerate: of the command itself,
// of one of its steps, or of a launcher's ranks. It is empty if there was none.
// It also reports whether the command's own exit code is that of the abort.
func Abort(suite *suites.Suite, seen Observation) (abort string, endedByAbort bool) {
	main := seen.Main
	step := main.Steps.Aborted
	switch {
	case step.Code == shell.Launcher:
		return fmt.Sprintf("%s in the step %s", seen.Ranks, quote(step.Text)), main.Steps.EndedByAbort
	case step.Text != "":
		return fmt.Sprintf("exit %d in the step %s", step.Code, quote(step.Text)), main.Steps.EndedByAbort
	case slices.Contains(suite.Tolerate, main.Code):
		return main.String(), true
	case main.Code == 1 && !main.Steps.Traced:
		abort = ToleratedRanks(suite.Tolerate, seen.Evidence)
		return abort, abort != ""
	default:
		return "", false
	}
}

// judgeAbort excuses an abort only where the work provably finished. If broken is not empty, it did not.
func judgeAbort(suite *suites.Suite, seen Observation, abort, broken string) Verdict {
	broken = cmp.Or(broken, lateFault(seen.LateFault), unfinishedRound(seen.UnfinishedRound), echoedEvidence(suite, seen), unseenSteps(suite, seen.Main.Steps))
	if broken != "" {
		return failed(abort, broken)
	}
	if !evidence.RulesOf(suite).Declared() {
		return Verdict{Outcome: reports.Failed, Reason: abort + `, and no markers or format = "pytest" can prove that the work finished`}
	}
	judged := Verdict{Outcome: reports.Tolerated, Reason: abort + " after complete evidence", Evidence: evidenceLines(seen.Evidence)}
	if line := seen.Main.Steps.AbortLine; line > 0 && line <= seen.Evidence.CompleteAt() {
		judged.Reason = abort + ", and the command went on to complete evidence"
	}
	if flaky := flakyTests(suite, seen.Evidence); flaky != "" {
		judged.Outcome = reports.Flaky
		judged.Reason = text.Join("; ", flaky, judged.Reason)
	}
	return judged
}

func stepNotRun(steps shell.Steps) string {
	if steps.NotRun == "" {
		return ""
	}
	return fmt.Sprintf("the abort kept %s from running; put the steps on separate lines, without && or a test of the exit code, and the command goes on after an abort",
		quote(steps.NotRun))
}

// checkedAbort explains a failure that the command made of an abort.
func checkedAbort(step shell.Step) string {
	if step.Text == "" {
		return ""
	}
	return fmt.Sprintf("the command chose that exit because %s aborted; remove its test of the exit code, and the evidence decides", quote(step.Text))
}

func unfinishedRound(round shell.Round) string {
	if round.Aborted == "" {
		return ""
	}
	return fmt.Sprintf("the loop's round from line %d aborted in %s without the marker of the other rounds; if its work was done, add a marker that it prints",
		round.First, quote(round.Aborted))
}

func lateFault(line reports.Line) string {
	if line.Number == 0 {
		return ""
	}
	return fmt.Sprintf("the abort is not excused, since line %d shows a fault: %s; if that line is harmless, add a rule with category = \"none\"",
		line.Number, line.Text)
}

// echoedEvidence is for markers that the shell printed only because it went on after the abort.
func echoedEvidence(suite *suites.Suite, seen Observation) string {
	steps := seen.Main.Steps
	if suite.Format != "" && (steps.Script == "" || suite.MinPassed > 0) {
		return ""
	}
	echoed := ""
	for index, line := range seen.Evidence.Markers {
		if line.Number == 0 { // another node has it
			continue
		}
		at := slices.IndexFunc(steps.Echoes, func(echo shell.Echo) bool { return echo.Printed(line.Text, suite.Markers[index]) })
		if at < 0 || line.Number < steps.AbortLine {
			return ""
		}
		echoed = steps.Echoes[at].Text
	}
	if echoed == "" {
		return ""
	}
	return fmt.Sprintf("the marker came from %s after the abort, which proves nothing about that step; add a marker that the step itself prints", quote(echoed))
}

// unseenSteps is for an abort of which nobody can tell what it left undone. A test runner's summary covers only its own run.
func unseenSteps(suite *suites.Suite, steps shell.Steps) string {
	if suite.Format == "" || len(suite.Markers) > 0 || suite.MinPassed > 0 {
		return ""
	}
	const remedy = "nothing shows what it left undone; add min_passed or markers"
	switch {
	case steps.Script != "":
		return fmt.Sprintf("the abort ended the script %s, and %s", quote(steps.Script), remedy)
	case steps.Unobserved:
		return "the command's own ERR trap hides which step aborted, and " + remedy
	default:
		return ""
	}
}
