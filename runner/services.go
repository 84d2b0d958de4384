package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/attempt"
	"github.com/npusmoke/npusmoke/runner/verdict"
	"github.com/npusmoke/npusmoke/suites"
)

// service is the state of a task that is a service, once it is ready.
type service struct {
	port    string
	node    string
	alive   context.Context // ends, with the reason for its users, when the service does
	suspect func()          // stops it, and has its devices diagnosed

	lastFailures []userFailure // since a user last passed
	unexplained  []userFailure // those that its devices could explain
}

// readyService is sent to the driver when a service has printed its ready line.
type readyService struct {
	task *task
	service
}

// usedServices lists the services that the task is directly after.
func (t *task) usedServices() (used []*task) {
	for _, before := range t.after {
		used = append(used, before.services...)
	}
	return used
}

// linkServices finds the services that each task is after, directly or through other suites.
func linkServices(tasks []*task) {
	if !slices.ContainsFunc(tasks, func(next *task) bool { return next.suite.IsService() }) {
		return
	}
	reached := map[*prerequisite]map[*task]bool{}
	var collect func(after []*prerequisite, found map[*task]bool)
	collect = func(after []*prerequisite, found map[*task]bool) {
		for _, before := range after {
			if reached[before] == nil {
				reached[before] = map[*task]bool{}
				for _, service := range before.services {
					reached[before][service] = true
				}
				for _, member := range before.members {
					collect(member.after, reached[before])
				}
			}
			maps.Copy(found, reached[before])
		}
	}
	for _, next := range tasks {
		found := map[*task]bool{}
		collect(next.after, found)
		next.earlierServices = slices.SortedFunc(maps.Keys(found), func(a, b *task) int { return a.suite.ID - b.suite.ID })
		for service := range found {
			service.followers++
		}
	}
}

// connectedServices lists the services whose ports the task gets, its own first.
// A service gets only its own, so that one which merely comes later does not depend on an earlier one.
func (t *task) connectedServices() []*task {
	connected := t.usedServices()
	for _, earlier := range t.earlierServices {
		if !t.suite.IsService() && !earlier.stopping && !slices.Contains(connected, earlier) {
			connected = append(connected, earlier)
		}
	}
	return connected
}

// liveServices lists the services that must be up while the task runs: its own, and theirs.
func (t *task) liveServices() []*task {
	live := t.usedServices()
	for index := 0; index < len(live); index++ {
		for _, further := range live[index].usedServices() {
			if !slices.Contains(live, further) {
				live = append(live, further)
			}
		}
	}
	return live
}

// admitBeside refuses a task that cannot have its devices while these services have theirs.
func (d *driver) admitBeside(next *task, services []*task) error {
	return fitsBeside(next, services, d.site.Takes)
}

func fitsBeside(next *task, services []*task, devicesOf func(*suites.Suite) (devices, limit int)) error {
	needed, limit := devicesOf(next.suite)
	held := 0
	var names []string
	for _, service := range services {
		if takes, _ := devicesOf(service.suite); takes > 0 && !slices.Contains(names, service.suite.Name) {
			held += takes
			names = append(names, service.suite.Name)
		}
	}
	if held == 0 || needed+held <= limit {
		return nil
	}
	return fmt.Errorf("needs %s beside the service %s, which takes %d of %d; lower `devices` for one of them, to 0 for a suite that only sends requests",
		text.Counted(needed, "device"), text.List(names), held, limit)
}

// needsSpareStopped is true of a task that needs devices which a spare service has.
func (d *driver) needsSpareStopped(next *task) bool {
	if !slices.ContainsFunc(d.running, func(busy *task) bool { return d.isSpare(busy) && busy.suite.Devices != 0 }) {
		return false
	}
	spansCluster := next.suite.Devices == suites.AllDevices || next.suite.Nodes > 0
	return spansCluster || d.admitBeside(next, next.connectedServices()) != nil
}

// isSpare is true of a service that is up only for suites which are indirectly after it.
func (d *driver) isSpare(service *task) bool {
	return service.service != nil && !slices.ContainsFunc(d.prerequisites.including(service.suite), func(before *prerequisite) bool { return before.unended > 0 })
}

// stopSpareService is called when only services run. It makes room for a waiting task, if that takes no service from its users.
func (d *driver) stopSpareService() bool {
	spare := slices.DeleteFunc(slices.Clone(d.running), func(service *task) bool { return !d.isSpare(service) })
	if len(spare) == 0 || len(d.waiting)+len(d.services) == 0 {
		return false
	}
	largest := slices.MaxFunc(spare, func(a, b *task) int { return a.item.Takes.Devices - b.item.Takes.Devices })
	d.events.Note("service %s was stopped to make room for suite %s; a suite that needs the service must name it in after",
		largest.suite.Name, slices.Concat(d.waiting, d.services)[0].suite.Name)
	largest.stopService()
	return true
}

func (t *task) stopService() {
	if t.stopping {
		return
	}
	t.stopping = true
	var wait time.Duration
	if len(t.service.lastFailures) > 0 { // it may be dying, and a signal would hide that
		wait = t.suite.Grace
	}
	if len(t.service.unexplained) > 0 {
		time.AfterFunc(wait, t.service.suspect)
	} else {
		time.AfterFunc(wait, func() { t.stop(attempt.ErrNotNeeded) })
	}
}

// startService starts at most one service, and only when no other suite can use the devices first.
func (d *driver) startService(ctx context.Context) bool {
	busy := func(other *task) bool {
		starting := other.suite.IsService() && other.service == nil
		return starting || other.suite.Exclusive && !other.suite.IsService()
	}
	live := d.runningServices()
	if len(d.services) == 0 || slices.ContainsFunc(d.running, busy) || len(live) > 0 && len(d.running) > len(live) {
		return false
	}
	// One that shares a user with a live service comes first, or that service would hold its devices for nothing.
	at := max(0, slices.IndexFunc(d.services, func(next *task) bool { return d.sharesUser(next, live) }))
	next := d.services[at]
	d.services = slices.Delete(d.services, at, at+1)
	if d.try(ctx, next, len(d.running) == 0) {
		return true
	}
	d.services = slices.Insert(d.services, 0, next)
	return false
}

func (d *driver) sharesUser(service *task, live []*task) bool {
	usesLive := func(user *task) bool {
		return !user.ended && slices.ContainsFunc(user.usedServices(), func(used *task) bool { return slices.Contains(live, used) })
	}
	return usesLive(service) ||
		slices.ContainsFunc(d.prerequisites.including(service.suite), func(before *prerequisite) bool { return slices.ContainsFunc(before.users, usesLive) })
}

func (d *driver) runningServices() []*task {
	return slices.DeleteFunc(slices.Clone(d.running), func(busy *task) bool { return !busy.suite.IsService() })
}

// onlyServicesRun is true if nothing that runs will end by itself.
func (d *driver) onlyServicesRun() bool {
	return len(d.running) > 0 && len(d.delayed) == 0 &&
		!slices.ContainsFunc(d.running, func(busy *task) bool { return busy.service == nil || busy.stopping })
}

// startBesideServices is called when only services run. It starts or refuses one task, so that the run cannot wait for ever.
func (d *driver) startBesideServices(ctx context.Context) bool {
	if d.stopSpareService() {
		return false
	}
	for index, next := range d.waiting {
		if d.admitBeside(next, d.running) == nil {
			d.waiting = slices.Delete(d.waiting, index, index+1)
			return d.try(ctx, next, true)
		}
	}
	if d.startService(ctx) {
		return true
	}
	queue := &d.services
	if len(d.services) == 0 {
		queue = &d.waiting
	}
	if len(*queue) == 0 {
		return false
	}
	next := (*queue)[0]
	*queue = (*queue)[1:]
	if err := d.admitBeside(next, d.running); err != nil {
		d.refuse(ctx, next, err)
		return true
	}
	return d.try(ctx, next, true)
}

func (d *driver) serviceReady(ctx context.Context, ready readyService) {
	ready.task.service = &ready.service
	d.events.Progress("service %s is ready", ready.task.suite.Name)
	d.admitUsers(ready.task)
	d.releaseService(ctx, ready.task)
}

// releaseService stops a service that is ready, and drops one that has not started, if no suite after it is left.
func (d *driver) releaseService(ctx context.Context, service *task) {
	switch {
	case service.ended || service.followers > 0:
	case service.service != nil:
		service.stopService()
	case !slices.Contains(d.running, service) && service.number == 0:
		d.services = slices.DeleteFunc(d.services, func(other *task) bool { return other == service })
		d.endUnstarted(ctx, service, verdict.NotNeeded, errors.New("not started: no suite after it can run"))
	}
}

// spec describes the task's next attempt, with the ports of its services.
func (t *task) spec() attempt.Spec {
	used := t.connectedServices()
	if len(used) == 0 {
		return attempt.Spec{Suite: t.suite}
	}
	connected := *t.suite
	connected.Env = map[string]string{}
	maps.Copy(connected.Env, t.suite.Env)
	cells := map[string][]string{}
	for _, other := range used {
		if group := other.suite.Group; group != "" {
			cells[group] = append(cells[group], other.service.port)
		}
	}
	for group, ports := range cells {
		if len(ports) == 1 { // the cells of a matrix can then share one command
			connected.Env[suites.PortVariableOf(group)] = ports[0]
		}
	}
	for _, other := range used {
		connected.Env[suites.PortVariableOf(other.suite.Name)] = other.service.port
	}
	return attempt.Spec{Suite: &connected, UsesServices: true, Node: used[0].service.node}
}

// begin returns the context of the task's next attempt, which ends if one of its services does.
func (t *task) begin(ctx context.Context) context.Context {
	ctx, stop := context.WithCancelCause(ctx)
	t.stop = stop
	for _, other := range t.connectedServices() {
		alive := other.service.alive
		if alive.Err() != nil {
			stop(context.Cause(alive))
		}
		unhook := context.AfterFunc(alive, func() { stop(context.Cause(alive)) })
		context.AfterFunc(ctx, func() { unhook() })
	}
	return ctx
}

// watchService returns the callback by which a service's attempt says that it is ready, and then that it has ended.
func (d *driver) watchService(next *task, placement *attempt.Placement, suspect func()) (changed func(ready bool)) {
	alive, end := context.WithCancelCause(context.Background())
	return func(ready bool) {
		if ready {
			d.ready <- readyService{next, service{port: placement.Env[suites.PortVariable], node: placement.Node, alive: alive, suspect: suspect}}
		} else {
			end(fmt.Errorf("stopped because its service %s has ended", next.suite.Name))
		}
	}
}
