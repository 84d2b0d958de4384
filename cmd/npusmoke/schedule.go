package main

import "github.com/spf13/cobra"

func newScheduleCommand() *cobra.Command {
	return &cobra.Command{Use: "schedule", Short: "Run the placement policies on their own"}
}
