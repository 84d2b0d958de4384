package runner

import (
	"context"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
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
	info() seatInfo
	// execute runs the job. Its Env holds only what the harness and the catalog set; the seat adds what is inherited.
	execute(ctx context.Context, job supervise.Job) (supervise.Result, *usageLog)
	// vacate gives everything back, and says in what state the attempt left it.
	vacate(ctx context.Context) aftermath
}

type seatInfo struct {
	node      string
	devices   []int
	variables map[string]string // such as its ports; the catalog may override them
}

// aftermath is what the site saw of an attempt, as evidence for its blame.
type aftermath struct {
	notes    []string
	faulted  []string // what got worse during the attempt
	warned   []string // devices that were in Warning before it
	leftover string   // what an earlier suite had left in its way
}

// refusal is an error of reserve that has evidence for the blame.
type refusal struct {
	error
	aftermath
}
