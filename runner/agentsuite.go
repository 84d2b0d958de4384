package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/fleet"
	"github.com/npusmoke/npusmoke/runner/internal/parcel"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/suites"
)

const (
	// largestJobLog is lower than on one host, since the log also fills Ray's folder and passes through its head.
	largestJobLog = 4 << 30
	// jobConfigVariable tells a driver what its actors are to inherit.
	jobConfigVariable = "RAY_JOB_CONFIG_JSON_ENV_VAR"
)

// runSuite makes one attempt as a run on this host would, with the same checks, leases and clean-up.
func (a *agent) runSuite(ctx context.Context) (end ending) {
	catalog := a.catalog()
	suite := &catalog.Suites[0]
	r := &run{
		Options: &Options{Catalog: catalog, Backend: a.Backend, Wait: a.Wait, Jobs: a.Jobs, Bootstrap: a.Bootstrap},
		id:      a.RunID, env: os.Environ(), selection: selection{suites: catalog.Suites},
		events: &recorder{emit: func(event reports.Event) { _ = a.say(message{Note: event.Noted, Host: event.HostChecked}) }},
	}
	scratch, err := os.MkdirTemp("", "npusmoke-job")
	if err == nil {
		defer func() { _ = os.RemoveAll(scratch) }()
		if _, err := os.Stat(suite.Dir); err != nil && suite.Builtin != "" {
			suite.Dir = scratch
		}
		defer r.withdraw()
		r.folder, err = &folder{path: scratch}, cmp.Or(context.Cause(ctx), a.prepare(ctx, r, suite))
	}
	if err == nil {
		end, err = a.attempt(ctx, r, suite)
	}
	if err != nil {
		var refused refusal
		errors.As(err, &refused)
		end = ending{Execution: imposed(reports.Blocked, err.Error()), Aftermath: refused.aftermath}
	}
	if ctx.Err() != nil { // Ray signals the suite too, which may have ended before its supervisor could stop it
		end.Execution.End.Imposed, end.Execution.End.Why = reports.Canceled, context.Cause(ctx).Error()
	}
	return end
}

// prepare sources the catalog's files, and asks for the devices that Ray has assigned.
func (a *agent) prepare(ctx context.Context, r *run, suite *suites.Suite) (err error) {
	assigned := os.Getenv("ASCEND_RT_VISIBLE_DEVICES")
	if a.Resource == "GPU" {
		assigned = os.Getenv("CUDA_VISIBLE_DEVICES")
	}
	if err := r.enrol(a.JobID); err != nil {
		return err
	}
	r.lanes.use(func(lane *supervise.Lane) { r.env, err = sourced(ctx, lane, r.Catalog, r.env) })
	if err != nil {
		return err
	}
	r.request.backend = a.Backend
	if a.Backend == "auto" {
		r.request.backend = probes.Detect(r.env)
	}
	spansCluster := a.Unprobed && suite.Devices != 0
	r.amend = func(variables map[string]string) { a.addJobVariables(variables, r, suite, spansCluster) }
	if a.Unprobed {
		suite.Devices = 0
		return nil
	}
	if r.NumNPUs = a.Count; a.Reserved > 0 {
		r.NumNPUs, r.env = a.Reserved, overlay(r.env, map[string]string{r.request.visibleName(): ascending(assigned)})
	}
	r.request, err = newRequest(r.Options, r.env)
	return err
}

// ascending tidies Ray's list of devices, of which the host's check would otherwise warn.
func ascending(list string) string {
	ids := strings.Split(list, ",")
	slices.SortFunc(ids, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	return strings.Join(ids, ",")
}

func (a *agent) addJobVariables(variables map[string]string, r *run, suite *suites.Suite, spansCluster bool) {
	if spansCluster {
		variables["NUM_NPUS"] = strconv.Itoa(a.Count)
		delete(variables, r.request.visibleName())
	}
	// Actors get the catalog's variables, and the suite's own ray.init may override them.
	forActors := map[string]string{runIDVariable: r.id}
	maps.Copy(forActors, r.Catalog.Env)
	maps.Copy(forActors, suite.Env)
	config, _ := json.Marshal(map[string]any{ // of strings alone
		"runtime_env": map[string]any{"env_vars": forActors}, "metadata": map[string]string{"job_submission_id": a.JobID, "job_name": suite.Name},
	})
	r.env = overlay(r.env, map[string]string{jobConfigVariable: string(config), "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1"})
}

func (a *agent) attempt(ctx context.Context, r *run, suite *suites.Suite) (end ending, err error) {
	h := newHost(r)
	h.unprobed, h.leased = a.Unprobed, os.Getenv(rayOwnerVariable) != ""
	defer h.close()
	if err := h.open(ctx); err != nil {
		return end, err
	}
	if err := h.admit(suite); err != nil {
		return end, err
	}
	log, drained, err := a.relayOutput()
	if err != nil {
		return end, err
	}
	place, err := h.reserve(ctx, &task{suite: suite}, true)
	if err != nil {
		drained()
		return end, err
	}
	artifacts := filepath.Join(r.folder.path, "artifacts")
	end.Execution = place.execute(ctx, work{
		log: log, artifacts: artifacts, logLimit: largestJobLog, began: func(given placement) { _ = a.say(message{Began: &given}) },
	})
	drained()
	end.Aftermath = place.vacate(ctx)
	left, err := parcel.Pack(artifacts, func(piece []byte) error { return a.send(artifactFrame, piece) })
	if len(left) > 0 {
		end.Aftermath.Notes = append(end.Aftermath.Notes, fmt.Sprintf(
			"a job brings back only plain files, up to %d MiB and %d of them; these artifacts were dropped: %s", parcel.MostBytes>>20, parcel.MostFiles, fleet.List(left)))
	}
	return end, err
}

// relayOutput returns a path that sends on whatever is written to it, and a function that waits until all has been sent.
func (a *agent) relayOutput() (path string, drained func(), err error) {
	const frameSize, gather = 64 << 10, 50 * time.Millisecond
	from, to, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	sent := make(chan struct{})
	go func() {
		defer close(sent)
		for buffer := make([]byte, frameSize); ; {
			size, err := from.Read(buffer)
			if err != nil {
				return
			}
			if _ = a.send(outputFrame, buffer[:size]); size < frameSize/16 {
				time.Sleep(gather) // or each line would be a frame
			}
		}
	}()
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), to.Fd()), func() {
		_ = to.Close()
		<-sent
		_ = from.Close()
	}, nil
}
