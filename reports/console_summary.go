package reports

import (
	"fmt"
	"strings"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// longestConsoleTable is the number of rows above which plain passes are only counted.
const longestConsoleTable = 40

// showSummary ends on the table and the verdict, since the end is what stays on a screen.
func (v *consoleView) showSummary() {
	r, screen := &v.result, v.screen
	findings := r.suiteFindings()
	screen.annotate(r, findings)
	for _, finding := range findings {
		screen.say("\n" + screen.paint(finding.outcome.phrase()+":", finding.outcome.hue(), color.Bold) + " " + screen.paint(finding.subject, color.Bold))
		v.sayFacts(finding.facts)
	}
	if changes := r.changeLines(); len(changes) > 0 {
		screen.say("\n" + strings.Join(firstLines(changes, longestConsoleTable), "\n"))
	}
	rule := screen.faint(summaryRule[:min(len(summaryRule), screen.out.columns())])
	screen.say("\n" + rule)
	v.showTable()
	screen.say(rule)
	for _, remark := range r.remarks() {
		v.sayRemark(remark)
	}
	hue := color.FgRed
	if r.ExitCode == ExitPassed {
		hue = color.FgGreen
	}
	screen.say(screen.paint(r.verdictWord(), hue, color.Bold) + strings.TrimPrefix(r.Verdict(), r.verdictWord()))
	if r.Folder != "" {
		screen.say(screen.faint("Logs and reports: ") + Printable(r.Folder))
	}
}

func (v *consoleView) showTable() {
	const widestSubject = 40
	rows, width := v.result.summaryRows(longestConsoleTable), 0
	for _, row := range rows {
		width = min(max(width, runewidth.StringWidth(row.subject)), widestSubject)
	}
	for _, row := range rows {
		if row.detail != "" {
			row.subject = runewidth.FillRight(row.subject, width) + "  " + v.screen.faint(row.detail)
		}
		v.screen.say(fmt.Sprintf("%s%7s  %s", v.outcomeWord(row.outcome), row.elapsed, row.subject))
	}
}

func (v *consoleView) sayFacts(facts []suiteFact) {
	if len(facts) == 0 {
		return
	}
	if v.screen.terminal {
		width := v.screen.out.columns() - factsIndent
		for index, fact := range facts {
			if fact.label != "log" { // a path must stay in one piece, to be copied
				facts[index] = suiteFact{label: fact.label, lines: append(wrapWords(fact.text, width), fact.lines...)}
			}
		}
	}
	v.screen.say(factsText(facts, func(label string) string {
		if label == "cause" {
			return v.screen.paint(label, color.FgRed, color.Bold)
		}
		return v.screen.faint(label)
	}))
}

// wrapWords breaks prose between words, where a terminal would break it within one.
func wrapWords(text string, width int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		if last := len(lines) - 1; last >= 0 && runewidth.StringWidth(lines[last]+word) < width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
