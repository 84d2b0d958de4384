package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/reports"
)

func newReportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "report RUN_DIR",
		Short: "Rebuild every report from a run's journal",
		Long: `Rebuild result.json, summary.log, junit.xml, summary.md and report.html from
the run folder's events.jsonl. A run that was killed is reported as incomplete.

The exit code is 0 once the reports are written, whatever the run's verdict.`,
		Example: "  npusmoke report logs/npu_smoke/latest",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("report takes one run folder, such as logs/npu_smoke/latest; got %d", len(args))
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE: func(command *cobra.Command, args []string) error {
			result, err := reports.ReadJournal(args[0])
			if err != nil {
				return err
			}
			if err := result.WriteReports(args[0]); err != nil {
				return exitError{code: reports.ExitUnfit, cause: err}
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s\nRebuilt the reports in %s\n", result.Verdict(), args[0])
			return err
		},
	}
}
