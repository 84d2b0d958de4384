package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/attempt"
	"github.com/npusmoke/npusmoke/runner/verdict"
	"github.com/npusmoke/npusmoke/suites"
)

// prerequisite is what one name in `after` stands for: a suite, or all cells of one.
type prerequisite struct {
	members  []*task
	services []*task // those of the members that are services
	pending  int     // members that have neither passed nor become ready
	users    []*task // the tasks that are after it
	unended  int     // users that have not ended
}

// prerequisites has each prerequisite by its name in `after`.
type prerequisites map[string]*prerequisite

// link ties the tasks to their prerequisites.
func link(tasks []*task) prerequisites {
	all := prerequisites{}
	for _, user := range tasks {
		for _, name := range user.suite.After {
			if all[name] == nil {
				all[name] = &prerequisite{}
			}
			before := all[name]
			before.users = append(before.users, user)
			before.unended++
			user.after = append(user.after, before)
			user.pending++
		}
	}
	for _, member := range tasks {
		for _, before := range all.including(member.suite) {
			before.members = append(before.members, member)
			before.pending++
			if member.suite.IsService() {
				before.services = append(before.services, member)
			}
		}
	}
	linkServices(tasks)
	return all
}

// orphans returns the tasks that are after a suite which is not in the run, with that suite's name.
func (d *driver) orphans(tasks []*task) map[*task]string {
	selected := map[int]bool{}
	for _, member := range tasks {
		selected[member.suite.ID] = true
	}
	orphans := map[*task]string{}
	for index := range d.Catalog.Suites {
		if suite := &d.Catalog.Suites[index]; !selected[suite.ID] {
			for _, before := range d.prerequisites.including(suite) {
				for _, user := range before.users {
					orphans[user] = suite.Name
				}
			}
		}
	}
	return orphans
}

func (p prerequisites) including(suite *suites.Suite) (found []*prerequisite) {
	for _, name := range suite.Names() {
		if before := p[name]; before != nil {
			found = append(found, before)
		}
	}
	return found
}

// admitUsers is called once a task has passed or become ready.
func (d *driver) admitUsers(member *task) {
	for _, before := range d.prerequisites.including(member.suite) {
		before.pending--
		if before.pending > 0 {
			continue
		}
		for _, user := range before.users {
			user.pending--
			if user.pending == 0 && !user.ended {
				d.enqueue(user)
			}
		}
	}
}

// passOn lets the tasks around an ended one go on: its users start or are canceled, and its services may stop.
func (d *driver) passOn(ctx context.Context, ended *task, outcome reports.Outcome) {
	switch {
	case !outcome.Green():
		why := fmt.Errorf("it is after suite %s, whose outcome is %s", ended.suite.Name, outcome.Phrase())
		for _, before := range d.prerequisites.including(ended.suite) {
			for _, user := range before.users {
				d.cancel(ctx, user, cmp.Or(sameModelSkip(user, ended, outcome), why))
			}
		}
	case !ended.suite.IsService():
		d.admitUsers(ended)
	}
	for _, before := range ended.after {
		before.unended--
	}
	for _, service := range ended.earlierServices {
		service.followers--
		d.releaseService(ctx, service)
	}
}

// sameModelSkip passes on the finding that the hardware is of another model. In a cluster, only a job can make it.
func sameModelSkip(user, ended *task, outcome reports.Outcome) error {
	models := ended.suite.Needs.Models
	if outcome != reports.Skipped || len(ended.suite.SkipCodes) > 0 || len(models) == 0 || !slices.Equal(models, user.suite.Needs.Models) {
		return nil
	}
	return attempt.Refusal{Why: fmt.Sprintf("needs the model %s, as suite %s does", strings.Join(models, " or "), ended.suite.Name), OtherHardware: true}
}

// cancel ends a task that is not running. One that is running is stopped through its context.
// A suite that is for other hardware is skipped instead.
func (d *driver) cancel(ctx context.Context, next *task, why error) {
	if next.ended || slices.Contains(d.running, next) {
		return
	}
	isNext := func(other *task) bool { return other == next }
	if next.pending == 0 {
		d.waiting = slices.DeleteFunc(d.waiting, isNext)
		d.delayed = slices.DeleteFunc(d.delayed, isNext)
		d.services = slices.DeleteFunc(d.services, isNext)
	}
	if cause := context.Cause(ctx); cause != nil && !errors.Is(cause, attempt.ErrFailFast) {
		why = cause
	} else if refusal, _ := errors.AsType[attempt.Refusal](d.site.Admit(next.suite)); refusal.OtherHardware {
		why = refusal
	}
	d.endUnstarted(ctx, next, verdict.Interrupted, fmt.Errorf("not started: %w", why))
}

// enqueue adds a task that may start. The users of services go first, so that a service holds its devices briefly, and then retries.
func (d *driver) enqueue(next *task) {
	if next.suite.IsService() {
		d.services = append(d.services, next)
		return
	}
	urgency := func(t *task) int {
		switch {
		case len(t.earlierServices) > 0:
			return 0
		case t.number > 0:
			return 1
		default:
			return 2
		}
	}
	at, _ := slices.BinarySearchFunc(d.waiting, next, func(a, b *task) int { return cmp.Or(urgency(a)-urgency(b), a.rank-b.rank) })
	d.waiting = slices.Insert(d.waiting, at, next)
}
