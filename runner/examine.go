package runner

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/runner/internal/fleet"
	"github.com/npusmoke/npusmoke/runner/internal/ray"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/suites"
)

// examineTimeout covers a job's start, the source files and every probe.
const examineTimeout = 4 * time.Minute

// Examination is what `npusmoke doctor` finds. For a cluster, the checks are those of the whole, and each node has its own.
type Examination struct {
	probes.Snapshot
	Nodes []NodeSnapshot `json:"nodes,omitempty"`
}

// NodeSnapshot is what the probes found on one node.
type NodeSnapshot struct {
	Node string `json:"node"`
	probes.Snapshot
}

// Examine probes this host, or every node of the cluster at Cluster.URL, in the
// environment that the catalog's suites would get. It fails only on bad options.
func Examine(ctx context.Context, options Options) (Examination, error) {
	if err := options.settleCluster(); err != nil {
		return Examination{}, err
	}
	asked, err := askedRequest(&options, os.Environ())
	if err != nil {
		return Examination{}, err
	}
	if options.Cluster.URL != "" {
		options.Wait = cmp.Or(options.Wait, time.Minute)
		return (&run{Options: &options, id: newRunID(), request: asked}).examineNodes(ctx), nil
	}
	snapshot, err := examine(ctx, options.Catalog, probes.Options{
		Backend: asked.backend, Needed: asked.count, Dir: cmp.Or(options.LogDir, os.Getenv("LOG_DIR"), defaultLogRoot),
	})
	return Examination{Snapshot: snapshot}, err
}

func examine(ctx context.Context, catalog *suites.Catalog, options probes.Options) (probes.Snapshot, error) {
	var lane supervise.Lane
	env, unsourced := sourced(ctx, &lane, catalog, os.Environ())
	lane.Close()
	options.Env, options.IdleMB = overlay(env, catalog.Env), catalog.IdleMB
	options.Python = torchPython(ctx, options.Env)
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

// unexamined stands for a cluster or a node that could not be probed.
func unexamined(cause error) probes.Snapshot {
	return probes.Snapshot{Devices: []probes.Device{}, Versions: map[string]string{}, Checks: []probes.Check{
		{Name: "ray", Status: probes.StatusFail, Detail: cause.Error(), Remedy: "see `ray status` and the dashboard's logs"},
	}}
}

func (r *run) examineNodes(ctx context.Context) Examination {
	c, err := r.connect(ctx)
	if err != nil {
		return Examination{Snapshot: unexamined(err)}
	}
	defer c.courier.client.Close()
	found := Examination{Nodes: make([]NodeSnapshot, len(c.roster.Alive))}
	var errands sync.WaitGroup
	for index, node := range c.roster.Alive {
		errands.Go(func() { found.Nodes[index] = NodeSnapshot{node.Name, c.examineNode(ctx, node)} })
	}
	errands.Wait()
	found.Snapshot = probes.Snapshot{Backend: c.backend, Devices: []probes.Device{}, Versions: map[string]string{}, Checks: c.judgeFleet(found.Nodes)}
	if c.backend == "auto" {
		found.Backend = found.Nodes[0].Backend
	}
	return found
}

func (c *remote) examineNode(ctx context.Context, node ray.Node) probes.Snapshot {
	ctx, cancel := context.WithTimeoutCause(ctx, examineTimeout, fmt.Errorf("the node gave no answer within %s", examineTimeout))
	defer cancel()
	given := order{Task: examineTask, Catalog: sharedPart(c.Catalog), Backend: c.backend, Count: cmp.Or(c.request.count, node.Count(c.resource))}
	if c.largest > 0 && node.Count(c.resource) == 0 { // it may well have none, nor the files to source
		given.Backend, given.Count, given.Catalog.Source = "auto", 0, nil
	}
	end, err := c.courier.send(ctx, errand{order: given, node: &node})
	if err != nil {
		return unexamined(err)
	}
	found := end.Snapshot // a gob turns empty lists into none
	found.Devices = append([]probes.Device{}, found.Devices...)
	for index := range found.Devices {
		found.Devices[index].PIDs = append([]int{}, found.Devices[index].PIDs...)
	}
	return found
}

// judgeFleet makes the checks of the cluster as a whole.
func (c *remote) judgeFleet(nodes []NodeSnapshot) []probes.Check {
	checks := []probes.Check{{Name: "nodes", Status: probes.StatusOK, Detail: fmt.Sprintf("%d alive, and none is unfit", len(nodes))}}
	tested, notes := c.testedNodes()
	var unfit []string
	var described []fleet.Node
	for index, found := range nodes {
		if found.Failed() {
			unfit = append(unfit, found.Node)
		}
		if slices.ContainsFunc(tested, func(node ray.Node) bool { return node.Name == found.Node }) {
			described = append(described, c.describe(c.roster.Alive[index], hostOf(found.Snapshot)))
		}
	}
	if len(unfit) > 0 {
		checks[0].Status, checks[0].Remedy = probes.StatusFail, "see the checks of each"
		checks[0].Detail = fmt.Sprintf("%d of %d unfit: %s", len(unfit), len(nodes), fleet.List(unfit))
	}
	for _, note := range notes {
		if note.Warning {
			checks = append(checks, probes.Check{Name: "nodes", Status: probes.StatusWarn, Detail: note.Text, Remedy: "if that is not meant, restart Ray there"})
		}
	}
	differences := fleet.Differences(described)
	for _, difference := range differences {
		checks = append(checks, probes.Check{Name: "alike", Status: probes.StatusWarn, Detail: difference, Remedy: "bring it in line with the others"})
	}
	if len(differences) == 0 && len(described) > 1 {
		checks = append(checks, probes.Check{Name: "alike", Status: probes.StatusOK, Detail: "no node differs in its devices or versions"})
	}
	return checks
}
