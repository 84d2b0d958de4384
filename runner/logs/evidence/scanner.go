package evidence

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/logs/lines"
)

// reader is one kind of thing that the Scanner looks for.
type reader interface {
	// literals returns texts of which each line that matters holds one.
	literals() []lines.Literal
	// everyLine reports whether lines without a literal matter now, as they do inside a report of several lines.
	everyLine() bool
	scan(block *lines.Block)
}

// Scanner is written to like a log. It is not safe for concurrent use.
type Scanner struct {
	rules  Rules
	writer *lines.Writer

	traces   *traceFilter
	readers  []reader // see each block in this order
	markers  *firstMatches
	forbid   *firstMatches
	metrics  *metricReader
	formats  []format
	reruns   rerunReader
	launcher launcherReader
	progress progressReader
	builtin  Builtin
	written  bool
}

// New returns a Scanner, or an error if a pattern or the format is not valid.
func New(rules Rules) (*Scanner, error) {
	s := &Scanner{rules: rules}
	var err error
	s.markers, err = newFirstMatches(rules.Markers, newCommandEcho(rules).holds)
	if err != nil {
		return nil, err
	}
	s.forbid, err = newFirstMatches(rules.Forbid, nil)
	if err != nil {
		return nil, err
	}
	s.metrics, err = newMetricReader(rules.Metrics, "")
	if err != nil {
		return nil, err
	}
	s.formats, err = formatsFor(rules)
	if err != nil {
		return nil, err
	}

	// A forbidden text counts also in a traceback's source line, which the readers after sourceEraser do not see.
	s.readers = []reader{s.forbid, &sourceEraser{}, s.markers, s.metrics, &s.launcher}
	for _, format := range s.formats {
		s.readers = append(s.readers, format)
	}
	if len(s.formats) == 0 && !rules.Builtin {
		s.readers = append(s.readers, &s.reruns)
	}
	if rules.Progress != "" {
		s.progress.pattern, err = compile(rules.Progress)
		if err != nil {
			return nil, err
		}
		s.readers = append(s.readers, &s.progress)
	}
	if rules.Builtin {
		s.readers = append(s.readers, &s.builtin)
	}
	s.traces = newTraceFilter(rules, s.scan)
	s.writer = lines.NewWriter(s.traces.scan)
	s.writer.Wanted = s.mayBeEvidence
	return s, nil
}

// Write never fails.
func (s *Scanner) Write(output []byte) (int, error) {
	s.written = s.written || len(output) > 0
	return s.writer.Write(output)
}

// SkipLines counts line feeds of other output that went into the log, such as a setup command's.
func (s *Scanner) SkipLines(count int) {
	if count > 0 {
		s.flush()
		s.writer.SkipLines(count)
	}
}

// Line returns the number of the line that the next byte belongs to.
func (s *Scanner) Line() int { return s.writer.Line() }

// Complete reports whether the output so far proves that the work finished. The line
// that has not ended yet counts, since a progress bar may stay at 100% without ending its line.
func (s *Scanner) Complete() bool {
	if !s.rules.Declared() || s.rules.Builtin && s.builtin.Passed.Number == 0 {
		return false
	}
	if s.rules.Format != "" {
		runs := s.runsOf(s.formats[0])
		if runs.Failure != "" || runs.Missing != "" || runs.Counts.Passed < s.rules.MinPassed {
			return false
		}
	}
	return s.markers.allMatch(s.writer.Unfinished())
}

// Evidence returns what the ended lines have shown so far.
func (s *Scanner) Evidence() Evidence {
	found := Evidence{
		Markers:   slices.Clone(s.markers.firsts),
		Forbidden: slices.Clone(s.forbid.firsts),
		Metrics:   s.metrics.results(),
		Runs:      TestRuns{Rerun: s.reruns.found},
		Launcher:  s.launcher.found,
		Builtin:   s.builtin,
	}
	found.Launcher.Ranks = slices.Clone(found.Launcher.Ranks)
	found.Builtin.Metrics = maps.Clone(s.builtin.Metrics)
	for _, format := range s.formats {
		runs := s.runsOf(format)
		if s.rules.Format != "" {
			found.Runs = runs
			break
		}
		found.Runs.Rerun = cmp.Or(found.Runs.Rerun, runs.Rerun)
		if runs.Last.Line > found.LastRun.Line {
			found.LastRun = runs.Last
		}
	}
	return found
}

func (s *Scanner) runsOf(runner format) TestRuns {
	runs := runner.runs()
	if s.rules.OneCall.Runner != "" {
		runs = runs.onlyLatest()
	}
	if runs.onlySkipped != "" && runs.Failure == "" && s.rules.MinPassed == 0 {
		runs.Failure = runs.onlySkipped
		if runs.Counts.Passed > 0 {
			runs.Failure += "; if one run may skip all its tests, set min_passed"
		}
	}
	// These do not travel from the supervisor.
	runs.latest = testRun{}
	runs.onlySkipped = ""
	return runs
}

// Finish ends the output and returns what was found.
func (s *Scanner) Finish() Evidence {
	s.flush()
	found := s.Evidence()
	// A run without a header prints nothing if it dies in its first test.
	if call := s.rules.OneCall; call.MustLog && !s.written && !s.rules.Declared() {
		found.LastRun = LastRun{Failure: call.Runner + " ended before it printed anything"}
	}
	return found
}

func (s *Scanner) flush() {
	s.writer.Flush()
	s.traces.release()
}

func (s *Scanner) mayBeEvidence(raw []byte) bool {
	if s.traces.everyLine() || slices.ContainsFunc(s.readers, reader.everyLine) {
		return true
	}
	literals := slices.Clone(s.traces.literals())
	for _, reader := range s.readers {
		literals = append(literals, reader.literals()...)
	}
	return lines.MayHold(raw, literals)
}

func (s *Scanner) scan(block *lines.Block) {
	for _, reader := range s.readers {
		reader.scan(block)
	}
}

func compile(expression string) (*lines.Pattern, error) {
	pattern, err := lines.Compile(expression)
	if err != nil {
		return nil, fmt.Errorf("pattern '%s': %w", expression, err)
	}
	return pattern, nil
}

// shown is a line as a report quotes it: its end, if it is long.
func shown(text []byte, number int) reports.Line {
	return reports.Line{Number: number, Text: lines.Clip(text, len(text))}
}
