package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fatih/color"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner"
)

func describeFailures(failures []runner.Failure, dir string) string {
	if len(failures) == 0 {
		return fmt.Sprintf("No suite failed in %s.\n", reports.Printable(dir))
	}
	parts := make([]string, len(failures))
	for index, failure := range failures {
		parts[index] = describeFailure(failure, dir)
	}
	return strings.Join(parts, "\n")
}

func describeFailure(failure runner.Failure, dir string) string {
	title := fmt.Sprintf("Suite %d, %s: %s", failure.ID, failure.Name, strings.ReplaceAll(string(failure.Outcome), "_", " "))
	if failure.Reason != "" {
		title += " (" + failure.Reason + ")"
	}
	text := color.New(color.Bold).Sprint(reports.Printable(title)) + "\n"
	if failure.Blame != nil {
		text += labelled("Blame", failure.Blame.On+": "+failure.Blame.Why)
	}
	switch {
	case failure.Cause != nil && failure.Cause.File != "":
		text += describeCause(failure.Cause, filepath.Join(dir, failure.Cause.File))
	case failure.Log != "":
		text += describeCause(failure.Cause, filepath.Join(dir, failure.Log))
	}
	return text
}

func describeCause(cause *reports.Cause, path string) string {
	if cause == nil || cause.Line == 0 {
		return labelled("Cause", "none: no line of "+path+" shows a failure")
	}
	what := cause.Category
	if cause.Rank != nil {
		what += fmt.Sprintf(", rank %d", *cause.Rank)
	}
	if cause.Device != nil {
		what += fmt.Sprintf(", device %d", *cause.Device)
	}
	text := labelled("Cause", what) + labelled("Where", fmt.Sprintf("%s:%d (rule: %s)", path, cause.Line, cause.Rule))
	if cause.Hint != "" {
		text += labelled("Try", cause.Hint)
	}
	return text + "\n" + describeExcerpt(cause)
}

func describeExcerpt(cause *reports.Cause) string {
	excerpt := cause.Excerpt
	if len(excerpt) == 0 {
		excerpt = []reports.Line{{Number: cause.Line, Text: cause.Text}}
	}
	width := len(strconv.Itoa(excerpt[len(excerpt)-1].Number))
	var text strings.Builder
	for _, line := range excerpt {
		// The frame keeps a log's "::" from starting a line, where GitHub Actions would obey it.
		shown := fmt.Sprintf("%*d | %s", width, line.Number, strings.ReplaceAll(reports.Printable(line.Text), "##[", "## ["))
		if line.Number == cause.Line && line.Text == cause.Text {
			text.WriteString(color.RedString("%s", "> "+shown) + "\n")
		} else {
			text.WriteString("  " + shown + "\n")
		}
	}
	return text.String()
}

func labelled(label, text string) string {
	return fmt.Sprintf("%-7s%s\n", label, reports.Printable(text))
}
