package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fatih/color"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner"
	"github.com/npusmoke/npusmoke/suites"
)

func newTriageCommand() *cobra.Command {
	var catalog catalogFlags
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "triage PATH",
		Short: "Name the root cause in a log or a run folder",
		Long: "Name the root cause in a log, in standard input (-), or of each failure in a run folder.\n" +
			"The catalog's [[rule]] tables go before the shipped rules. It exits 0 whatever it finds.",
		Example: "  npusmoke triage logs/npu_smoke/latest\n  npusmoke triage --json train.log\n  zcat job.log.gz | npusmoke triage -",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("triage takes one path: a log, a run folder, or - for standard input")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			loaded, err := catalog.load()
			if err != nil {
				return err
			}
			if info, err := os.Stat(args[0]); err == nil && info.IsDir() && args[0] != "-" {
				return triageRun(cmd.OutOrStdout(), args[0], loaded.Rules, asJSON)
			}
			return triageLog(cmd.OutOrStdout(), args[0], loaded.Rules, asJSON)
		},
	}
	catalog.register(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the answer as JSON")
	return cmd
}

func triageLog(out io.Writer, path string, rules []suites.Rule, asJSON bool) error {
	log := os.Stdin
	if path == "-" {
		path = "standard input"
		if term.IsTerminal(int(log.Fd())) {
			fmt.Fprintln(os.Stderr, "Paste the log, then press Ctrl-D.")
		}
	} else {
		file, err := os.Open(path)
		if err != nil {
			return fmt.Errorf("%w (name a log, a run folder, or - for standard input)", err)
		}
		defer file.Close()
		log = file
	}
	cause, err := runner.TriageLog(log, rules)
	switch {
	case err != nil:
		return fmt.Errorf("cannot read %s: %w", path, err)
	case asJSON:
		return printJSON(out, cause)
	}
	_, err = io.WriteString(out, describeCause(&cause, path))
	return err
}

func triageRun(out io.Writer, dir string, rules []suites.Rule, asJSON bool) error {
	failures, err := runner.TriageRun(dir, rules)
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(out, failures)
	case len(failures) == 0:
		_, err = fmt.Fprintf(out, "No suite failed in %s.\n", reports.Printable(dir))
		return err
	}
	parts := make([]string, len(failures))
	for index, failure := range failures {
		parts[index] = describeFailure(failure, dir)
	}
	_, err = io.WriteString(out, strings.Join(parts, "\n"))
	return err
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
