package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/reports"
)

func newDiffCommand() *cobra.Command {
	var asJSON bool
	command := &cobra.Command{
		Use:   "diff [OLD] NEW",
		Short: "Show what changed between two runs",
		Long: `Show what changed between two run folders: outcomes, metrics, the commit,
driver, CANN and package versions, and the hardware.

OLD defaults to the last green run before NEW among NEW's sibling folders.
A bare name that is not in the current folder, such as latest, is looked up
in ` + defaultHistoryDir + `.`,
		Example: "  npusmoke diff latest\n  npusmoke diff --json nights/41 nights/42",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 || slices.Contains(args, "") {
				return errors.New("diff takes one or two run folders: npusmoke diff [OLD] NEW")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			oldDir := ""
			if len(args) == 2 {
				oldDir = findRunFolder(args[0])
			}
			diff, err := reports.DiffRuns(oldDir, findRunFolder(args[len(args)-1]))
			if err != nil {
				return err
			}
			return printAnswer(command, diff, asJSON)
		},
	}
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return command
}

// findRunFolder lets a bare name stand for a default run folder.
func findRunFolder(name string) string {
	if _, err := os.Stat(name); err == nil || filepath.Base(name) != name {
		return name
	}
	inDefault := filepath.Join(defaultHistoryDir, name)
	if _, err := os.Stat(inDefault); err != nil {
		return name
	}
	return inDefault
}

func printAnswer(command *cobra.Command, answer fmt.Stringer, asJSON bool) (err error) {
	if asJSON {
		err = printJSON(command.OutOrStdout(), answer)
	} else {
		_, err = fmt.Fprint(command.OutOrStdout(), answer)
	}
	if err != nil {
		return exitError{code: reports.ExitUnfit, cause: err}
	}
	return nil
}
