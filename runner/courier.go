package runner

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/npusmoke/npusmoke/runner/internal/ray"
)

// windUp is how long a stopped job may take beyond its suite's grace, to kill and to send what it has.
const windUp = 20 * time.Second

// courier has this program carry out orders on the nodes of a cluster, as Ray jobs. It is safe for concurrent use.
type courier struct {
	client *ray.Client
	run    *run
	sent   atomic.Int64
}

func newCourier(client *ray.Client, r *run) *courier { return &courier{client: client, run: r} }

// errand is an order and the sender's side of it. The functions are optional.
type errand struct {
	order
	node  *ray.Node // nil leaves the choice to Ray
	grace time.Duration

	pending func() error
	placed  func(ray.Node)
	message func(message) error
	data    func(kind byte, payload []byte) error
}

// send returns the job's last message, which a job that was stopped may have sent too.
func (c *courier) send(ctx context.Context, e errand) (end ending, err error) {
	e.Key, e.RunID = "npusmoke:"+rand.Text(), c.run.id
	e.JobID = fmt.Sprintf("npusmoke-%s-%d", c.run.id, c.sent.Add(1))
	job, err := c.submission(ctx, e)
	if err != nil {
		return end, err
	}
	follower := ray.Follower{Key: e.Key, Pending: e.pending, Placed: e.placed, Grace: e.grace + windUp, Hurry: c.run.lanes.hurry}
	follower.Frame = func(kind byte, payload []byte) (bool, error) {
		var said message
		if kind != messageFrame && e.data != nil {
			return false, e.data(kind, payload)
		}
		if err := gob.NewDecoder(bytes.NewReader(payload)).Decode(&said); err != nil {
			return false, fmt.Errorf("the job's answer cannot be read (%w); is --node-binary of this version?", err)
		}
		if said.End != nil {
			end = *said.End
		} else if e.message != nil {
			return false, e.message(said)
		}
		return said.End != nil, nil
	}
	if err = c.client.Run(ctx, job, follower); errors.Is(err, ray.ErrMute) {
		err = fmt.Errorf("%w; install this version of npusmoke for the node's architecture, and name it with --node-binary", err)
	}
	return end, err
}

func (c *courier) submission(ctx context.Context, e errand) (job ray.Submission, err error) {
	job = ray.Submission{ID: e.JobID, Resource: e.Resource, Count: e.Reserved, Node: e.node, Env: map[string]string{
		"RAY_JOB_STOP_SIGNAL": "SIGTERM", "RAY_JOB_STOP_WAIT_TIME_S": strconv.Itoa(int((e.grace + windUp).Seconds())),
	}}
	// Ray lists the devices that it has assigned only if these are off, and hides all others unless they are on.
	keepList := strconv.Itoa(1 - min(1, e.Reserved))
	job.Env["RAY_EXPERIMENTAL_NOSET_ASCEND_RT_VISIBLE_DEVICES"], job.Env["RAY_EXPERIMENTAL_NOSET_CUDA_VISIBLE_DEVICES"] = keepList, keepList
	if job.Env[orderVariable], err = e.encode(); err != nil {
		return job, err
	}
	program := "exec " + shellescape.Quote(c.run.Cluster.NodeBinary)
	if c.run.Cluster.NodeBinary == "" {
		program = ray.Uploaded
		job.Package, err = c.client.Upload(ctx)
	}
	job.Entrypoint = program + " " + agentCommand
	return job, err
}
