package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/internal/lease"
	"github.com/npusmoke/npusmoke/runner/internal/ray"
	"github.com/npusmoke/npusmoke/suites"
)

// firstContact is how long a dashboard may refuse connections at the start. Later it gets --wait.
const firstContact = 3 * time.Second

// firstAnswer is how long it may take them, or drop them, and say nothing.
var firstAnswer = 15 * time.Second

// remote is an existing cluster. It is safe for concurrent use.
type remote struct {
	*run
	courier  *courier
	roster   ray.Roster // at the start
	backend  string     // "auto" only if the nodes declare no device
	resource string
	largest  int // the most devices that a node declares

	mutex sync.Mutex
	seats []*jobSeat
	hosts []reports.Host
}

// connect looks at the cluster, and starts nothing. The caller closes the client.
func (r *run) connect(ctx context.Context) (*remote, error) {
	client, err := ray.NewClient(r.Cluster.URL, os.Environ())
	if err != nil {
		return nil, err
	}
	c := &remote{run: r, courier: newCourier(client, r), backend: cmp.Or(r.request.backend, "auto")}
	client.Patience = firstContact
	ctx, cancel := context.WithTimeoutCause(ctx, firstAnswer,
		fmt.Errorf("cannot reach Ray at %s: no answer within %s; check the URL, and that the cluster is up", r.Cluster.URL, firstAnswer))
	defer cancel()
	if c.roster, err = client.Nodes(ctx, 0); err == nil && len(c.roster.Alive) == 0 {
		err = errors.New("the cluster has no live node")
	}
	if err != nil {
		client.Close()
		return nil, err
	}
	client.Patience = max(r.Wait, firstContact)

	c.resource = resourceOf(c.backend)
	if c.backend != "ascend" && c.most("NPU") == 0 && c.most("GPU") > 0 {
		c.resource = "GPU"
	}
	if c.largest = c.most(c.resource); c.backend == "auto" && c.largest > 0 {
		c.backend = map[string]string{"NPU": "ascend", "GPU": "nvidia"}[c.resource]
	}
	return c, nil
}

func (c *remote) most(resource string) (most int) {
	for _, node := range c.roster.Alive {
		most = max(most, node.Count(resource))
	}
	return most
}

// submit runs the suites as jobs.
func (r *run) submit(ctx context.Context) {
	c, err := r.connect(ctx)
	if err == nil {
		defer c.courier.client.Close()
		err = cmp.Or(c.undeclared(), c.courier.client.StartGuard())
	}
	if err == nil && r.Cluster.EachNode {
		c.driveEachNode(ctx)
	} else {
		r.drive(ctx, &jobSite{remote: c}, err)
	}
}

// undeclared keeps a cluster that has lost its devices from passing without them.
func (c *remote) undeclared() error {
	if c.largest > 0 || c.backend == "cpu" || c.backend == "auto" && c.request.count == 0 {
		return nil
	}
	return fmt.Errorf("no node of the cluster declares any %s; start Ray there with them, or rehearse with --backend cpu", c.resource)
}

// report records what a job found on its node, if that is news.
func (c *remote) report(found reports.Host) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	at := slices.IndexFunc(c.hosts, func(known reports.Host) bool { return known.Node == found.Node })
	if at < 0 {
		c.hosts = append(c.hosts, found)
	} else {
		known := c.hosts[at]
		found.Chosen = slices.Compact(slices.Sorted(slices.Values(append(found.Chosen, known.Chosen...))))
		for _, passed := range known.PassedOver {
			if !slices.ContainsFunc(found.PassedOver, func(now reports.PassedOver) bool { return now.ID == passed.ID }) {
				found.PassedOver = append(found.PassedOver, passed)
			}
		}
		if len(found.Chosen) == len(known.Chosen) && len(found.PassedOver) == len(known.PassedOver) && len(found.Devices) <= len(known.Devices) {
			return
		}
		c.hosts[at] = found
	}
	c.events.emit(reports.Event{HostChecked: &found})
}

// jobSite is the site whose seats are Ray jobs: anywhere on the cluster, or on one node.
type jobSite struct {
	*remote
	node *ray.Node
}

func (*jobSite) open(context.Context) error { return nil }

func (*jobSite) close() {}

func (s *jobSite) nodes() []ray.Node {
	if s.node != nil {
		return []ray.Node{*s.node}
	}
	return s.roster.Alive
}

// hardware prefers a node with devices to a head without.
func (s *jobSite) hardware() reports.Host {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	like := reports.Host{Backend: s.backend}
	for _, known := range s.hosts {
		if (s.node == nil || known.Node == s.node.Name) && len(known.Devices) >= len(like.Devices) {
			like = known
		}
	}
	return like
}

func (s *jobSite) capacity() (total int) {
	for _, node := range s.nodes() {
		total += node.Count(s.resource)
	}
	return total
}

// perNode is the most devices that one job can have.
func (s *jobSite) perNode() int {
	if s.node != nil {
		return s.node.Count(s.resource)
	}
	return s.largest
}

// usesDevices is false of a suite that leaves them to its actors. A built-in suite has none, and one on each node tests that node.
func (s *jobSite) usesDevices(suite *suites.Suite) bool {
	return suite.Devices > 0 || suite.Devices == suites.AllDevices && (suite.Builtin != "" || s.node != nil)
}

// reserves is how many devices the suite's job takes from Ray.
func (s *jobSite) reserves(suite *suites.Suite) int {
	if suite.Devices == suites.AllDevices && s.usesDevices(suite) && s.largest > 0 {
		return cmp.Or(s.request.count, s.perNode())
	}
	return max(0, suite.Devices)
}

func (s *jobSite) admit(suite *suites.Suite) error {
	switch needed := s.reserves(suite); {
	case needed <= s.perNode():
		return nil
	case s.largest == 0:
		return fmt.Errorf(`needs %s, and no node declares any; start Ray with --resources '{"NPU": N}'`, lease.Count(needed))
	case s.node != nil:
		return fmt.Errorf("needs %s, and the node declares %d %s", lease.Count(needed), s.perNode(), s.resource)
	default:
		return fmt.Errorf("needs %s on one node, and the largest declares %d %s; lower its devices, or leave them out for a suite whose actors span nodes",
			lease.Count(needed), s.largest, s.resource)
	}
}

// reserve holds back a job that would only wait for this run's other jobs.
func (s *jobSite) reserve(ctx context.Context, next *task, alone bool) (seat, error) {
	if s.node != nil {
		roster, err := s.courier.client.Nodes(ctx, time.Second)
		if _, alive := roster.Find(s.node.ID); !alive {
			return nil, cmp.Or(err, ray.Lost(*s.node))
		}
	}
	place := &jobSeat{site: s, suite: next.suite, reserved: s.reserves(next.suite)}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	taken := place.reserved
	for _, busy := range s.seats {
		if busy.site == s {
			taken += busy.reserved
		}
	}
	if !alone && (taken > s.capacity() || s.crowded(place.reserved)) {
		return nil, nil
	}
	s.seats = append(s.seats, place)
	return place, nil
}

// crowded reports whether this run's own jobs leave no node with that many devices. The mutex is held.
func (s *jobSite) crowded(needed int) bool {
	taken := map[string]int{}
	for _, busy := range s.seats {
		taken[busy.node.ID] += busy.reserved
	}
	return !slices.ContainsFunc(s.nodes(), func(node ray.Node) bool { return node.Count(s.resource)-taken[node.ID] >= needed })
}
