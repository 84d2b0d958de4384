package main

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/npusmoke/npusmoke/suites/schedule"
)

func newScheduleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule",
		Short: "Run the placement policies on their own",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("schedule needs `step` or `replay`; see `npusmoke schedule --help`")
		},
	}
	cmd.AddCommand(newScheduleStepCommand(), newScheduleReplayCommand())
	return cmd
}

func newScheduleStepCommand() *cobra.Command {
	var clusterConfig string
	cmd := &cobra.Command{
		Use:     "step",
		Short:   "Print the reference policy's actions for the observation on standard input",
		Example: "  npusmoke schedule step --cluster-config cluster_config.json < observation.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if term.IsTerminal(int(os.Stdin.Fd())) {
				return errors.New("the observation is read from standard input; add `< observation.json`")
			}
			actions, err := schedule.Step(clusterConfig, os.Stdin)
			if err != nil {
				return err
			}
			return printJSON(cmd, actions)
		},
	}
	cmd.Flags().StringVar(&clusterConfig, "cluster-config", "cluster_config.json", "the JSON `FILE` that lists workload_types")
	return cmd
}

func newScheduleReplayCommand() *cobra.Command {
	var experiment schedule.Experiment
	var answer answerFlag
	cmd := &cobra.Command{
		Use:   "replay",
		Short: "Run the FGD paper's experiment on a trace in Alibaba's format",
		Long: "Pods arrive in random order and never leave. The result is the share of the GPUs that the\n" +
			"policy has allocated when the pods have asked for 100% and for 130% of them.",
		Example: "  npusmoke schedule replay --nodes openb_node_list_gpu_node.csv --pods openb_pod_list_default.csv",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := schedule.Replay(experiment)
			if err != nil {
				return err
			}
			return answer.print(cmd, result, replayTable(result))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&experiment.NodesFile, "nodes", "", "the node list, a `CSV` file with cpu_milli, memory_mib, gpu and model")
	flags.StringVar(&experiment.PodsFile, "pods", "", "the pod list, a `CSV` file with cpu_milli, memory_mib, num_gpu, gpu_milli and perhaps gpu_spec")
	flags.StringVar(&experiment.Policy, "policy", "fgd", "the policy's `NAME`: fgd, bestfit or random")
	flags.IntVar(&experiment.Runs, "runs", 10, "average `N` orders of arrival")
	flags.Uint64Var(&experiment.Seed, "seed", 1, "the same `N` gives the same allocations")
	answer.register(cmd)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("nodes"), cmd.MarkFlagRequired("pods")))
	return cmd
}

func replayTable(r schedule.Result) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "POLICY\tRUNS\tALLOCATED AT 100%\tALLOCATED AT 130%\tDECISIONS/S PER CORE")
	fmt.Fprintf(table, "%s\t%d\t%.2f%% (sd %.2f)\t%.2f%% (sd %.2f)\t%d\n",
		r.Policy, r.Runs, r.AllocationAt100, r.StdevAt100, r.AllocationAt130, r.StdevAt130, r.DecisionsPerSecond)
	_ = table.Flush() // a strings.Builder never fails
	return text.String()
}
