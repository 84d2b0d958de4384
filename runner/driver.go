package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/runfolder"
	"github.com/npusmoke/npusmoke/runner/attempt"
	"github.com/npusmoke/npusmoke/runner/plan"
	"github.com/npusmoke/npusmoke/runner/sites"
	"github.com/npusmoke/npusmoke/runner/verdict"
)

const (
	// lookahead bounds the search for a suite that fits a gap.
	lookahead = 256
	// lookAgainEvery is how soon a suite that found no devices beside the running ones tries again.
	lookAgainEvery = 5 * time.Second
)

// driver starts attempts as devices come free, and finishes each suite. It lives on one goroutine.
type driver struct {
	*run
	site          sites.Site
	sink          resultSink
	node          string // set if every node has a driver of its own
	room          plan.Room
	prerequisites prerequisites

	waiting  []*task // those that may start, in the plan's order
	services []*task // likewise, for services
	delayed  []*task // until their retry, the earliest first
	running  []*task

	ready    chan readyService
	finished chan finishedAttempt
	idle     chan func()   // is read by the goroutines that have finished an attempt
	released chan struct{} // an attempt has freed its devices, and is still being judged
}

// resultSink is called by a driver for the number of each attempt, and with the end of each suite. A later end of a suite replaces the earlier.
type resultSink interface {
	number(next *task) int
	finish(ended *task, last *reports.Attempt, end reports.SuiteEnd)
}

// singleSink serves a run with one driver.
type singleSink struct{ events sites.Events }

func (singleSink) number(next *task) int { return next.number + 1 }

func (s singleSink) finish(_ *task, _ *reports.Attempt, end reports.SuiteEnd) {
	s.events(reports.Event{SuiteEnded: &end})
}

// drive finishes every selected suite. If the site is already known to be unfit, it starts none.
func (r *run) drive(ctx context.Context, site sites.Site, unfit error) {
	d := &driver{run: r, site: site, sink: singleSink{r.events}}
	if unclean := d.runAll(ctx, unfit); unclean != nil {
		r.unclean = unclean.Error()
	}
	if !r.Cluster.EachNode { // otherwise no node was reached
		r.validate(ctx, site, map[string]int{"": 0}, nil)
	}
}

// runAll returns what the suites have left on the site.
func (d *driver) runAll(ctx context.Context, unfit error) (unclean error) {
	if unfit == nil {
		defer func() { unclean = d.site.Close(ctx) }()
		unfit = d.site.Open(ctx)
	}
	if unfit != nil {
		for index := range d.selection.suites {
			d.refuse(ctx, &task{suite: &d.selection.suites[index], node: d.node}, unfit)
		}
		return nil
	}

	d.finished = make(chan finishedAttempt)
	d.released = make(chan struct{}, 1)
	d.ready = make(chan readyService)
	d.idle = make(chan func())
	defer close(d.idle)
	d.plan(ctx)
	stopped := ctx.Done()
	for d.startWhatFits(ctx); len(d.running)+len(d.delayed) > 0; d.startWhatFits(ctx) {
		select {
		case done := <-d.finished:
			d.collect(ctx, done)
		case ready := <-d.ready:
			d.serviceReady(ctx, ready)
		case <-stopped:
			stopped = nil
		case <-d.released:
		case <-time.After(d.nextLook()):
		}
	}
	return nil
}

// wake makes the driver look for a suite that fits now.
func (d *driver) wake() {
	if d.Jobs == 1 {
		return
	}
	select {
	case d.released <- struct{}{}:
	default:
	}
}

// plan orders the tasks, and finishes those that can never start.
func (d *driver) plan(ctx context.Context) {
	d.room = plan.Room{Devices: d.site.Capacity(), Jobs: d.Jobs}
	tasks := make([]*task, len(d.selection.suites))
	for index := range tasks {
		suite := &d.selection.suites[index]
		recorded := time.Duration(0)
		if d.Jobs > 1 {
			recorded = d.recorder.History().Duration(suite.Name, d.site.Hardware())
		}
		tasks[index] = newTask(suite, d.Options, d.room, recorded)
		tasks[index].node = d.node
	}
	d.prerequisites = link(tasks)
	orphans := d.orphans(tasks)
	for _, next := range tasks {
		if next.ended {
			continue
		}
		if missing := orphans[next]; missing != "" {
			d.cancel(ctx, next, fmt.Errorf("it is after suite %s, which is disabled", missing))
		} else if err := cmp.Or(d.site.Admit(next.suite), d.checkHistory(next.suite), d.admitBeside(next, next.liveServices())); err != nil {
			d.refuse(ctx, next, err)
		}
	}
	tasks = slices.DeleteFunc(tasks, func(next *task) bool { return next.ended })
	for rank, start := range planTasks(tasks, d.room).Starts {
		next := tasks[start.Item]
		next.rank = rank
		if next.pending == 0 {
			d.enqueue(next)
		}
	}
}

// startWhatFits starts every task that can start now.
func (d *driver) startWhatFits(ctx context.Context) {
	d.endDelays(ctx.Err() != nil)
	for {
		d.followPlan(ctx)
		startedService := len(d.waiting) == 0 && d.startService(ctx)
		if !startedService && (!d.onlyServicesRun() || !d.startBesideServices(ctx)) {
			return
		}
	}
}

// followPlan starts tasks in the plan's order as far as it can, and fills the gap before one that has to wait.
func (d *driver) followPlan(ctx context.Context) {
	for len(d.waiting) > 0 && d.try(ctx, d.waiting[0], len(d.running) == 0) {
		d.waiting = d.waiting[1:]
	}
	for index := 1; index < min(len(d.waiting), lookahead) && d.jobsInUse() < d.Jobs; index++ {
		if next := d.waiting[index]; d.gap().Admits(next.item) && d.try(ctx, next, false) {
			d.waiting = slices.Delete(d.waiting, index, index+1)
			index--
		}
	}
}

func (d *driver) jobsInUse() (jobs int) {
	for _, busy := range d.running {
		jobs += busy.item.Takes.Jobs
	}
	return jobs
}

func (d *driver) gap() plan.Gap {
	running := make([]plan.Running, len(d.running))
	for index, busy := range d.running {
		running[index] = plan.Running{Takes: busy.item.Takes, End: busy.item.Duration - time.Since(busy.started)}
	}
	return plan.GapBefore(d.waiting[0].item, running, d.room)
}

// try starts the task or finishes it, and reports whether it did either. Alone, it always does.
func (d *driver) try(ctx context.Context, next *task, alone bool) bool {
	if ctx.Err() != nil {
		d.refuse(ctx, next, ctx.Err())
		return true
	}
	besideOthers := next.suite.Exclusive && len(d.running) > max(len(next.liveServices()), len(next.connectedServices()))
	if !alone && (besideOthers || d.jobsInUse()+next.item.Takes.Jobs > d.Jobs || d.needsSpareStopped(next)) {
		return false
	}
	spec := next.spec()
	run, err := d.site.Reserve(ctx, spec, next.avoid, alone)
	if err != nil {
		d.refuse(ctx, next, err)
		return true
	}
	if run == nil {
		return false
	}
	work := d.control
	if next.controlOf == nil {
		work = d.attempt
		next.number = d.sink.number(next)
	}
	next.started = time.Now()
	d.running = append(d.running, next)
	own := next.begin(ctx)
	d.inBackground(func() { d.finished <- work(own, next, spec, run) })
	return true
}

// inBackground reuses the goroutine of an earlier attempt, whose stack has grown already.
func (d *driver) inBackground(work func()) {
	select {
	case d.idle <- work:
	default:
		go func() {
			for ; work != nil; work = <-d.idle {
				work()
			}
		}()
	}
}

func (d *driver) collect(ctx context.Context, done finishedAttempt) {
	ended := done.task
	ended.stop(nil)
	d.running = slices.DeleteFunc(d.running, func(busy *task) bool { return busy == ended })
	if ended.controlOf != nil {
		d.endControl(ended.controlOf, done.forUsers)
		return
	}
	done.tellServices()
	if done.forUsers != nil {
		d.blameUsers(ended.service, done.forUsers)
	}
	if !done.retry {
		d.finish(ctx, ended, done.attempt)
		d.queueControl(ended)
		return
	}
	if ended.repeat > 0 {
		ended.repeated = append(ended.repeated, done.attempt)
		d.enqueue(ended)
		return
	}
	ended.retries--
	if !verdict.StandsDespite(ended.suite, ended.lastFailure, done.attempt) {
		ended.lastFailure = done.attempt
	}
	ended.avoid = append(ended.avoid, done.attempt.Devices...)
	d.delay(ended)
}

// refuse finishes a task whose next attempt will not start.
func (d *driver) refuse(ctx context.Context, next *task, cause error) {
	reason := verdict.HostError
	// --fail-fast does not hide why the other suites are blocked too.
	if ctx.Err() != nil && (errors.Is(cause, context.Canceled) || !errors.Is(context.Cause(ctx), attempt.ErrFailFast)) {
		reason = verdict.Interrupted
		cause = fmt.Errorf("not started: %w", context.Cause(ctx))
	}
	d.endUnstarted(ctx, next, reason, cause)
}

func (d *driver) endUnstarted(ctx context.Context, next *task, reason verdict.StopReason, cause error) {
	if next.controlOf != nil {
		d.endControl(next.controlOf, nil)
		return
	}
	if next.lastFailure != nil { // its log was set aside for a retry, but is the last one after all
		_ = os.Link(d.folder.Join(next.lastFailure.Log), d.folder.Join(runfolder.Log(runfolder.Artifacts(next.suite.ID, next.node))))
	}
	result := d.attempts.Stopped(ctx, next.suite, reason, cause, attempt.Output{})
	d.finish(ctx, next, &result.Attempt)
}

func (d *driver) finish(ctx context.Context, ended *task, last *reports.Attempt) {
	end := ended.conclude(last)
	ended.ended = true
	ended.last = last
	d.sink.finish(ended, last, end)
	d.passOn(ctx, ended, end.Outcome)
	if d.FailFast && end.Outcome.Red() {
		d.stop(fmt.Errorf("stopped by %w after suite %s", attempt.ErrFailFast, ended.suite.Name))
	}
}
