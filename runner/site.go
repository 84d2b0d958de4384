package runner

import (
	"context"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/runner/internal/verdict"
	"github.com/npusmoke/npusmoke/suites"
)

// site is where a run's suites execute. The driver calls it from one goroutine.
type site interface {
	// open checks the site and readies it. An error blocks every suite.
	open(ctx context.Context) error
	// hardware describes the site, for comparison with earlier runs. It is also called by running attempts.
	hardware() reports.Host
	// capacity is how many devices the suites share.
	capacity() int
	// admit says at once what the suite needs and can never have here.
	admit(suite *suites.Suite) error
	// reserve finds a seat for the task's next attempt. While other attempts run it
	// does not wait, and returns nil if there is none yet. Alone, it waits or fails.
	reserve(ctx context.Context, next *task, alone bool) (seat, error)
	// close is called last, also after open has failed.
	close()
}

// seat is the devices, ports and supervisor that one attempt has to itself.
type seat interface {
	// execute runs the suite that the seat was reserved for.
	execute(ctx context.Context, given work) execution
	// vacate gives everything back, and says in what state the attempt left it.
	vacate(ctx context.Context) aftermath
}

// work says where an attempt's output goes.
type work struct {
	log, artifacts string
	logLimit       int64
	// began is called once, before the log is made, unless the suite never gets a place.
	began func(placement)
}

// placement is where an attempt runs. Like execution and aftermath, it may come from another node.
type placement struct {
	Node    string
	Devices []int
	Env     map[string]string // what the harness and the catalog set
}

// execution is how an attempt went, before it is judged.
type execution struct {
	supervise.Result
	Peaks   *reports.Usage
	Samples []reports.Usage
}

// imposed is an attempt that the harness ended, or could not start.
func imposed(outcome reports.Outcome, why string) execution {
	return execution{Result: supervise.Result{End: verdict.End{Imposed: outcome, Why: why}}}
}

// aftermath is what the site saw of an attempt, as evidence for its blame.
type aftermath struct {
	Notes    []string
	Faulted  []string // what got worse during the attempt
	Warned   []string // devices that were in Warning before it
	Leftover string   // what an earlier suite had left in its way
	Lost     string   // what the cluster lost during it
}

// refusal is an error of reserve that has evidence for the blame.
type refusal struct {
	error
	aftermath
}
