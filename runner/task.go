package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/plan"
	"github.com/npusmoke/npusmoke/suites"
)

// unknownDuration is what packing assumes of a suite without an estimate or a history.
const unknownDuration = time.Minute

// task is a suite on its way through its attempts.
type task struct {
	suite    *suites.Suite
	node     string // set if the suite runs once on each node
	item     plan.Item
	retries  int                // that are left
	repeat   int                // how many attempts --repeat asks for
	repeated []*reports.Attempt // those of them that have ended, but the last

	rank int // its place in the plan

	after    []*prerequisite
	pending  int // how many of them are not met yet
	ended    bool
	last     *reports.Attempt // set once it has ended
	service  *service         // set once a service is ready
	stopping bool             // that service has been told to stop

	earlierServices []*task // those that it is after, directly or through other suites
	followers       int     // of a service: the tasks that have it among their earlierServices, and have not ended

	stop        context.CancelCauseFunc // stops the current attempt
	notBefore   time.Time               // of its retry
	number      int                     // of the current attempt
	started     time.Time               // likewise
	lastFailure *reports.Attempt
	avoid       []int // the devices on which it has failed
	suspects    suspects
	controlOf   *task // if set, the task is no suite, but tests a device for that service's diagnosis
}

// newTask sizes a suite for packing. A recorded duration, if there is one, beats the estimate.
func newTask(suite *suites.Suite, options *Options, room plan.Room, recorded time.Duration) *task {
	t := &task{suite: suite, retries: suite.Retries, item: plan.Item{
		Takes:    plan.Room{Devices: min(suite.DevicesOutOf(room.Devices), room.Devices), Jobs: 1},
		Duration: cmp.Or(recorded, suite.Estimate, unknownDuration),
	}}
	if suite.Exclusive {
		t.item.Takes.Jobs = room.Jobs
	}
	if suite.IsService() {
		t.item.Takes.Jobs = 0
		t.item.Duration = cmp.Or(suite.Estimate, unknownDuration) // until it is ready; its recorded time includes its users'
	}
	if options.Retries != nil {
		t.retries = *options.Retries
	}
	t.repeatFor(options.Repeat)
	return t
}

// planTasks plans in stages: first the tasks that are after no other, then those that are after these, and so on.
// The driver keeps the order, but does not wait for a stage's end.
func planTasks(tasks []*task, room plan.Room) (whole plan.Plan) {
	for _, stage := range stagesOf(tasks) {
		items := make([]plan.Item, len(stage))
		for index, position := range stage {
			items[index] = tasks[position].item
		}
		packed := plan.Pack(items, room)
		for _, start := range packed.Starts {
			whole.Starts = append(whole.Starts, plan.Start{Item: stage[start.Item], At: whole.End + start.At})
		}
		whole.End += packed.End
	}
	return whole
}

// stagesOf returns the positions of the tasks in each stage.
func stagesOf(tasks []*task) (stages [][]int) {
	members := map[string][]*task{}
	for _, next := range tasks {
		for _, name := range next.suite.Names() {
			members[name] = append(members[name], next)
		}
	}
	stageAfter := map[string]int{}
	var stageOf func(next *task) int
	stageOf = func(next *task) (stage int) {
		for _, name := range next.suite.After {
			if stageAfter[name] == 0 {
				for _, member := range members[name] {
					stageAfter[name] = max(stageAfter[name], stageOf(member)+1)
				}
			}
			stage = max(stage, stageAfter[name])
		}
		return stage
	}
	for position, next := range tasks {
		stage := stageOf(next)
		for len(stages) <= stage {
			stages = append(stages, nil)
		}
		stages[stage] = append(stages[stage], position)
	}
	return stages
}
