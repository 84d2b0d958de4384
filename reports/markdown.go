package reports

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
)

// The bytes that each part of summary.md may take. GitHub drops a step summary
// of over 1 MiB, and the step may have written to it too.
const (
	markdownRemarksBudget  = 50 << 10
	markdownFindingsBudget = 500 << 10
	markdownTableBudget    = 200 << 10
)

const (
	markdownRows    = 100 // above this, plain passes are only counted
	markdownChanges = 40  // lines of the diff
)

// appendStepSummary adds summary.md to the file that GITHUB_STEP_SUMMARY names.
func (r *Result) appendStepSummary(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NONBLOCK, 0o666)
	if err == nil {
		_, err = file.WriteString("\n" + r.markdown()) // what is there may lack its last line feed
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("add to the step summary: %w", err)
	}
	return nil
}

func renderMarkdown(w io.Writer, r *Result) error {
	_, err := io.WriteString(w, r.markdown())
	return err
}

func (r *Result) markdown() string {
	var remarks, findings []string
	if r.Reason != "" {
		remarks = append(remarks, "- **reason:** "+markdownText(Printable(r.Reason))+"\n")
	}
	for _, remark := range r.remarks() {
		remarks = append(remarks, fmt.Sprintf("- **%s:** %s\n", remark.label(), markdownText(remark.Text)))
	}
	for _, finding := range r.suiteFindings() {
		findings = append(findings, finding.markdown())
	}
	return joinSet("\n",
		fmt.Sprintf("## npusmoke %s: %s\n", r.verdictWord(), r.verdictDetail()),
		withinBudget(remarks, markdownRemarksBudget),
		withinBudget(r.markdownTable(), markdownTableBudget),
		strings.TrimPrefix(withinBudget(findings, markdownFindingsBudget), "\n"),
		prefixSet("### Since the last green run\n\n", markdownQuote("", firstLines(r.changeLines(), markdownChanges))),
	)
}

// withinBudget joins as many of the parts as fit, and says if some did not.
func withinBudget(parts []string, budget int) string {
	for index, part := range parts {
		if budget -= len(part); budget < 0 {
			return strings.Join(parts[:index], "") + fmt.Sprintf("\n%s and %d more, in `summary.log`.\n", clipMark, len(parts)-index)
		}
	}
	return strings.Join(parts, "")
}

func (r *Result) markdownTable() []string {
	lines := []string{"| Result | Suite | Time | Detail |\n| --- | --- | --: | --- |\n"}
	for _, row := range r.summaryRows(markdownRows) {
		word := row.outcome.word()
		if row.outcome.Red() {
			word = "**" + word + "**"
		}
		lines = append(lines, fmt.Sprintf("| %s | %s | %s | %s |\n",
			word, markdownText(row.subject), row.elapsed, markdownText(joinSet("; ", row.detail, row.metrics))))
	}
	return lines
}

func (f suiteFinding) markdown() string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n### %s: %s\n\n", markdownText(f.outcome.phrase()), markdownText(f.subject))
	for _, fact := range f.facts {
		fmt.Fprintf(&text, "- **%s:**%s\n%s", fact.label, prefixSet(" ", markdownText(fact.text)), markdownQuote("  ", fact.lines))
	}
	return text.String()
}

// markdownQuote fences printable lines with more backticks than they hold in a row.
func markdownQuote(indent string, lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	body, fence := strings.Join(lines, "\n"+indent), "```"
	for strings.Contains(body, fence) {
		fence += fence
	}
	return indent + fence + "text\n" + indent + body + "\n" + indent + fence + "\n"
}

// markdownText escapes printable text for a place within a line, so that it makes no markup and no link.
func markdownText(text string) string {
	var escaped strings.Builder
	for index, char := range text {
		before, after := text[:index], text[index+1:]
		switch {
		case char == '<':
			escaped.WriteString("&lt;")
			continue
		case char == '_' && before != "" && after != "" && isAlphanumeric(before[len(before)-1]) && isAlphanumeric(after[0]):
			// Within a word it means nothing.
		case strings.ContainsRune("\\`*_[]&|~#$@", char),
			char == ':' && strings.HasPrefix(after, "//"),
			char == '.' && strings.EqualFold(before[max(0, index-3):], "www"):
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(char)
	}
	return escaped.String()
}

func isAlphanumeric(char byte) bool {
	return '0' <= char && char <= '9' || 'a' <= char && char <= 'z' || 'A' <= char && char <= 'Z'
}
