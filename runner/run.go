package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/state"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/runner/internal/triage"
)

// run is what the parts of one run share.
type run struct {
	*Options
	id        string
	selection selection
	request   request
	env       []string                          // inherited and sourced; the catalog's own values are not in it
	amend     func(variables map[string]string) // has the last word on a suite's variables in a cluster
	folder    *folder
	events    *recorder
	stop      context.CancelCauseFunc
	signal    atomic.Int32    // the first one caught
	served    *reports.RunEnd // how a cluster's worker ends, which runs no suite
	unclean   string          // what Ray left that would not die

	state      *state.Dir // nil if it cannot be used, and the run is then blocked
	record     *state.Record
	enrolledAs string // the run's id, but for a job on a node, which shares that with other jobs
	lanes      lanes
	triager    *triage.Triager
}

// Run runs the selected suites, writes the run folder and returns the exit code.
// With an error, nothing was started and no run folder was written.
func Run(ctx context.Context, options Options) (int, error) {
	options.Jobs = max(1, options.Jobs)
	r := &run{Options: &options, id: newRunID(), env: os.Environ()}
	err := options.settleCluster()
	if err != nil {
		return reports.ExitUsage, err
	}
	if r.selection, err = selectSuites(r.Options); err != nil {
		return reports.ExitUsage, err
	}
	if r.triager, err = newTriager(options.Catalog.Rules); err != nil {
		return reports.ExitUsage, err
	}
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	defer r.relaySignals()()

	defer r.withdraw()
	unfit, err := r.prepare(ctx)
	if err != nil {
		return reports.ExitUsage, err
	}
	if err = r.begin(ctx); err != nil {
		return exitCodeOf(err), err
	}

	switch {
	case len(r.selection.suites) == 0:
	case r.Cluster.URL != "":
		r.submit(ctx)
	case r.Cluster.Nodes > 0:
		r.form(ctx, unfit)
	default:
		r.drive(ctx, newHost(r), unfit)
	}
	return r.end(), nil
}

// prepare settles the environment and the request. It returns what blocks the run, and what is bad usage.
func (r *run) prepare(ctx context.Context) (unfit, err error) {
	if r.Cluster.URL != "" { // each job does the rest on its node
		r.request, err = askedRequest(r.Options, r.env)
		return nil, err
	}
	if r.Cluster.Nodes > 0 {
		raiseOpenFiles()
	}
	if unfit = r.enrol(r.id); unfit == nil && len(r.selection.suites) > 0 {
		r.lanes.use(func(lane *supervise.Lane) { r.env, unfit = sourced(ctx, lane, r.Catalog, r.env) })
	}
	r.request, err = newRequest(r.Options, r.env)
	return unfit, err
}

func newRunID() string {
	return time.Now().Format(reports.StampLayout) + "-" + strings.ToLower(rand.Text()[:10])
}

func exitCodeOf(err error) int {
	if errors.As(err, &usageError{}) {
		return reports.ExitUsage
	}
	return reports.ExitUnfit
}

// enrol makes the run known to the others on this host, before it starts any process.
func (r *run) enrol(name string) error {
	dir, err := state.Open()
	if err != nil {
		return err
	}
	if r.record, err = dir.Begin(name); err != nil {
		dir.Close()
		return fmt.Errorf("cannot record the run: %w; make room there, or set NPUSMOKE_STATE_DIR to a folder that every run on this host can write to", err)
	}
	r.state, r.enrolledAs, r.lanes.held = dir, name, r.record.File
	r.lanes.use(func(lane *supervise.Lane) { _ = lane.Start() }) // it starts up while we do; an error comes back with its first job
	return nil
}

// withdraw may be called twice.
func (r *run) withdraw() {
	if r.lanes.close() && r.enrolledAs == r.id { // while other suites ran, the run's id could not single out what that supervisor left
		supervise.EndLeftovers(nil, runIDVariable+"="+r.id, choreGrace)
	}
	if r.state != nil {
		r.record.End()
		r.state.Close()
		r.state = nil
	}
}

// begin claims the run folder and opens the journal and the console.
func (r *run) begin(ctx context.Context) (err error) {
	if r.folder, err = claimFolder(cmp.Or(r.LogDir, os.Getenv("LOG_DIR"))); err != nil {
		return err
	}
	events, err := reports.NewRecorder(reports.RecorderOptions{
		Dir: r.folder.shown, Env: r.everyVariable(os.Environ()), Console: r.Console, Quiet: r.Quiet, OnFailure: r.stop,
	})
	if err != nil {
		r.folder.release()
		return fmt.Errorf("%w; make room or choose another --log-dir", err)
	}
	r.events = &recorder{Recorder: events, emit: events.Record}
	hostname, _ := os.Hostname()
	r.events.emit(reports.Event{RunStarted: &reports.Run{
		ID: r.id, Version: r.Version, Hostname: hostname, Backend: r.request.backend,
		Catalog: r.Catalog.Origin, Commit: commitOf(ctx, r.Catalog.Dir), Jobs: r.Jobs, EachNode: r.Cluster.EachNode, Folder: r.folder.shown,
		Rerun: r.Rerun, Planned: r.selection.planned,
	}})
	return nil
}

func (r *run) end() int {
	end := r.verdict()
	var withdrawn sync.WaitGroup
	withdrawn.Go(r.withdraw)
	code := r.events.Finish(end)
	withdrawn.Wait()
	r.folder.release() // before the console, which may be slow to drain
	r.events.Close()
	return code
}
