package logscan

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/lines"
)

const mostSummariesKept = 8

// Pytest follows the pytest runs in a log. Runs that a test starts inside another are passed over.
type Pytest struct {
	Summaries []reports.Line // of the first few runs that closed well
	Failure   string         // the first thing that went wrong
	Depth     int            // how many runs have printed their header and no summary
	Quiet     bool           // a run without a header (-q) shows signs of life and has no summary
	Began     int            // the line at which the outermost open run was first seen
}

// Fault says why the runs do not prove success, or nothing if they do.
func (p *Pytest) Fault() string {
	switch {
	case p.Failure != "":
		return p.Failure
	case p.open() > 0:
		return fmt.Sprintf("the pytest run at line %d never printed its closing summary", p.Began)
	case len(p.Summaries) == 0:
		return "pytest printed no closing summary (-qq hides it)"
	default:
		return ""
	}
}

type pytestPatterns struct{ summary, good, bad, cutShort, alive *regexp.Regexp }

var pytestLines = sync.OnceValue(func() pytestPatterns {
	const (
		known  = `\d+ (?:passed|failed|skipped|deselected|xfailed|xpassed|warnings?|errors?|rerun|subtests? [a-z]+)`
		counts = `(no tests ran|` + known + `(?:, \d+ [a-z -]+?)*) in \d[\d.]*(?:s| seconds)(?: \([^)]*\))?`
	)
	return pytestPatterns{
		// A framed summary may follow another process's unfinished line; a bare one must stand alone.
		summary:  regexp.MustCompile(`(?:(=) |^)` + counts + `(?: =+|\s*$)`),
		good:     regexp.MustCompile(`\b[1-9]\d* passed`),
		bad:      regexp.MustCompile(`\b[1-9]\d* (?:subtests? )?(?:failed|error)`),
		cutShort: regexp.MustCompile(`(?:^|!)! (?:[\w.]*(?:KeyboardInterrupt|Interrupted|Exit)\b|stopping after|session-timeout).* !+\s*$|^INTERNALERROR> `),
		// The progress line of -q, or the stack that a crash inside a test prints.
		alive: regexp.MustCompile(`^[.sxXFER]+ +\[ *\d+%\]$|_pytest/main\.py", line \d+ in pytest_(?:runtestloop|collection)$`),
	}
})

func (p *Pytest) scan(block *lines.Block) {
	const header = "= test session starts ="
	signs := []lines.Literal{{Text: header}, {Text: " in "}, {Text: "! "}, {Text: "%]"}, {Text: "INTERNALERROR>"}}
	for line := range block.Containing(signs) {
		if block.CutEnd {
			return // pytest ends each of its lines, so they lie in a long line's last window
		}
		text := bytes.TrimRight(line.Text[max(0, len(line.Text)-lines.Overlap):], " ")
		switch {
		case bytes.Contains(text, []byte(header)):
			p.noteStart(block.Number(line.Start))
			p.Depth++
		case mayBeSummary(text):
			if parts := pytestLines().summary.FindSubmatch(text); parts != nil {
				p.close(string(parts[2]), len(parts[1]) > 0, shown(block, line))
			}
		case bytes.HasSuffix(text, []byte("!")) || bytes.HasPrefix(text, []byte("INTERNAL")):
			if p.open() <= 1 && pytestLines().cutShort.Match(text) {
				p.fail("pytest was cut short at line %d: %s", block.Number(line.Start), strings.Trim(lines.Clip(text, 0), "! "))
			}
		case p.open() == 0 && (bytes.HasSuffix(text, []byte("%]")) || bytes.Contains(text, []byte("_pytest"))):
			if pytestLines().alive.Match(text) {
				p.noteStart(block.Number(line.Start))
				p.Quiet = true
			}
		}
	}
}

// mayBeSummary spares the regexp the many lines that merely hold " in ".
func mayBeSummary(text []byte) bool {
	return len(text) > 0 && text[0] >= '0' && text[0] <= '9' && text[digitsEnd(text, 0)%len(text)] == ' ' ||
		bytes.HasPrefix(text, []byte("no tests ran")) || bytes.Contains(text, []byte("s =")) || bytes.Contains(text, []byte(") ="))
}

func (p *Pytest) open() int {
	if p.Quiet {
		return p.Depth + 1
	}
	return p.Depth
}

func (p *Pytest) noteStart(line int) {
	if p.open() == 0 {
		p.Began = line
	}
}

func (p *Pytest) close(counts string, framed bool, summary reports.Line) {
	switch {
	case p.Depth > 0 && !framed:
		return // a quiet run inside one with a header
	case p.Depth > 0:
		p.Depth--
	default:
		p.Quiet = false
	}
	switch {
	case p.open() > 0: // a nested run is its test's business
	case pytestLines().bad.MatchString(counts):
		p.fail("pytest: %s (line %d)", counts, summary.Number)
	case !pytestLines().good.MatchString(counts):
		p.fail("pytest passed no test: %s (line %d)", counts, summary.Number)
	case len(p.Summaries) < mostSummariesKept:
		p.Summaries = append(p.Summaries, summary)
	}
}

func (p *Pytest) fail(format string, values ...any) {
	if p.Failure == "" {
		p.Failure = fmt.Sprintf(format, values...)
	}
}
