// Command npusmoke runs numbered smoke suites on Ascend NPUs, judges them by
// their evidence, and leaves the host clean.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/secrets"
	"github.com/npusmoke/npusmoke/runner"
)

func main() {
	runner.ServeChild(buildVersion())
	delayFirstCollection()
	exitWith(func() int { return execute(os.Args[1:]) })
}

// delayFirstCollection spares a short run the garbage collector, which otherwise starts at 4 MiB. Later collections are as usual.
func delayFirstCollection() {
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "npusmoke",
		Short:         "Smoke tests and hardware validation for nightly CI on Ascend NPUs",
		Version:       buildVersion(),
		SilenceErrors: true,
		SilenceUsage:  true,
		// Exit 0 would let a job whose arguments went missing pass on nothing.
		RunE: func(cmd *cobra.Command, _ []string) error {
			return errors.Join(cmd.Help(), errors.New("name a command, such as run"))
		},
	}
	root.AddCommand(
		newRunCommand(), newValidateCommand(), newDevicesCommand(),
		newListCommand(), newInitCommand(), newDoctorCommand(), newTriageCommand(),
		newReportCommand(), newDiffCommand(), newAcceptCommand(), newHistoryCommand(), newCleanCommand(), newScheduleCommand(),
		newMergeCommand(), newBisectCommand(),
	)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	return root
}

// refuseUnknownShell keeps cobra from printing its help with exit 0, which would be saved as the completion script.
func refuseUnknownShell(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Args = cobra.ArbitraryArgs
	completion.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, fish, powershell or zsh") }
}

func execute(args []string) int {
	root := newRootCommand()
	refuseUnknownShell(root)
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return reports.ExitPassed
	}
	exit := exitError{code: reports.ExitUsage, cause: err}
	errors.As(err, &exit)
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "npusmoke:", secrets.New(secrets.InEnv(os.Environ())...).Text(exit.cause.Error()))
	}
	return exit.code
}
