package main

import (
	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/suites/builtin"
)

// newBuiltinCommand is how the runner starts a built-in suite as a supervised child.
func newBuiltinCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "__builtin NAME WITH_JSON",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return exitError{code: builtin.Main(args[0], args[1])}
		},
	}
}
