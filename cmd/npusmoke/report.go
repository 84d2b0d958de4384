package main

import "github.com/spf13/cobra"

func newReportCommand() *cobra.Command {
	return &cobra.Command{Use: "report", Short: "Rebuild every report from a run's journal"}
}
