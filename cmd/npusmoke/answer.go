package main

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
)

// answerFlag is --json, with which a command answers scripts and not people.
type answerFlag bool

func (f *answerFlag) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar((*bool)(f), "json", false, "print JSON")
}

// print shows the value or the text.
func (f answerFlag) print(cmd *cobra.Command, value any, text string) error {
	if f {
		return printJSON(cmd, value)
	}
	return printText(cmd, text)
}

func printJSON(cmd *cobra.Command, value any) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return unfit(encoder.Encode(value))
}

func printText(cmd *cobra.Command, text string) error {
	_, err := io.WriteString(cmd.OutOrStdout(), text)
	return unfit(err)
}
