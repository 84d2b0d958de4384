package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/logscan"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/runner/internal/triage"
	"github.com/npusmoke/npusmoke/runner/internal/verdict"
	"github.com/npusmoke/npusmoke/suites"
)

// largestLog stops a suite that prints in a loop before it fills the host's disk.
const largestLog = 64 << 30

// fileStem names the task's artifacts folder and, with ".log", its log.
func (t *task) fileStem() string { return fmt.Sprintf("test_%d", t.suite.ID) }

// attempt runs the task once in its seat, and records how it went.
func (r *run) attempt(ctx context.Context, next *task, place seat, hardware func() reports.Host) finishedAttempt {
	suite, given, artifacts := next.suite, place.info(), next.fileStem()
	record := reports.Attempt{
		Suite: suite.ID, Number: next.attempts, Node: given.node, Devices: append([]int{}, given.devices...), Log: artifacts + ".log",
		Command: commandLine(suite), Env: r.suiteVariables(suite, given, r.folder.join(artifacts)), Started: next.started,
	}
	started := record
	r.events.emit(reports.Event{AttemptStarted: &started})

	rules := r.rulesOf(suite, hardware, len(given.devices))
	result, usage := r.execute(ctx, place, suite, &record, rules.Rules)
	judged := verdict.Judge(rules, result.End, result.Evidence)
	describe(&record, rules, result, judged)
	record.Peaks, record.Samples = usage.summary()
	record.Cases = reports.ReadTestCases(r.folder.join(artifacts))

	failed := judged.Outcome == reports.Failed || judged.Outcome == reports.TimedOut
	retry := failed && next.retries > 0 && ctx.Err() == nil
	if retry {
		artifacts, retry = r.setAside(&record, artifacts)
	}
	if judged.Outcome != reports.Passed {
		record.Tail = logscan.Tail(r.folder.join(record.Log))
	}
	if failed {
		if cause, err := r.triager.Attempt(r.folder.path, record.Log, artifacts); err == nil {
			record.Cause = &cause
		}
	}

	after := place.vacate(ctx)
	record.Notes = append(record.Notes, after.notes...)
	if failed || judged.Outcome == reports.Blocked {
		blame := triage.Blame(triage.Facts{
			Outcome: record.Outcome, ExitCode: record.ExitCode, Reason: record.Reason, RuleFailed: judged.RuleFailed, NotStarted: !result.Started,
			Cause: record.Cause, Faulted: after.faulted, Warned: after.warned, Leftover: after.leftover,
		})
		record.Blame = &blame
	}
	r.events.emit(reports.Event{AttemptEnded: &record})
	return finishedAttempt{task: next, attempt: &record, retry: retry}
}

func (r *run) execute(ctx context.Context, place seat, suite *suites.Suite, record *reports.Attempt, scan logscan.Rules) (supervise.Result, *usageLog) {
	artifacts := record.Env[artifactsVariable]
	argv, err := argvOf(suite)
	if err == nil {
		err = os.Mkdir(artifacts, 0o777)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return supervise.Result{End: verdict.End{Imposed: reports.Blocked, Why: "could not start: " + err.Error()}}, &usageLog{}
	}
	return place.execute(ctx, supervise.Job{
		Argv: argv, Dir: suite.Dir, Env: overlay(nil, record.Env), Mark: artifactsVariable + "=" + artifacts,
		Log: r.folder.join(record.Log), LogLimit: largestLog, Scan: scan,
		Timeout: suite.Timeout, Silence: suite.Silence, Linger: suite.Linger, Grace: suite.Grace,
	})
}

func argvOf(suite *suites.Suite) ([]string, error) {
	switch {
	case suite.Builtin != "":
		with, err := json.Marshal(suite.With)
		return []string{supervise.Self, builtinCommand, suite.Builtin, string(with)}, err
	case suite.Script != "":
		return bash(suite.Script), nil
	default:
		return suite.Command, nil
	}
}

func commandLine(suite *suites.Suite) string {
	if suite.Builtin != "" {
		return "built-in " + suite.Builtin
	}
	return suite.Script + shellescape.QuoteCommand(suite.Command)
}

// describe fills in the record of an attempt that has ended.
func describe(record *reports.Attempt, rules verdict.Rules, result supervise.Result, judged verdict.Verdict) {
	record.Seconds = result.Duration.Round(time.Millisecond).Seconds()
	record.Outcome, record.Reason, record.Evidence = judged.Outcome, judged.Reason, judged.Evidence
	record.Tree, record.Strays, record.Survivors = result.Tree, result.Strays, result.Survivors
	if result.Exited {
		record.ExitCode = &result.End.Code
	}
	record.Notes, record.Metrics = result.Evidence.Builtin.Notes, map[string]reports.Number{}
	for name, value := range result.Evidence.Builtin.Metrics {
		record.Metrics[name] = reports.Number(value)
	}
	for _, bound := range rules.Bounds {
		if metric, printed := result.Evidence.Metrics[bound.Name]; printed {
			record.Metrics[bound.Name] = reports.Number(metric.Last.Number)
		}
		if waiting := bound.Baseline.Waiting(); waiting != "" {
			record.Notes = append(record.Notes, bound.Name+" is "+waiting)
		}
	}
}

// setAside renames a failed attempt's log and artifacts, and returns the new name
// of the latter. If the log cannot be kept there is no retry, which would overwrite it.
func (r *run) setAside(record *reports.Attempt, artifacts string) (string, bool) {
	aside := fmt.Sprintf("%s.attempt%d", artifacts, record.Number)
	if err := os.Rename(r.folder.join(record.Log), r.folder.join(aside+".log")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		record.Notes = append(record.Notes, "not retried: "+err.Error())
		return artifacts, false
	}
	record.Log = aside + ".log"
	if os.Rename(r.folder.join(artifacts), r.folder.join(aside)) != nil {
		return artifacts, true
	}
	return aside, true
}
