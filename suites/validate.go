package suites

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/npusmoke/npusmoke/suites/tomltree"
)

const (
	defaultTimeout   = 2 * time.Hour
	defaultGrace     = 5 * time.Second
	defaultTolerance = 0.05
	exitAborted      = 134 // 128 + SIGABRT
)

func unique[T comparable](d *decoder, seen map[T]*node, value T, at *node) {
	if first, taken := seen[value]; !taken {
		seen[value] = at
	} else if !d.tooManyProblems() {
		d.fail(at, "%s %#v is already used on line %d; choose another", at.Key, value, d.line(first.Offset))
	}
}

func (d *decoder) suite(table *node, s *Suite) {
	*s = Suite{ID: -1, Dir: d.dir, Devices: AllDevices, Grace: defaultGrace, Tolerate: []int{exitAborted}}
	decodeTable(d, table, suiteKeys(), s)
	d.require(table, "id", "name")
	s.Title = cmp.Or(s.Title, s.Name)
	s.LearnsDeadline = s.Timeout == 0 && s.Silence == 0
	s.Timeout = cmp.Or(s.Timeout, defaultTimeout)

	switch command, builtin, with := table.Get("command"), table.Get("builtin"), table.Get("with"); {
	case command != nil && builtin != nil:
		d.fail(builtin, "a suite has either a command or a builtin; remove one")
	case builtin != nil:
		d.builtin(table, s)
	case table.Cut:
	case command == nil:
		d.fail(table, `this suite has no command; add command = "..." or builtin = "..."`)
	case with != nil:
		d.fail(with, "with holds the settings of a builtin; give a command its settings through env")
	}
	if s.Linger > 0 && len(s.Markers) == 0 && len(s.Forbid) == 0 && table.Get("builtin") == nil {
		d.depends(table, "linger", "format", `counts from complete evidence or a forbidden line, and this suite has none; add markers, forbid or format = "pytest"`)
	}
	d.depends(table, "progress", "silence", `says which lines reset silence; add silence = "10m"`)
	d.depends(table, "min_passed", "format", `counts the tests of a test runner; add format = "pytest" or "unittest"`)
	d.depends(table, "until", "known_failure", `is the last day of a known failure; add known_failure = "the reason"`)
	d.separateExitCodes(table, s)
	if s.Nodes > 0 && s.Builtin != "" {
		d.fail(table.Get("nodes"), "a built-in suite tests one node; remove nodes, and run it with --each-node")
	} else if s.Nodes > 0 && s.IsService() {
		d.fail(table.Get("nodes"), "a service runs on one node; remove nodes or ready")
	}
	if s.IsService() && s.Builtin != "" {
		d.fail(table.Get("ready"), "ready makes a service, which stays up, and a built-in suite ends by itself; remove ready")
	}
}

// cause is a category that triage can give a failure.
func (d *decoder) cause(n *node) string { return d.oneOf(n, append(Categories(), "unknown")...) }

// separateExitCodes makes sure that no exit code is both skipped and tolerated.
func (d *decoder) separateExitCodes(table *node, s *Suite) {
	skipped := func(code int) bool { return code > 0 && slices.Contains(s.SkipCodes, code) }
	if table.Get("tolerate") == nil {
		s.Tolerate = slices.DeleteFunc(s.Tolerate, skipped)
	} else if i := slices.IndexFunc(s.Tolerate, skipped); i >= 0 {
		d.fail(table.Get("skip_codes"), "exit code %d is in both skip_codes and tolerate; remove it from one", s.Tolerate[i])
	}
}

func (d *decoder) command(n *node) Command {
	for _, argument := range append([]*node{n}, n.Items...) {
		d.fits(argument, maxArgumentBytes, "Linux cannot pass it to a program, so put it in a script file")
	}
	switch {
	case n.Kind == tomltree.String:
		return Command{Script: d.words(n)}
	case n.Kind != tomltree.Array:
		d.fail(n, "%s must be a string for bash or an array of arguments, not %s", n.Key, n.Kind)
	case len(n.Items) == 0 || n.Items[0].Kind == tomltree.String && n.Items[0].Text == "":
		d.fail(n, "%s names no program", n.Key)
	default:
		return Command{Argv: each(d, n, d.anyText)}
	}
	return Command{}
}

// suiteName is a value that users often take for an id.
func (d *decoder) suiteName(n *node) string {
	if n.Kind == tomltree.Integer {
		d.fail(n, `%s takes names, not ids, like %[1]s = ["build"]`, n.Key)
		return ""
	}
	return d.words(n)
}

func (d *decoder) title(n *node) string {
	d.fits(n, maxTitleBytes, "shorten it")
	return d.anyText(n)
}

// reason is the value of a key that users often take for a switch.
func (d *decoder) reason(n *node, example string) string {
	if n.Kind == tomltree.Bool {
		d.fail(n, "%s takes the reason, like %[1]s = %q; leave it out if it does not apply", n.Key, example)
		return ""
	}
	return d.words(n)
}

// day is a date with or without quotes.
func (d *decoder) day(n *node) string {
	if _, err := time.Parse(time.DateOnly, n.Text); err != nil {
		d.fail(n, `%s must be a day of the calendar, written like "2027-01-31"`, n.Key)
		return ""
	}
	return n.Text
}

// selector is a name or a tag: something that can be typed after `npusmoke run`.
func (d *decoder) selector(n *node) string {
	word := d.label(n)
	switch {
	case isDecimal(word):
		d.fail(n, "%s %q would be taken for an id; put a letter in it", n.Key, word)
	case strings.HasPrefix(word, "-"):
		d.fail(n, "%s %q would be taken for a flag; start it with a letter", n.Key, word)
	}
	return word
}

// label is a short text on one line.
func (d *decoder) label(n *node) string {
	word := d.words(n)
	switch {
	case !d.fits(n, maxNameBytes, "shorten it"):
		return ""
	case strings.ContainsFunc(word, unicode.IsControl), word != strings.TrimSpace(word):
		d.fail(n, "%s %q holds a control character, or a space at one end; remove it", n.Key, word)
	}
	return word
}

func isDecimal(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return r < '0' || r > '9' })
}

func (d *decoder) exitCode(n *node) int {
	return d.whole(n, 1, 255)
}

func (d *decoder) rules(n *node) []Rule {
	tables := d.tables(n, "rule")
	rules := make([]Rule, len(tables))
	for i, table := range tables {
		decodeTable(d, table, ruleKeys(), &rules[i])
		d.require(table, "category", "pattern")
	}
	return rules
}

func (d *decoder) metrics(n *node) []Metric {
	tables := d.tables(n, "suite.metric")
	metrics := make([]Metric, len(tables))
	names := map[string]*node{}
	for i, table := range tables {
		m := &metrics[i]
		m.Tolerance = defaultTolerance
		decodeTable(d, table, metricKeys(), m)
		d.require(table, "name")
		if m.Name != "" {
			unique(d, names, m.Name, table.Get("name"))
		}
		if m.Min != nil && m.Max != nil && *m.Min > *m.Max {
			d.fail(table.Get("max"), "max %v is below min %v, so no value could pass", *m.Max, *m.Min)
		}
		if m.Pattern == "" && (strings.HasSuffix(m.Name, ":") || strings.HasSuffix(m.Name, "=")) {
			d.fail(table.Get("name"), "name %q ends in its separator; write the name alone", m.Name)
		}
		for _, key := range []string{"tolerance", "margin"} {
			d.depends(table, key, "history", `applies to a comparison with earlier runs; add history = "not-lower", "not-higher" or "steady"`)
		}
	}
	return metrics
}

// artifact is the path of a file inside a suite's artifacts folder.
func (d *decoder) artifact(n *node) string {
	path := d.words(n)
	if path == "" {
		return ""
	}
	if !filepath.IsLocal(path) || filepath.Clean(path) == "." || strings.HasPrefix(path, "$") || strings.HasPrefix(path, "~/") {
		d.fail(n, `%s %.80q is not a file in the suite's artifacts; let the suite write "$NPUSMOKE_ARTIFACTS/bench.json", and set %[1]s = "bench.json"`, n.Key, path)
	}
	return filepath.Clean(path)
}

func (d *decoder) share(n *node) float64 {
	value := d.number(n)
	if value == nil {
		return 0
	}
	if *value < 0 || *value > 1 {
		d.fail(n, "%s is a share from 0 to 1, not %v; write 5%% as 0.05", n.Key, *value)
	}
	return *value
}

func (d *decoder) margin(n *node) float64 {
	value := d.number(n)
	if value == nil {
		return 0
	}
	if *value < 0 {
		d.fail(n, "%s is the size of a change, so it cannot be %v; leave out the sign", n.Key, *value)
	}
	return *value
}
