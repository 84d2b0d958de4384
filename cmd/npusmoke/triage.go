package main

import "github.com/spf13/cobra"

func newTriageCommand() *cobra.Command {
	return &cobra.Command{Use: "triage", Short: "Name the root cause in a log or a run folder"}
}
