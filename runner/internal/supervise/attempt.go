package supervise

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/logscan"
	"github.com/npusmoke/npusmoke/runner/internal/verdict"
)

// lastWords is the longest wait for helpers that end by themselves once the
// suite has, such as the tee of `cmd > >(tee log)`, which still has evidence to pass on.
const lastWords = 250 * time.Millisecond

// attempt is one job inside the supervisor.
type attempt struct {
	*supervisor
	job     *Job
	root    int
	output  *capture
	reaper  *reaper
	sampler *sampler
	strays  roster
	result  Result
}

func (s *supervisor) run(job *Job) Result {
	scanner, err := logscan.New(job.Scan)
	if err != nil {
		return Result{End: impose(reports.Failed, err.Error())}
	}
	output, pipe, err := newCapture(job, scanner)
	if err != nil {
		return Result{End: unwritable(err)}
	}
	began := time.Now()
	a := &attempt{supervisor: s, job: job, output: output, sampler: newSampler(began)}
	a.root, err = spawn(job, pipe)
	_ = unix.Close(pipe)
	output.start(job.Linger > 0)
	if err != nil {
		a.result.End = impose(reports.Failed, err.Error())
	} else {
		a.follow(began)
	}

	a.result.Evidence = output.finish()
	if job.Scratch != "" {
		_ = os.RemoveAll(job.Scratch) // what a suite made unremovable is no part of its verdict
	}
	select {
	case trouble := <-output.trouble:
		a.logFailed(trouble)
	default:
	}
	return a.result
}

func (a *attempt) follow(began time.Time) {
	a.result.Started = true
	if root, exists := readProcess(a.root); exists { // before the reaper can free its number
		a.send(reply{Progress: &Progress{New: []Identity{root.Identity}}})
	}
	a.reaper = startReaper(a.root)
	a.watch()
	a.result.Duration = time.Since(began)
	if !a.result.Exited || !a.goneWithin(lastWords) {
		a.endDescendants()
	}
}

// watch returns when the job's first process has ended, or the job must be stopped.
func (a *attempt) watch() {
	timeout, silence, sample := timerFor(a.job.Timeout), timerFor(a.job.Silence), time.NewTimer(a.sampler.nextIn())
	linger := timerFor(0)
	for a.result.End.Imposed == "" {
		select {
		case end := <-a.reaper.rootEnded:
			a.rootEnded(end)
			return
		case <-timeout.C:
			a.result.End = impose(reports.TimedOut, fmt.Sprintf("still running at its timeout of %s", a.job.Timeout))
		case <-silence.C:
			if left := a.job.Silence - a.output.silentFor(); left > 0 {
				silence.Reset(left)
			} else {
				a.result.End = impose(reports.TimedOut, fmt.Sprintf("printed nothing for its silence limit of %s", a.job.Silence))
			}
		case complete := <-a.output.complete:
			if linger.Stop(); complete {
				linger.Reset(a.job.Linger)
			}
		case <-linger.C:
			a.result.End = impose(reports.TimedOut, fmt.Sprintf("its evidence was complete, but it did not exit within its linger limit of %s", a.job.Linger))
		case trouble := <-a.output.trouble:
			a.logFailed(trouble)
		case <-sample.C:
			a.send(reply{Progress: a.sampler.sample()})
			sample.Reset(a.sampler.nextIn())
		case order := <-a.orders:
			a.obey(order)
			a.result.End = impose(reports.Canceled, "stopped from outside")
		}
	}
}

// timerFor returns a timer that never fires if there is no limit.
func timerFor(limit time.Duration) *time.Timer {
	timer := time.NewTimer(limit)
	if limit <= 0 {
		timer.Stop()
	}
	return timer
}

func (a *attempt) rootEnded(end verdict.End) {
	a.result.Exited, a.result.End.Code, a.result.End.Signal = true, end.Code, end.Signal
}

func (a *attempt) logFailed(trouble verdict.End) {
	a.result.End.Imposed, a.result.End.Why = trouble.Imposed, trouble.Why
}

// goneWithin waits until no descendant is left, or for the limit.
func (a *attempt) goneWithin(limit time.Duration) bool {
	select {
	case <-a.reaper.childless:
		return true
	case order := <-a.orders:
		a.obey(order)
	case <-time.After(limit):
	}
	return false
}

func (a *attempt) endDescendants() {
	a.output.closeEvidence()
	tree := ownDescendants()
	if !a.result.Exited {
		a.result.Tree = describeAll(tree)
	}
	if !a.terminate(tree) && !a.kill() {
		survivors := ownDescendants()
		if len(survivors) == 0 { // dead, but held by a tracer
			survivors = childLister()(os.Getpid())
		}
		a.result.Survivors, a.spent = describeAll(survivors), true
	}
	select {
	case end := <-a.reaper.rootEnded:
		a.rootEnded(end)
	default:
	}
}

// terminate sends TERM to the whole tree, and later to each orphan that comes
// to us. A command that a TERM handler runs is left to finish within the grace.
func (a *attempt) terminate(tree []process) bool {
	var asked roster
	targets := tree
	for deadline := time.Now().Add(a.job.Grace); ; {
		a.noteStrays(a.orphans(tree))
		for _, p := range asked.add(targets) {
			p.terminate()
		}
		if a.goneWithin(4 * rescanEvery) {
			return true
		}
		if a.hurried || time.Now().After(deadline) {
			return false
		}
		tree = ownDescendants()
		targets = slices.DeleteFunc(slices.Clone(tree), func(p process) bool { return p.parent != os.Getpid() })
	}
}

func (a *attempt) kill() bool {
	for deadline := time.Now().Add(killPatience); time.Now().Before(deadline); {
		tree := ownDescendants()
		a.noteStrays(a.orphans(tree))
		for _, p := range tree {
			p.kill()
		}
		if a.goneWithin(rescanEvery) {
			return true
		}
	}
	return false
}

// orphans returns the part of the tree that does not hang from the job's first process.
func (a *attempt) orphans(tree []process) []process {
	attached := map[int]bool{}
	return slices.DeleteFunc(slices.Clone(tree), func(p process) bool {
		attached[p.PID] = attached[p.parent] || p.PID == a.root && !a.result.Exited
		return attached[p.PID]
	})
}

func (a *attempt) noteStrays(strays []process) {
	if fresh := a.strays.add(strays); len(fresh) > 0 && len(a.result.Strays) < mostListed {
		a.result.Strays = append(a.result.Strays, describeAll(fresh)...)
		a.send(reply{Progress: &Progress{New: identities(fresh)}})
	}
}
