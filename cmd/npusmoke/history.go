package main

import "github.com/spf13/cobra"

func newHistoryCommand() *cobra.Command {
	return &cobra.Command{Use: "history", Short: "Show outcomes, flake rates and trends over past runs"}
}
