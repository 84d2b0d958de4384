package attempt

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/npusmoke/npusmoke/reports/junit"
	"github.com/npusmoke/npusmoke/reports/runfolder"
	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/runner/verdict"
)

// inspectOutput completes the observation with what the attempt's files show.
func (a *attempt) inspectOutput(ctx context.Context) {
	rules := evidence.RulesOf(a.suite)
	a.seen.DeviceFaults = a.inspection.Faults
	a.seen.OutsideLease = a.inspection.OutsideLease
	a.seen.Ranks = a.execution.Ranks
	a.seen.Evidence = a.execution.Evidence
	a.seen.Cases = junit.Read(a.output.Artifacts)
	a.seen.Ready = a.execution.Ready
	evidence.ReadFiles(rules, a.output.Artifacts, a.execution.SetupFiles, &a.seen.Evidence)
	if a.seen.Ready && a.seen.Main.Stop.Reason == verdict.NotNeeded {
		a.findCrash()
	}
	if !a.seen.Main.Exited || a.seen.Main.Stop.Reason != "" {
		return
	}

	abort, _ := verdict.Abort(a.suite, a.seen)
	switch {
	case abort != "" && rules.Declared():
		if err := errors.Join(a.findLateFault(ctx), a.findUnfinishedRound()); err != nil {
			a.seen.Main.Stop = verdict.Stop{Reason: verdict.HostError, Why: "its abort cannot be checked against its log: " + err.Error()}
		}
	case a.seen.Main.Code == 0 && !rules.Declared():
		a.seen.FinalException = a.Triager.FinalException(a.execution.Tail, a.execution.TailLine)
	}
}

// findLateFault reads what was printed between the evidence and the abort.
func (a *attempt) findLateFault(ctx context.Context) error {
	first := a.seen.Evidence.CompleteAt() + 1
	if a.seen.Main.Steps.Aborted.Next != "" { // the abort may have come before the evidence was complete
		first = a.execution.FirstLine
		if summaries := a.seen.Evidence.Lines(); a.suite.Format != "" && len(summaries) > 0 {
			first = summaries[0].Number + 1 // a test may print the exceptions that it expects
		}
	}
	return a.readLog(first, func(lines *io.SectionReader) (err error) {
		a.seen.LateFault, err = a.Triager.FaultIn(context.WithoutCancel(ctx), lines, first)
		return err
	})
}

// findUnfinishedRound is for a suite that only markers judge, since a test run has its own summary in each round.
func (a *attempt) findUnfinishedRound() error {
	loops := a.seen.Main.Steps.Loops
	if len(loops) == 0 || a.suite.Format != "" {
		return nil
	}
	first := a.execution.FirstLine
	return a.readLog(first, func(lines *io.SectionReader) (err error) {
		a.seen.UnfinishedRound, err = evidence.UnfinishedRound(a.suite.Markers, loops, lines, first)
		return err
	})
}

// readLog passes on the log from that line up to the last one that counts as evidence.
func (a *attempt) readLog(first int, read func(*io.SectionReader) error) error {
	file, err := runfolder.OpenRegular(a.output.Log)
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 256<<10)
	start := skipLines(lines, first-1)
	size := skipLines(lines, a.execution.LastLine-first+1)
	return read(io.NewSectionReader(file, start, size))
}

// skipLines returns the number of bytes that it skipped.
func skipLines(lines *bufio.Reader, count int) (size int64) {
	for count > 0 {
		piece, err := lines.ReadSlice('\n')
		size += int64(len(piece))
		if err == nil {
			count--
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	return size
}
