package reports

import "github.com/npusmoke/npusmoke/reports/internal/safe"

// Printable makes text from a log or a catalog one line of at most about 2,000 bytes,
// without tabs, that no terminal acts on.
func Printable(text string) string { return safe.Line(text) }
