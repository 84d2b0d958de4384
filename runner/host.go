package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/lease"
	"github.com/npusmoke/npusmoke/suites"
)

// host is the site of a run on this machine.
type host struct {
	*run
	prober         *probes.Prober
	stopSampling   func()
	chores         sync.Mutex // held while cleanup.commands run, which no suite may start beside
	skippedCleanup sync.Once
	stuckSince     time.Time // when suites began to find no devices; zero while they do

	hostsRay bool // the run's own Ray is here, which cleanup.commands must not run beside
	leased   bool // this is a job under a run's Ray, and that run holds the devices
	unprobed bool // this is a job that uses no device, perhaps on a node without any

	mutex       sync.Mutex // guards the rest
	pool        *lease.Pool
	reading     reading
	faults      map[int]probes.Faults // the counters as last read; absent where a device has none
	askedFaults map[int]bool
	seats       []*hostSeat // in use
	undead      string      // what an earlier suite left that would not die
	reported    reports.Host
}

func newHost(r *run) *host {
	return &host{run: r, stopSampling: func() {}, pool: lease.NewPool(nil, nil, 0), faults: map[int]probes.Faults{}, askedFaults: map[int]bool{}}
}

func (h *host) accelerated() bool { return h.request.backend != "cpu" && !h.unprobed }

func (h *host) open(ctx context.Context) (err error) {
	if err := h.request.noAccelerator(); err != nil {
		return err
	}
	for _, cleaned := range endDeadRuns(h.state) {
		h.events.warn("%s", cleaned)
	}
	h.awaitOthersCleanup(ctx)
	h.sweep(ctx)
	h.warnOfWorkers()
	env := h.choreEnv()

	looks := probes.Options{Backend: h.request.backend, Env: env, IdleMB: h.Catalog.IdleMB, Dir: h.folder.path, Python: h.readyPython(ctx, env)}
	if h.unprobed {
		looks.Backend = "cpu"
	}
	if h.prober, err = probes.New(looks); err != nil {
		return err
	}
	began := time.Now()
	snapshot := h.prober.Quick(ctx)
	snapshot.Backend = h.request.backend
	h.reported, h.reading = hostOf(snapshot), reading{devices: snapshot.Devices, began: began, ended: time.Now()}
	if err := unfitness(snapshot); err != nil {
		h.report(true)
		return err
	}

	if h.accelerated() {
		locks := h.state
		if h.leased {
			locks = nil
		}
		h.pool = lease.NewPool(locks, h.request.allowed(snapshot.Devices), h.request.count)
		h.pool.Update(snapshot.Devices)
		h.stopSampling = h.startSampling(ctx)
	} else {
		h.pool = lease.NewPool(nil, nil, h.request.count)
		h.pool.Update(h.request.slots())
	}
	if slices.ContainsFunc(h.selection.suites, func(suite suites.Suite) bool { return suite.Devices != 0 }) {
		h.pool.Fill(0, nil)
	}
	h.report(true)
	return nil
}

// choreEnv is for what the run starts besides suites. The run's id lets `clean` find what that leaves.
func (h *host) choreEnv() []string {
	return overlay(overlay(h.env, h.Catalog.Env), map[string]string{runIDVariable: h.id})
}

func hostOf(snapshot probes.Snapshot) reports.Host {
	described := reports.Host{Backend: snapshot.Backend, Versions: snapshot.Versions}
	for _, device := range snapshot.Devices {
		described.Devices = append(described.Devices, reports.Device{
			ID: device.ID, Name: device.Name, Health: device.Health,
			MemoryUsedMB: device.MemoryUsedMB, MemoryTotalMB: device.MemoryTotalMB, TemperatureC: device.TemperatureC,
		})
	}
	for _, check := range snapshot.Checks {
		described.Checks = append(described.Checks, reports.Check(check))
	}
	return described
}

func unfitness(snapshot probes.Snapshot) error {
	for _, check := range snapshot.Checks {
		if check.Status == probes.StatusFail {
			return errors.New("the host is unfit: " + check.Detail + "; " + check.Remedy)
		}
	}
	return nil
}

// report records the host when its devices have changed. A device that was once taken or passed over stays in the reports.
func (h *host) report(always bool) {
	now := h.reported
	now.Chosen = slices.Compact(slices.Sorted(slices.Values(append(h.pool.Held(), now.Chosen...))))
	now.PassedOver = slices.Clone(now.PassedOver)
	for _, passed := range h.pool.PassedOver() {
		at, known := slices.BinarySearchFunc(now.PassedOver, passed, func(a, b reports.PassedOver) int { return a.ID - b.ID })
		if !known {
			now.PassedOver = slices.Insert(now.PassedOver, at, passed)
		}
		now.PassedOver[at] = passed
	}
	if always || len(now.Chosen) != len(h.reported.Chosen) || len(now.PassedOver) != len(h.reported.PassedOver) {
		h.reported = now
		h.events.emit(reports.Event{HostChecked: &now})
	}
}

func (h *host) hardware() reports.Host {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.reported
}

// capacity is a guess where the count is open and every device is busy as yet.
func (h *host) capacity() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.pool.Size() > 0 {
		return h.pool.Size()
	}
	return len(h.reading.devices)
}

func (h *host) admit(suite *suites.Suite) error {
	if found := len(h.hardware().Devices); h.accelerated() && suite.Devices != 0 && found < h.request.count {
		// Even a suite that would fit is blocked: a host that has lost a card must not read green.
		return fmt.Errorf("%s asks for %s, but this host lists %d; see npusmoke doctor, or ask for fewer", h.request.countFrom, lease.Count(h.request.count), found)
	}
	if count := h.request.count; count > 0 && suite.Devices > count {
		return fmt.Errorf("needs %s, and the run has %d; ask for more with -n %d", lease.Count(suite.Devices), count, suite.Devices)
	}
	if len(suite.Needs.Files)+len(suite.Needs.Programs) == 0 {
		return nil
	}
	return checkNeeds(suite.Needs, suite.Dir, overlay(overlay(h.env, h.Catalog.Env), suite.Env))
}

func (h *host) close() {
	h.stopSampling()
	h.pool.ReleaseIdle()
}
