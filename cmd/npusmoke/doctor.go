package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/suites"
)

func newDoctorCommand() *cobra.Command {
	var source catalogFlags
	var backend string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the host and its devices",
		Long: "Check the host and its devices as the catalog's suites would find them, and say how to mend\n" +
			"what is wrong. Nothing is changed. The exit code is 3 if a check fails.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			catalog, err := source.load()
			if err != nil {
				return err
			}
			snapshot, err := examine(cmd.Context(), catalog, cmp.Or(backend, catalog.Backend))
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), snapshot)
			} else {
				_, err = io.WriteString(cmd.OutOrStdout(), snapshotText(snapshot))
			}
			if err != nil || snapshot.Failed() {
				return exitError{reports.ExitUnfit, err}
			}
			return nil
		},
	}
	source.register(cmd)
	cmd.Flags().StringVar(&backend, "backend", "", "the `KIND` of device: auto, ascend, nvidia or cpu (default: the catalog's)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("backend",
		cobra.FixedCompletions([]string{"auto", "ascend", "nvidia", "cpu"}, cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

// examine probes the host on behalf of a catalog.
func examine(ctx context.Context, catalog *suites.Catalog, backend string) (probes.Snapshot, error) {
	prober, err := probes.New(probes.Options{
		Backend: backend, IdleMB: catalog.IdleMB, Needed: catalog.NumNPUs,
		Dir: cmp.Or(os.Getenv("LOG_DIR"), "logs/npu_smoke"),
	})
	if err != nil {
		return probes.Snapshot{}, err
	}
	return prober.Full(ctx), nil
}
