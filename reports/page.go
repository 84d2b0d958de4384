package reports

import (
	"fmt"
	"html"
	"io"
)

// renderPage writes report.html.
func renderPage(w io.Writer, r *Result) error {
	page := fmt.Sprintf("<!doctype html><meta charset=utf-8><title>npusmoke</title><h1>Exit %d</h1>", r.ExitCode)
	for _, suite := range r.Suites {
		page += fmt.Sprintf("<p>%s: %s", html.EscapeString(suite.Title), suite.Outcome.word())
		if suite.Cause != nil {
			page += ": " + html.EscapeString(suite.Cause.Text)
		}
	}
	_, err := io.WriteString(w, page)
	return err
}
