package reports

import (
	"fmt"
	"strings"
	"unicode"
)

// String returns the changes as plain lines that are safe for a terminal.
func (d *Diff) String() string {
	if d.Old == "" {
		return fmt.Sprintf("No green run before %s ran any of its suites, so there is nothing to compare it with.\n", diffCell(d.New))
	}
	if len(d.Changes) == 0 {
		return fmt.Sprintf("Nothing changed from %s to %s.\n", diffCell(d.Old), diffCell(d.New))
	}
	var out strings.Builder
	fmt.Fprintf(&out, "Changes from %s to %s:\n", diffCell(d.Old), diffCell(d.New))
	for _, change := range d.Changes {
		fmt.Fprintf(&out, "  %-8s  %s: %s -> %s\n", diffCell(change.Kind), diffCell(change.Suite+" "+change.Name), diffCell(change.Old), diffCell(change.New))
	}
	return out.String()
}

func diffCell(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, strings.TrimSpace(text))
}
