// Command npusmoke runs numbered smoke suites on Ascend NPUs, judges them by
// their evidence, and leaves the host clean.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/reports"
)

func main() {
	os.Exit(execute(os.Args[1:]))
}

func execute(args []string) int {
	root := &cobra.Command{
		Use:           "npusmoke",
		Short:         "Smoke tests and hardware validation for nightly CI on Ascend NPUs",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newRunCommand(), newListCommand(), newInitCommand(), newDoctorCommand(), newTriageCommand(),
		newReportCommand(), newDiffCommand(), newHistoryCommand(), newCleanCommand(), newScheduleCommand(),
		newBuiltinCommand(),
	)
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return reports.ExitPassed
	}
	exit := exitError{code: reports.ExitUsage, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "npusmoke:", exit.cause)
	}
	return exit.code
}
