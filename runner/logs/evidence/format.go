package evidence

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/logs/lines"
)

const (
	maxSummaries   = 8
	maxFailedTests = 100
)

// format reads the output of one test runner.
type format interface {
	reader
	// runs sums up the output so far. It changes nothing, since more output may follow.
	runs() TestRuns
}

// formats has a row for each value of the catalog's key format. Unless the rules declare it, only the last run is of interest.
var formats = map[string]func(Rules) format{
	"pytest":   newPytest,
	"unittest": newUnittest,
}

// Formats returns the names of the test runners whose output is understood.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// formatsFor returns the declared format, or every format for a suite that declares no evidence.
func formatsFor(rules Rules) ([]format, error) {
	if rules.Format != "" {
		create, known := formats[rules.Format]
		if !known {
			return nil, fmt.Errorf("unknown format %q", rules.Format)
		}
		return []format{create(rules)}, nil
	}
	var all []format
	if !rules.Declared() {
		for _, name := range Formats() {
			all = append(all, formats[name](rules))
		}
	}
	return all, nil
}

// TestRuns sums up the runs of one test runner. Runs that a test starts inside another are left out.
type TestRuns struct {
	Closed      int // how many printed their summary
	Counts      reports.TestCounts
	FailedTests []string
	Summaries   []reports.Line // of the first few runs that passed, and of the last
	Failure     string         // the first thing that went wrong
	Missing     string         // says that a run has not closed, or that there was none
	Rerun       string         // says that a test passed only on a rerun
	Last        LastRun

	latest      testRun
	onlySkipped string // says that a run skipped all of its tests
}

// LastRun is the end of the last test run. Runs that overlap, such as one for each rank, end together.
type LastRun struct {
	Line    int
	Failure string // empty if no test failed, even if none passed
}

// testRun is how one run ended.
type testRun struct {
	summary     reports.Line // its Text is empty if the run died or never started
	counts      reports.TestCounts
	failedTests []string
	failure     string
	untested    string // says that nothing failed, but nothing passed either
	rerun       string
	overlaps    bool // it ran at the same time as the run before it
}

// with returns the sum of the runs and one more. It leaves the receiver's lists as they are.
func (r TestRuns) with(run testRun) TestRuns {
	r.latest = run
	if run.untested != "" && run.counts.Skipped > 0 {
		r.onlySkipped = cmp.Or(r.onlySkipped, run.untested)
	} else {
		r.Failure = cmp.Or(r.Failure, run.failure, run.untested)
	}
	r.Rerun = cmp.Or(r.Rerun, run.rerun)
	if !run.overlaps || run.failure != "" {
		r.Last.Failure = run.failure
	}
	r.Last.Line = max(r.Last.Line, run.summary.Number)
	r.FailedTests = slices.Clip(r.FailedTests)
	for _, name := range run.failedTests {
		r.FailedTests = appendNew(r.FailedTests, name, maxFailedTests)
	}
	if run.summary.Text == "" {
		return r
	}
	r.Closed++
	r.Counts.Passed += run.counts.Passed
	r.Counts.Failed += run.counts.Failed
	r.Counts.Skipped += run.counts.Skipped
	if run.failure == "" && run.untested == "" {
		r.Summaries = slices.Concat(r.Summaries[:min(len(r.Summaries), maxSummaries-1)], []reports.Line{run.summary})
	}
	return r
}

// onlyLatest leaves out the runs that ended before the last one.
func (r TestRuns) onlyLatest() TestRuns {
	if r.Missing != "" {
		return r
	}
	return TestRuns{}.with(r.latest)
}

// withOpenRun notes a run that was first seen at this line and has no summary.
func (r TestRuns) withOpenRun(runner string, line int) TestRuns {
	r.Missing = cmp.Or(r.Missing, neverClosed(runner, line))
	if line > r.Last.Line {
		r.Last = LastRun{Line: line, Failure: neverClosed(runner, line)}
	}
	return r
}

func neverClosed(runner string, line int) string {
	return fmt.Sprintf("the %s run at line %d never printed its closing summary", runner, line)
}

// deadRun is a run that died, or a call that started none.
func deadRun(line int, failure string) testRun {
	return testRun{summary: reports.Line{Number: line}, failure: failure}
}

// runnerLine is a line as the test runner or the launcher wrote it.
func runnerLine(line lines.Line) []byte {
	text := lineTail(line)
	return text[labelsEnd(text):]
}

// lastMarks returns the log's last line, with its number, if that line has no end and holds only a runner's progress marks.
// A run without a header leaves nothing else when it dies.
func lastMarks(block *lines.Block, marks string) ([]byte, int) {
	if len(block.Text) == 0 || block.CutStart || block.CutEnd {
		return nil, 0
	}
	before := bytes.TrimRight(block.Text, marks)
	if len(before) == len(block.Text) || len(before) > 0 && before[len(before)-1] != '\n' {
		return nil, 0
	}
	return block.Text[len(before):], block.Number(len(before))
}
