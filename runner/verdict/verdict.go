// Package verdict is the only code that sets an outcome. Judge decides how an
// attempt went, and Conclude how a suite went after its attempts.
// Both are pure functions: they read no file and no clock.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/runner/shell"
	"github.com/npusmoke/npusmoke/suites"
)

// Observation is everything that was seen of one attempt.
type Observation struct {
	Setup    Command
	Main     Command
	Teardown Command

	Ready    bool // a service printed its ready line
	Evidence evidence.Evidence
	Cases    []reports.TestCase // from the suite's own JUnit files, failures first
	// Ranks says how the ranks of a launcher aborted, if a string command went on after it.
	Ranks string
	// LateFault is a device fault or an uncaught exception between the evidence and an abort.
	LateFault reports.Line
	// UnfinishedRound is a round of a loop that aborted without the marker of the other rounds.
	UnfinishedRound shell.Round
	// FinalException is the uncaught exception that the output of a service, or of a suite without evidence, ends on.
	FinalException reports.Line

	DeviceFaults []string // what got worse on its devices
	OutsideLease string   // a device outside its lease that it certainly used
}

// Command is how one command of a suite ended, and what the shell showed of its steps.
type Command struct {
	End
	Steps shell.Steps
}

// Verdict is the decision about an attempt.
type Verdict struct {
	Outcome     reports.Outcome
	Reason      string
	RuleFailed  bool           // the output broke a rule, beyond the exit code
	OnlyHistory bool           // it failed only because a metric was outside its band
	Evidence    []reports.Line // what justifies a tolerated exit
	Notes       []string
}

// Judge decides how an attempt went. The baselines are those of its metrics, by name.
func Judge(suite *suites.Suite, baselines map[string]Baseline, seen Observation) Verdict {
	judged := judgeWithHistory(suite, baselines, seen)
	hostFault := seen.OutsideLease
	if len(seen.DeviceFaults) > 0 {
		hostFault = strings.Join(seen.DeviceFaults, "; ")
	}
	switch {
	case hostFault != "" && judged.Outcome != reports.Canceled:
		if judged.Outcome.Red() {
			hostFault += "; " + judged.Reason
		}
		return Verdict{Outcome: reports.Failed, Reason: hostFault, RuleFailed: true}
	case judged.Outcome.Green() && suite.KnownFailure != "":
		judged.Notes = append(judged.Notes, fmt.Sprintf("it passed, so its known_failure (%s) may be fixed; if so, remove that key", suite.KnownFailure))
	}
	return judged
}

func judgeCommands(suite *suites.Suite, baselines map[string]Baseline, seen Observation) Verdict {
	var judged Verdict
	switch {
	case seen.Main.Stop.Reason == NotNeeded && seen.Ready:
		judged = judgeService(suite, baselines, seen)
	case seen.Main.Stop.Reason == FailedEarlier:
		judged = failed("", text.Join("; ", cmp.Or(brokenRule(suite, seen.Evidence, baselines), seen.Evidence.LastRun.Failure), seen.Main.Stop.Why))
	case seen.Main.Stop.Reason == Deadline && suite.IsService() && !seen.Ready:
		judged = Verdict{Outcome: reports.TimedOut, Reason: fmt.Sprintf("no line matched ready = '%s': %s", suite.Ready, seen.Main.Stop.Why)}
	case seen.Main.Stop.Reason != "":
		judged = Verdict{Outcome: seen.Main.Stop.Reason.outcome(), Reason: seen.Main.Stop.Why}
	case !seen.Setup.Succeeded():
		judged = seen.Setup.failure("setup")
		if seen.Setup.Stop.Reason == "" && slices.Contains(suite.SkipCodes, seen.Setup.Code) {
			judged = skipped("its setup ended with " + seen.Setup.String())
		}
	default:
		judged = judgeMain(suite, baselines, seen)
	}
	switch teardown := seen.Teardown.failure("teardown"); {
	case seen.Teardown.Succeeded():
	case judged.Outcome.Red():
		judged.Reason += "; " + teardown.Reason
	default:
		judged = teardown
	}
	return judged
}

// failure is the verdict for a setup or a teardown that did not succeed.
func (c Command) failure(name string) Verdict {
	return Verdict{Outcome: c.Stop.Reason.outcome(), Reason: fmt.Sprintf("its %s did not succeed: %s", name, c.describe())}
}

func skipped(exit string) Verdict {
	return Verdict{Outcome: reports.Skipped, Reason: exit + ", which is one of its skip_codes"}
}

// judgeMain judges a command that ended by itself.
func judgeMain(suite *suites.Suite, baselines map[string]Baseline, seen Observation) Verdict {
	main := seen.Main
	found := seen.Evidence
	switch {
	case found.Builtin.Failed != "":
		return Verdict{Outcome: reports.Failed, Reason: found.Builtin.Failed, RuleFailed: true}
	case found.Builtin.Blocked != "" && main.Code == reports.ExitUnfit:
		return Verdict{Outcome: reports.Blocked, Reason: found.Builtin.Blocked}
	case slices.Contains(suite.SkipCodes, main.Code) && !showsFailure(suite, seen):
		return skipped(main.String())
	case suite.IsService() && seen.Ready:
		return failed(main.describe(), "the service ended before it was stopped")
	case suite.IsService():
		return failed(main.describe(), fmt.Sprintf("the service ended before a line matched ready = '%s'", suite.Ready))
	}

	abort, endedByAbort := Abort(suite, seen)
	broken := cmp.Or(brokenRule(suite, found, baselines), failedCase(seen))
	if main.Code != 0 && !endedByAbort {
		exit := main.describe()
		if main.Code == 1 && main.Steps.Aborted.Code != shell.Launcher {
			exit = text.Join("; ", exit, unexcusedRanks(suite.Tolerate, found))
		}
		exit = text.Join("; ", exit, checkedAbort(main.Steps.Checked))
		return failed(exit, broken) // what a crash left unprinted is its effect, and no news
	}
	if abort != "" {
		return judgeAbort(suite, seen, abort, cmp.Or(broken, stepNotRun(main.Steps), missingEvidence(suite, found)))
	}
	broken = cmp.Or(broken, missingEvidence(suite, found), lostExitCode(suite, seen))
	if broken != "" {
		return failed(main.String(), broken)
	}
	if flaky := flakyTests(suite, found); flaky != "" {
		return Verdict{Outcome: reports.Flaky, Reason: flaky}
	}
	return Verdict{Outcome: reports.Passed}
}

// judgeService judges a service that became ready and lived until it was stopped. How it then exited does not count.
func judgeService(suite *suites.Suite, baselines map[string]Baseline, seen Observation) Verdict {
	if crash := seen.FinalException; crash.Number > 0 {
		return failed("", fmt.Sprintf("the service crashed before it was stopped, at line %d: %s; if it survives that, add a rule with category = \"none\"",
			crash.Number, crash.Text))
	}
	if broken := cmp.Or(brokenRule(suite, seen.Evidence, baselines), missingEvidence(suite, seen.Evidence)); broken != "" {
		return failed("", broken)
	}
	return Verdict{Outcome: reports.Passed}
}

func failed(exit, broken string) Verdict {
	return Verdict{Outcome: reports.Failed, Reason: text.Join("; ", exit, broken), RuleFailed: broken != ""}
}

// showsFailure is true if something failed before the suite asked to be skipped.
func showsFailure(suite *suites.Suite, seen Observation) bool {
	for _, metric := range seen.Evidence.Metrics {
		if metric.NotFinite.Line > 0 {
			return true
		}
	}
	if seen.Main.Steps.Aborted.Text != "" && !seen.Main.Steps.EndedByAbort {
		if !evidence.RulesOf(suite).Declared() || missingEvidence(suite, seen.Evidence) != "" {
			return true
		}
	}
	tests := seen.Evidence.Tests()
	forbidden := slices.ContainsFunc(seen.Evidence.Forbidden, func(line reports.Line) bool { return line.Number > 0 })
	return forbidden || tests != nil && tests.Failed > 0 || failedCase(seen) != ""
}

func failedCase(seen Observation) string {
	if len(seen.Cases) == 0 || seen.Cases[0].Outcome != reports.Failed {
		return ""
	}
	first := seen.Cases[0]
	said := fmt.Sprintf("its own JUnit file says that %s failed", cmp.Or(text.Join(".", first.Class, first.Name), "a test"))
	if seen.Main.Code != 0 { // the exit agrees with the file
		return said
	}
	return said + "; if that is expected, write the file outside NPUSMOKE_ARTIFACTS"
}

// lostExitCode is for a suite that declares no evidence and exits 0, although its output ends in a failure.
func lostExitCode(suite *suites.Suite, seen Observation) string {
	if lost := lostTestFailure(suite, seen.Evidence); lost != "" || seen.FinalException.Number == 0 {
		return lost
	}
	return fmt.Sprintf("its output ends on an uncaught exception at line %d, so it has lost an exit code: %s; %s, or add markers if the exception is expected",
		seen.FinalException.Number, seen.FinalException.Text, keepExitCode(suite))
}

// keepExitCode is the remedy for a lost exit code.
func keepExitCode(suite *suites.Suite) string {
	if step := shell.AllowedFailure(suite.Script); step != "" {
		return fmt.Sprintf("the command lets %s fail, so pass on its exit code", quote(step))
	}
	return "add `set -eo pipefail` to the script"
}

// describe is the exit, with the step that it came from.
func (c Command) describe() string {
	step := c.Steps.Failed
	if step.Text == "" || c.Stop.Reason != "" {
		return c.String()
	}
	described := fmt.Sprintf("%s in the step %s", c.String(), quote(step.Text))
	switch {
	case step.Reader != "" && (step.Code == 1 || step.Code == 120): // Python's codes for an exception, and for a failed last flush
		described += fmt.Sprintf("; if that is a BrokenPipeError because %s stopped reading, write the output to a file and read that", quote(step.Reader))
	case step.Next != "" || step.InPipe || step.InTrap:
		described += "; a command stops at its first failing step, so add `|| true` if this one may fail"
	}
	return described
}

func quote(step string) string {
	const maxBytes = 120
	return "`" + text.Clip(strings.Join(strings.Fields(strings.ReplaceAll(step, "\\\n", " ")), " "), maxBytes) + "`"
}
