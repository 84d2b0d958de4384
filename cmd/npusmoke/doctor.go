package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner"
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
			snapshot, err := examineUntilSignal(cmd.Context(), catalog, cmp.Or(backend, catalog.Backend))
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

// examineUntilSignal lets a signal end the tools that are running, before it ends the command.
func examineUntilSignal(ctx context.Context, catalog *suites.Catalog, backend string) (probes.Snapshot, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	signals := catchSignals()
	go func() {
		select {
		case caught := <-signals:
			number, _ := caught.(syscall.Signal)
			stop(exitError{code: 128 + int(number)})
		case <-ctx.Done():
		}
	}()
	snapshot, err := examine(ctx, catalog, backend)
	return snapshot, cmp.Or(context.Cause(ctx), err)
}

// examine probes the host in the environment that the catalog's suites would get.
func examine(ctx context.Context, catalog *suites.Catalog, backend string) (_ probes.Snapshot, err error) {
	options := probes.Options{
		Backend: backend, IdleMB: catalog.IdleMB, Needed: catalog.NumNPUs,
		Dir: cmp.Or(os.Getenv("LOG_DIR"), "logs/npu_smoke"),
	}
	if count := os.Getenv("NUM_NPUS"); count != "" {
		if options.Needed, err = runner.ParseDeviceCount(count); err != nil {
			return probes.Snapshot{}, fmt.Errorf("NUM_NPUS=%s: %w", count, err)
		}
	}
	var unsourced error
	options.Env, unsourced = runner.Environment(ctx, catalog)
	prober, err := probes.New(options)
	if err != nil {
		return probes.Snapshot{}, err
	}
	snapshot := prober.Full(ctx)
	if unsourced != nil {
		snapshot.Checks = append(snapshot.Checks, probes.Check{
			Name: "source", Status: probes.StatusFail, Detail: unsourced.Error(),
			Remedy: "mend `source` in the catalog; the other checks were made without it",
		})
	}
	return snapshot, nil
}
