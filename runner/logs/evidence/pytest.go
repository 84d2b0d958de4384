package evidence

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/logs/lines"
)

const (
	pytestHeader = "= test session starts ="
	sugarHeader  = "Test session starts (platform"
	maxOpenRuns  = 1024
)

// pytest follows the pytest runs in a log. They may follow each other, overlap, or be started by a test of another run.
type pytest struct {
	declared bool
	oneCall  bool // the command is a call of pytest, so marks in the log are its progress
	done     TestRuns
	last     *closedRun // is not yet in done, since later lines may correct it

	open     []*pytestRun // the runs with a header, outermost first
	quiet    pytestRun    // takes the lines outside them
	progress quietProgress
	refusal  pytestRefusal

	afterFatalError bool
	sugar           *pytestSummary // is being read; pytest-sugar prints one count on each line
}

type closedRun struct {
	run     *pytestRun
	summary pytestSummary
}

func newPytest(rules Rules) format {
	return &pytest{declared: rules.Format != "", oneCall: rules.OneCall.Runner == "pytest"}
}

// pytestLiterals has a part of every line that matters while the tests run.
var pytestLiterals = []lines.Literal{
	{Text: "session starts"}, {Text: "collected "}, {Text: " worker"}, {Text: "gw0 ["}, {Text: "%]"},
	{Text: "FAILED"}, {Text: "ERROR"}, {Text: "S ="}, {Text: "summary info"}, {Text: "! "}, {Text: " in "}, {Text: "Results ("},
	{Text: "Fatal Python error"}, {Text: "of MainThread"}, {Text: "conftest"}, {Text: "pytest"}, {Text: "Exit: "},
}

func (p *pytest) literals() []lines.Literal { return pytestLiterals }

func (p *pytest) everyLine() bool {
	return p.sugar != nil || p.current().section != running || p.refusal.awaitsLine()
}

// current returns the run that the next line most likely belongs to.
func (p *pytest) current() *pytestRun {
	if len(p.open) == 0 {
		return &p.quiet
	}
	return p.open[len(p.open)-1]
}

func (p *pytest) scan(block *lines.Block) {
	if block.CutEnd {
		return
	}
	for line := range block.Following(pytestLiterals, p.everyLine) {
		text := runnerLine(line)
		number := block.Number(line.Start)
		p.refusal.reach(number, len(text) > 0)
		if !line.Trace {
			p.read(text, number)
		}
	}
	if p.refusal.awaitsLine() {
		p.refusal.reach(block.Number(len(block.Text)), false)
	}
	if marks, number := lastMarks(block, pytestMarks[:6]); (p.declared || p.oneCall) && marks != nil && len(p.open) == 0 {
		p.progress.add(marks, number)
	}
}

func (p *pytest) read(text []byte, number int) {
	if p.sugar != nil && p.readSugar(text, number) {
		return
	}
	if has(text, " in ") {
		if summaries := summariesIn(text, number); summaries != nil {
			for _, summary := range summaries {
				p.close(summary)
			}
			return
		}
	}
	run := p.current()
	switch {
	case has(text, pytestHeader) || has(text, sugarHeader):
		p.readHeader(text, number)
	case startsWith(text, "Results (") && bytes.HasSuffix(text, []byte("):")):
		p.sugar = &pytestSummary{width: run.width}
	case startsWith(text, "!") || has(text, "INTERNALERROR> "):
		run.readBanner(text, number)
	case len(p.open) > 0 && (has(text, "collected ") || has(text, " worker") || startsWith(text, "gw0 [")) && p.readCollected(text):
	default:
		run.readReport(text, number)
		if !run.inCaptured && has(text, "%]") {
			p.readPercent(text, number)
		}
		if len(p.open) == 0 && run.section == running {
			p.readOutsideRun(text, number)
		}
	}
}

func (p *pytest) readHeader(text []byte, number int) {
	p.confirmRefusal()
	outer := p.current()
	// A quiet run that has died leaves its marks without a line end.
	marks := text[:len(text)-len(bytes.TrimLeft(text, pytestMarks[:6]))]
	if p.declared && len(p.open) == 0 && !outer.inCaptured && len(marks) > 0 && startsWith(text[len(marks):], "==") {
		p.progress.add(marks, number)
	}
	if end, failed := p.quiet.failureWithoutSummary(); failed && !p.quiet.inCaptured {
		p.add(end)
		p.quiet = pytestRun{}
	}
	width := 0
	if at := bytes.Index(text, []byte(pytestHeader)); at >= 0 { // other output may come before the frame, but the frame is symmetric
		width = len(pytestHeader) + 2*(at-len(bytes.TrimRight(text[:at], "=")))
		width = min(width, len(pytestHeader)+2*(len(text)-at-len(pytestHeader))) | 1
	}
	for range max(1, bytes.Count(text, []byte(pytestHeader))) { // two ranks may write into one line
		if len(p.open) < maxOpenRuns {
			p.open = append(p.open, &pytestRun{began: number, width: max(width, 1), nested: outer.nested || outer.inCaptured})
		}
	}
	p.afterFatalError = false
}

// readCollected gives the count to the latest run that has none. If another has none either,
// the two started together, since a run starts no test before it has collected.
func (p *pytest) readCollected(text []byte) bool {
	matches := runLines().collected.FindAllSubmatch(text, -1)
	for _, parts := range matches {
		var collecting []*pytestRun
		for _, run := range p.open {
			if !run.collected && run.section == running && len(run.inner) == 0 {
				collecting = append(collecting, run)
			}
		}
		for _, run := range collecting {
			run.overlaps = run.overlaps || len(collecting) > 1
		}
		if len(collecting) > 0 {
			run := collecting[len(collecting)-1]
			run.collected = true
			run.selected = integer([]byte(cmp.Or(string(parts[2]), string(parts[1]), string(parts[3]), string(parts[4]))))
		}
	}
	return matches != nil
}

func (p *pytest) readPercent(text []byte, number int) {
	if len(p.open) == 0 {
		if quietLines().progress.Match(text) {
			p.confirmRefusal()
			p.progress.add(text, number)
			p.quiet.finished = p.progress.finished > 0
		}
		return
	}
	if !bytes.HasSuffix(text, []byte("%]")) && !startsWith(text, "[gw") {
		return
	}
	// A run that has finished prints no more progress, but for its last test's subtests and reruns under -v.
	for _, run := range slices.Backward(p.open) {
		if !run.finished || has(text, "::") {
			run.hasPercent = true
			run.finished = has(text, "[100%]")
			return
		}
	}
}

// readOutsideRun looks for the death of a call without a header. A run with a header shows its death by the missing summary.
func (p *pytest) readOutsideRun(text []byte, number int) {
	p.afterFatalError = p.afterFatalError || has(text, "Fatal Python error")
	if failure := deathOutsideRun(text, number, p.afterFatalError); failure != "" {
		p.add(deadRun(number, failure))
		p.afterFatalError = false
		p.progress = quietProgress{}
	} else if p.declared && !p.oneCall && p.progress.began == 0 { // a single call shows it by the missing summary
		p.refusal.read(text, number)
	}
}

// confirmRefusal counts the refused call once another run begins, whose tests cannot have printed the message.
func (p *pytest) confirmRefusal() {
	if p.refusal.call.failure != "" {
		p.add(p.refusal.call)
		p.refusal = pytestRefusal{}
	}
}

// readSugar reports whether the line is part of pytest-sugar's summary.
func (p *pytest) readSugar(text []byte, number int) bool {
	parts := summaryLines().sugarCount.FindSubmatch(text)
	if parts == nil {
		if startsWith(text, "         - ") { // the place of a failure
			return true
		}
		if p.sugar.text != "" {
			p.close(*p.sugar)
		}
		p.sugar = nil
		return false
	}
	p.sugar.addCounts(parts[1])
	p.sugar.line = reports.Line{Number: number, Text: p.sugar.text}
	return true
}

func (p *pytest) close(summary pytestSummary) {
	p.afterFatalError = false
	switch {
	case len(p.open) > 0 && summary.width > 0:
		p.closeWithHeader(summary)
	case len(p.open) > 0:
		outer := p.current()
		if !outer.inCaptured && !summary.collectOnly {
			outer.addInner(summary.ended(&pytestRun{names: outer.names}))
		}
		outer.forgetQuietRun()
	case summary.width > 0 && p.quiet.inCaptured:
	case summary.width > 0 && p.last != nil && p.last.run.width > 0:
		p.correctLast(summary)
	default:
		p.closeQuiet(summary)
	}
}

// correctLast takes a framed summary that no header belongs to. Either a test printed the summary before it, or a script repeats one.
func (p *pytest) correctLast(summary pytestSummary) {
	if !summary.collectOnly && (summary.counts.Failed > 0 || !p.last.run.confirms(&p.last.summary)) {
		p.last = &closedRun{run: p.last.run, summary: summary}
	}
}

func (p *pytest) closeQuiet(summary pytestSummary) {
	run := p.quiet
	if run.contradicts(&summary) {
		p.quiet.stopped = reports.Line{}
		return
	}
	p.quiet = pytestRun{}
	if summary.collectOnly {
		return
	}
	p.refusal = pytestRefusal{}
	run.overlaps = p.last != nil && p.last.run.began == p.progress.began && p.progress.began > 0
	run.began = p.progress.began
	dead := p.progress.settle(&summary)
	if dead > 0 {
		p.add(deadRun(dead, neverClosed("pytest", dead)))
	}
	p.keep(&run, summary)
}

func (p *pytest) closeWithHeader(summary pytestSummary) {
	run := p.current()
	// A run that a test started may have died, as the test expected. The counts then fit only the run around it.
	if len(p.open) > 1 && !run.overlaps && !run.finished && run.collected && summary.counts.Failed == 0 && summary.total() != run.selected {
		if outer := p.open[len(p.open)-2]; outer.collected && summary.total() == outer.selected && (run.nested || !outer.hasPercent) {
			p.open = p.open[:len(p.open)-1]
			run = outer
		}
	}
	if !run.overlaps && run.contradicts(&summary) {
		return
	}
	p.open = p.open[:len(p.open)-1]
	switch {
	case run.nested || summary.collectOnly:
	case len(p.open) > 0 && !run.overlaps:
		outer := p.current()
		outer.longest = max(outer.longest, summary.seconds)
		outer.addInner(summary.ended(run))
	default:
		// A run that captures its tests' output, or is shorter than a run inside it, has only overlapped with that run.
		if len(run.inner) > 0 && (run.hasPercent || summary.seconds < run.longest) {
			for _, inner := range run.inner {
				p.add(inner)
			}
			run.overlaps = true
		}
		p.keep(run, summary)
	}
}

// keep makes this the last run.
func (p *pytest) keep(run *pytestRun, summary pytestSummary) {
	p.done = p.closedRuns()
	p.last = &closedRun{run: run, summary: summary}
}

// add counts a run that no later line can correct.
func (p *pytest) add(run testRun) {
	p.done = p.closedRuns().with(run)
	p.last = nil
}

func (p *pytest) closedRuns() TestRuns {
	if p.last == nil {
		return p.done
	}
	return p.done.with(p.last.summary.ended(p.last.run))
}

func (p *pytest) runs() TestRuns {
	runs := p.closedRuns()
	open := p.open
	if p.sugar != nil && p.sugar.text != "" {
		runs = runs.with(p.sugar.ended(p.current()))
		open = open[:max(0, len(open)-1)]
	}
	for _, run := range open {
		end, _ := run.failureWithoutSummary()
		end.overlaps = true
		runs = runs.withOpenRun("pytest", run.began).with(end)
		// The runs inside a run that never closed may have come after it.
		for _, inner := range run.inner {
			runs = runs.with(inner)
		}
	}
	if end, failed := p.quiet.failureWithoutSummary(); failed {
		runs = runs.with(end)
	}
	if p.refusal.call.failure != "" {
		runs = runs.with(p.refusal.call)
	}
	// Without the format, a run that has shown 100% needs no summary, which -qq hides.
	if p.progress.began > 0 && (p.declared || p.oneCall && p.progress.finished == 0 && runs.Closed == 0) {
		runs = runs.withOpenRun("pytest", p.progress.began)
		if p.progress.finished > 0 {
			runs.Missing += " (-qq hides it)"
		}
	}
	if runs.Closed == 0 {
		runs.Missing = cmp.Or(runs.Missing, "pytest printed no closing summary in the log (-qq or a redirection hides it)")
	}
	return runs
}
