package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/netip"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/npusmoke/npusmoke/runner/internal/lease"
	"github.com/npusmoke/npusmoke/runner/internal/ray"
	"github.com/npusmoke/npusmoke/runner/internal/state"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/suites"
)

const (
	rayLog = "ray.log"
	// lookEvery is the pause between two looks at a cluster that is forming.
	lookEvery = 250 * time.Millisecond
	rayGrace  = 5 * time.Second
)

// member is this host as a node of a cluster that the run forms: its head, or a worker.
type member struct {
	*host
	deadline time.Time // for joining
	plan     ray.Daemons
	devices  []int
	leases   *lease.Pool // holds the devices for as long as Ray does
}

// form plays this node's part in the cluster.
func (r *run) form(ctx context.Context, unfit error) {
	m := &member{host: newHost(r), deadline: time.Now().Add(r.Cluster.JoinTimeout), leases: lease.NewPool(nil, nil, 0)}
	master, own, err := m.locate(ctx)
	m.plan = ray.Daemons{Head: netip.AddrPortFrom(master, uint16(r.Cluster.MasterPort)), Address: own, Resource: resourceOf(r.request.backend)}
	if err == nil && own.IsLoopback() && r.Cluster.Nodes > 1 {
		r.events.warn("this node's address, %s, is on loopback, where no other host can reach it; check --master-addr and --ifname", own)
	}
	r.amend = m.addClusterVariables
	if err == nil && own != master {
		m.serve(ctx, unfit)
	} else {
		r.drive(ctx, &head{member: m}, cmp.Or(unfit, err))
	}
}

func (m *member) addClusterVariables(variables map[string]string) {
	variables["RAY_ADDRESS"], variables["NNODES"] = m.plan.Head.String(), strconv.Itoa(m.Cluster.Nodes)
	if name := m.Cluster.Interface; name != "" {
		variables["HCCL_SOCKET_IFNAME"], variables["GLOO_SOCKET_IFNAME"], variables["TP_SOCKET_IFNAME"] = name, name, name
	}
}

// raiseOpenFiles comes before any process is started. Go raises its own limit, but hands its children the old one.
func raiseOpenFiles() {
	const wanted, ample = 32768, 1 << 20 // some programs close every descriptor up to the limit
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) != nil {
		return
	}
	if limit.Max >= wanted || syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: wanted, Max: wanted}) != nil {
		limit.Cur = min(limit.Max, ample)
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) // the host's check warns of a low ceiling
	}
}

// open checks the host, and leases the devices that Ray is to count.
func (m *member) open(ctx context.Context) (err error) {
	if err := m.host.open(ctx); err != nil {
		return err
	}
	if _, err := supervise.LookPath("ray", m.Catalog.Dir, overlay(m.env, m.Catalog.Env)); err != nil {
		return fmt.Errorf("--nnodes needs Ray, and the program ray is not on PATH; install ray[default], in the same version on every node")
	}
	if m.devices, err = m.devicesFor(ctx, &task{suite: &suites.Suite{Name: "ray", Devices: suites.AllDevices}}, true); err != nil {
		return fmt.Errorf("this node %w", err)
	}
	m.plan.Count, m.hostsRay = len(m.devices), true

	// Ray cannot change its devices, so the suites draw on these alone, and none is given up in between.
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.pool.Return(m.devices, "", true)
	m.leases, m.pool = m.pool, lease.NewPool(nil, m.devices, len(m.devices))
	if m.request.count = len(m.devices); m.accelerated() {
		m.pool.Update(m.reading.devices)
	} else {
		m.pool.Update(m.request.slots())
	}
	m.pool.Fill(0, nil)
	return nil
}

func (m *member) close() {
	m.host.close()
	m.leases.ReleaseIdle()
}

// rayEnv is also what every actor on this node inherits.
func (m *member) rayEnv() []string {
	variables := defaultVariables()
	if supervise.Getenv(m.env, cannLogVariable) == "" {
		variables[cannLogVariable] = m.folder.join("ray_cann")
	}
	maps.Copy(variables, m.Catalog.Env)
	maps.Copy(variables, m.request.deviceVariables(m.devices))
	m.addClusterVariables(variables)
	variables[runIDVariable], variables[rayOwnerVariable] = m.id, m.id
	return overlay(m.env, variables)
}

// rayOwnerVariable marks Ray's daemons, and tells a job under them that its devices are leased already.
const rayOwnerVariable = "NPUSMOKE_RAY_OWNER"

// daemons is Ray on this node, under a supervisor of its own: no suite's clean-up reaches it, and it ends with the harness.
type daemons struct {
	root   atomic.Pointer[supervise.Identity]
	cancel func()
	ended  chan struct{}
	result supervise.Result // once it has ended
}

func (m *member) startRay() (_ *daemons, err error) {
	env := m.rayEnv()
	if m.plan.TempDir, err = ray.MakeTempDir(m.plan.Head, env); err != nil {
		return nil, err
	}
	job := supervise.Job{
		Argv: m.plan.Argv(), Dir: m.Catalog.Dir, Env: env, Mark: rayOwnerVariable + "=" + m.id, Scratch: m.plan.TempDir,
		Log: m.folder.join(rayLog), LogLimit: largestLog, Grace: rayGrace, Pins: state.Pins(m.leases.Locks(m.devices)...),
	}
	ctx, cancel := context.WithCancel(context.Background()) // a stopped suite still has Ray during its grace
	d := &daemons{cancel: cancel, ended: make(chan struct{})}
	go func() {
		defer close(d.ended)
		m.lanes.use(func(lane *supervise.Lane) {
			d.result = lane.Run(ctx, job, func(progress supervise.Progress) {
				if m.record.Add(progress.New); len(progress.New) > 0 {
					d.root.CompareAndSwap(nil, &progress.New[0])
				}
			})
		})
	}()
	return d, nil
}

func (d *daemons) over() bool {
	select {
	case <-d.ended:
		return true
	default:
		return false
	}
}

// hasRaylet matters since `ray start --block` stays when its raylet has left in good order.
func (d *daemons) hasRaylet() bool {
	root := d.root.Load()
	return root != nil && root.Runs("raylet")
}

// stopRay returns once nothing of Ray is left, or has noted what is.
func (m *member) stopRay(d *daemons) {
	d.cancel()
	<-d.ended
	if len(d.result.Survivors) > 0 {
		m.unclean = fmt.Sprintf("the host is not clean: Ray left %s that KILL did not end", listProcesses(d.result.Survivors))
	}
}

// obituary says why Ray ended by itself.
func (m *member) obituary(d *daemons) string {
	why := "its raylet has gone"
	if d.over() {
		why = cmp.Or(d.result.End.Why, d.result.End.String())
		if cause, err := m.triager.Attempt(m.folder.path, rayLog, ""); err == nil && cause.Text != "" {
			why += ": " + cause.Text
		}
	}
	return fmt.Sprintf("Ray died on node %s (%s); see %s", m.plan.Address, why, m.folder.join(rayLog))
}
