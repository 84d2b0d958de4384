// Package local runs suites on this machine: it checks the host, leases and watches its devices, and has each attempt supervised.
package local

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/probes/finding"
	"github.com/npusmoke/npusmoke/probes/system"
	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/attempt"
	"github.com/npusmoke/npusmoke/runner/devices"
	"github.com/npusmoke/npusmoke/runner/sites"
	"github.com/npusmoke/npusmoke/runner/state"
	"github.com/npusmoke/npusmoke/suites"
)

// Config is what a Host needs to know of its run.
type Config struct {
	*Registration
	Catalog *suites.Catalog
	Suites  []suites.Suite // the selected ones
	Request Request
	Env     []string // inherited and sourced; the catalog's own values are not in it
	Dir     string   // the run folder
	Events  sites.Events
	Runner  attempt.Runner

	sites.Settings
	Sweep bool

	InCluster bool                              // this is a Ray job
	Leased    bool                              // this is a job under a run's Ray, and that run holds the devices
	Unprobed  bool                              // this is a job that uses no device, perhaps on a node without any
	Amend     func(variables map[string]string) // if set, has the last word on what a suite gets
}

// Host is this machine as a [sites.Site].
type Host struct {
	Config
	prober           *probes.Prober
	stopSampling     func()
	cleaning         sync.Mutex // held while cleanup.commands run, which no suite may start beside
	skippedCleanup   sync.Once
	stuckSince       time.Time // when suites began to find no devices; zero while they do
	waitedToValidate bool
	unreadLedger     sync.Once
	announced        sync.Map // the ids of the withdrawn devices that on_device_fault has been told of

	lent        *devices.Pool // holds the devices for the run's own Ray, which cleanup.commands must not run beside; else nil
	lentDevices []int

	mutex       sync.Mutex // guards the rest
	pool        *devices.Pool
	reading     reading
	heldMemory  map[int]heldMemory // by device
	allocations []*Allocation      // in use
	unkillable  string             // what an earlier suite left that would not die
	reported    reports.Host
	unsaved     []state.Entry // what only this run knows of its devices, as on cpu
}

// New touches nothing until the Host is opened.
func New(config Config) *Host {
	return &Host{Config: config, stopSampling: func() {}, pool: devices.NewPool(nil, nil, 0), heldMemory: map[int]heldMemory{}}
}

func (h *Host) accelerated() bool { return h.Request.Backend.HasAccelerator() && !h.Unprobed }

// Open ends what dead runs left, checks the host and leases its devices.
func (h *Host) Open(ctx context.Context) (err error) {
	if err := h.Request.noAccelerator(); err != nil {
		return err
	}
	for _, cleaned := range endDeadRuns(h.state) {
		h.Events.Warn("%s", cleaned)
	}
	h.awaitOthersCleanup(ctx)
	h.sweep(ctx)
	h.warnOfWorkers()
	env := h.helperEnv()

	options := probes.Options{Backend: h.Request.Backend.Name, Env: env, IdleMB: h.Catalog.IdleMB, Dir: h.Dir, Python: h.readyPython(ctx, env)}
	options.Thorough = slices.ContainsFunc(h.Suites, func(suite suites.Suite) bool { return suite.Builtin == "links" })
	if h.Unprobed {
		options.Backend = probes.CPU
	}
	h.prober, err = probes.New(options)
	if err != nil {
		return err
	}
	began := time.Now()
	snapshot := h.prober.Quick(ctx)
	snapshot.Backend = h.Request.Backend.Name
	h.reported = Describe(snapshot)
	h.reading = reading{devices: snapshot.Devices, began: began, ended: time.Now()}
	if err := checkFit(snapshot); err != nil {
		h.report(true)
		return err
	}

	h.openPool(snapshot.Devices)
	if h.accelerated() {
		h.stopSampling = h.startSampling(ctx)
	}
	if slices.ContainsFunc(h.Suites, func(suite suites.Suite) bool { return suite.Devices != 0 }) {
		h.pool.Lease(firstDemand(h.Suites))
	}
	h.report(true)
	return nil
}

func (h *Host) openPool(listed []probes.Device) {
	locks := h.state
	if h.Leased || !h.accelerated() {
		locks = nil
	}
	if !h.accelerated() {
		listed = h.Request.slots()
	}
	if h.Catalog.Validating {
		h.pool = h.validationPool(locks, listed)
	} else {
		h.pool = devices.NewPool(locks, h.Request.visible.IDs(listed), h.Request.Count)
	}
	h.pool.Update(listed)
	h.recallAtStart()
}

// firstDemand makes the run take the devices from 0 on, if a suite will need them.
func firstDemand(selected []suites.Suite) (demand devices.Demand) {
	for _, suite := range selected {
		if suite.FromZero && suite.Devices != 0 && demand.Count != suites.AllDevices {
			demand.FromZero = true
			if suite.Devices == suites.AllDevices || suite.Devices > demand.Count {
				demand.Count = suite.Devices
			}
		}
	}
	return demand
}

// helperEnv is for what the run starts besides suites. The run's id lets `clean` find what that leaves.
func (h *Host) helperEnv() []string {
	return system.SetEnv(withCatalogEnv(h.Env, h.Catalog.Env), h.marks)
}

// Describe puts a snapshot in the terms of the reports.
func Describe(snapshot probes.Snapshot) reports.Host {
	described := reports.Host{Backend: snapshot.Backend, Versions: snapshot.Versions, Packages: snapshot.Packages, Checks: snapshot.Checks}
	for _, device := range snapshot.Devices {
		described.Devices = append(described.Devices, reports.Device{
			ID: device.ID, Name: device.Name, Health: device.Health,
			MemoryUsedMB: device.MemoryUsedMB, MemoryTotalMB: device.MemoryTotalMB, TemperatureC: device.TemperatureC,
		})
	}
	return described
}

func checkFit(snapshot probes.Snapshot) error {
	for _, check := range snapshot.Checks {
		if check.Status == finding.Fail {
			return errors.New("the host is unfit: " + check.Detail + "; " + check.Remedy)
		}
	}
	return nil
}

// report records the host when its devices have changed. A device that was once taken or left out stays in the reports.
func (h *Host) report(always bool) {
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
		h.Events(reports.Event{HostChecked: &now})
	}
}

// Hardware is the host as last reported.
func (h *Host) Hardware() reports.Host {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.reported
}

// Capacity is a guess where the count is open and every device is busy as yet.
func (h *Host) Capacity() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.pool.Size() > 0 {
		return h.pool.Size()
	}
	return len(h.reading.devices)
}

// Takes implements [sites.Site].
func (h *Host) Takes(suite *suites.Suite) (devices, limit int) {
	limit = h.Capacity()
	return suite.DevicesOutOf(limit), limit
}

// Admit refuses a suite that needs more devices than the run has, or a file or program that is missing.
func (h *Host) Admit(suite *suites.Suite) error {
	if suite.Nodes > 1 && !h.InCluster {
		return fmt.Errorf("needs %d nodes, and this run has one host; form a cluster with --nnodes, or use one with --ray", suite.Nodes)
	}
	if err := h.checkModel(suite.Needs); err != nil {
		return err
	}
	if found := len(h.Hardware().Devices); h.accelerated() && suite.Devices != 0 && found < h.Request.Count {
		// Even a suite that would fit is blocked: a host that has lost a card must not read green.
		return fmt.Errorf("%s asks for %s, but this host lists %d; see npusmoke doctor, or ask for fewer", h.Request.countFrom, text.Counted(h.Request.Count, "device"), found)
	}
	if count := h.Request.Count; count > 0 && suite.Devices > count {
		return fmt.Errorf("needs %s, and the run has %d; ask for more with -n %d", text.Counted(suite.Devices, "device"), count, suite.Devices)
	}
	if len(suite.Needs.Files)+len(suite.Needs.Programs) == 0 {
		return nil
	}
	return checkNeeds(suite.Needs, suite.Dir, withCatalogEnv(h.Env, h.Catalog.Env, suite.Env))
}

// Close gives up the devices, and says which of them a suite has left with memory held.
func (h *Host) Close(ctx context.Context) error {
	h.stopSampling()
	held := h.checkHeldMemory(ctx)
	h.pool.ReleaseIdle()
	if h.lent != nil {
		h.lent.ReleaseIdle()
	}
	return held
}
