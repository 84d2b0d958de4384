package main

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/npusmoke/npusmoke/runner"
)

// registerFormingFlags adds the flags with which a run forms a cluster.
func registerFormingFlags(flags *pflag.FlagSet, cluster *runner.Cluster) {
	flags.IntVar(&cluster.Nodes, "nnodes", 0, "form a Ray cluster of `N` nodes, each of which runs this same command")
	flags.StringVar(&cluster.MasterAddr, "master-addr", "", "with --nnodes, the `ADDRESS` or host name of the head")
	flags.IntVar(&cluster.MasterPort, "master-port", 0, "with --nnodes, the head's `PORT` (default 29444)")
	flags.StringVar(&cluster.Dashboard, "dashboard", "", "with --nnodes, serve Ray's dashboard at `IP:PORT` (default 127.0.0.1:8260)")
	flags.StringVar(&cluster.Interface, "ifname", "", "with --nnodes, the network interface `NAME` for Ray, HCCL and gloo")
	flags.DurationVar(&cluster.JoinTimeout, "join-timeout", 0, "with --nnodes, wait this long for every node (default 10m)")
}

// registerRayFlags adds the flags that name an existing cluster.
func registerRayFlags(flags *pflag.FlagSet, cluster *runner.Cluster) {
	flags.StringVar(&cluster.URL, "ray", "", "use the Ray cluster whose dashboard is at `URL`, in place of this host")
	flags.StringVar(&cluster.NodeBinary, "node-binary", "", "npusmoke's `PATH` on the nodes, if they cannot run this binary")
}

// refuseEmptyClusterFlags keeps an unset shell variable from turning a cluster's run into a local one.
func refuseEmptyClusterFlags(flags *pflag.FlagSet) error {
	for _, name := range []string{"ray", "node-binary", "nnodes", "master-addr", "master-port", "dashboard", "ifname", "join-timeout"} {
		if flag := flags.Lookup(name); flag != nil && flag.Changed && flag.Value.String() == flag.DefValue {
			return fmt.Errorf("--%s is empty or zero; give it a value, or leave it out", name)
		}
	}
	return nil
}
