package history

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/reports/runfolder"
	"github.com/npusmoke/npusmoke/reports/text"
)

// pastRun is a run with its place among the others.
type pastRun struct {
	*record
	host   string
	stream stream
	night  int
	// changesSince keeps what changed since other runs, which is the same for all suites.
	changesSince map[*pastRun][]reports.Change
}

// stream names the runs that follow one another: those of one branch in one folder of runs, on one host.
type stream struct {
	folder string
	host   string
	branch string
}

func (r *pastRun) summary() RunSummary {
	return RunSummary{
		Folder:   r.dir,
		Started:  r.Started,
		Complete: r.Complete,
		ExitCode: r.ExitCode,
		Commit:   r.Commit,
		Branch:   r.Branch,
		Host:     r.host,
		Night:    r.night,
	}
}

// readFolders reads the runs in each folder, and in each folder of runs directly below it, oldest first.
// If newest is above 0, it reads only that many of each. A run that is found twice counts once.
func readFolders(dirs []string, newest int) (runs []*pastRun, damaged []DamagedRun, err error) {
	var lists []runfolder.List
	for _, dir := range dirs {
		found, listErr := runfolder.Below(dir)
		if listErr != nil {
			err = errors.Join(err, fmt.Errorf("cannot read the runs: %w", listErr))
		}
		lists = append(lists, found...)
	}
	type identity struct {
		id      string
		host    string
		started int64
	}
	seen := map[identity]bool{}
	damaged = []DamagedRun{}
	for _, list := range lists {
		history := readNewest(list.Runs, cmp.Or(newest, len(list.Runs)))
		damaged = append(damaged, history.damaged...)
		for _, run := range placeRuns(history.runs, list.Dir, len(lists) > 1) {
			key := identity{cmp.Or(run.ID, run.dir), run.Hostname, run.Started.UnixNano()}
			if !seen[key] {
				seen[key] = true
				runs = append(runs, run)
			}
		}
	}
	slices.SortFunc(runs, func(a, b *pastRun) int { return compareStarts(a.record, b.record) })
	numberNights(runs)
	return runs, damaged, err
}

// readNewest reads folders until it has that many runs, since a merge and its shards are one run.
func readNewest(folders []runfolder.Folder, count int) *History {
	history := &History{}
	for len(folders) > 0 && len(history.runs) < count {
		batch := min(count-len(history.runs), len(folders))
		history.read(folders[:batch])
		folders = folders[batch:]
	}
	return history
}

// placeRuns gives the runs of one folder their hosts and streams.
func placeRuns(records []*record, dir string, severalFolders bool) []*pastRun {
	hostnames := map[string]bool{}
	runsOnBranch := map[string]int{}
	usualBranch := ""
	for _, run := range records {
		hostnames[run.Hostname] = true
		if run.Branch != "" {
			runsOnBranch[run.Branch]++
		}
		if runsOnBranch[run.Branch] > runsOnBranch[usualBranch] {
			usualBranch = run.Branch
		}
	}
	// A container has a new host name each night, which says nothing about the machine.
	inContainers := len(records) > 2 && len(hostnames) > len(records)*2/3
	runs := make([]*pastRun, len(records))
	for index, one := range records {
		run := &pastRun{record: one, host: one.Hostname, changesSince: map[*pastRun][]reports.Change{}}
		run.stream = stream{folder: dir, branch: cmp.Or(one.Branch, usualBranch)}
		if !inContainers {
			run.stream.host = one.Hostname
		} else if severalFolders {
			run.host = filepath.Base(dir)
		}
		runs[index] = run
	}
	return runs
}

// numberNights starts a new night after half a day, or when a suite runs again in a stream other than as a rerun.
// A date would not do: a night passes midnight, and some teams run more than once a day.
func numberNights(runs []*pastRun) {
	const longestNight = 12 * time.Hour
	type place struct {
		folder string
		host   string
		suite  string
	}
	night := -1
	var began time.Time
	var seen map[place]bool
	for index, run := range runs {
		var places []place
		for _, suite := range run.Suites {
			if suite.Outcome != reports.Skipped {
				places = append(places, place{run.stream.folder, run.stream.host, suite.Name})
			}
		}
		again := slices.ContainsFunc(places, func(one place) bool { return seen[one] })
		if index == 0 || run.RerunOf == "" && (again || run.Started.Sub(began) > longestNight) {
			night++
			began = run.Started
			seen = map[place]bool{}
		}
		for _, one := range places {
			seen[one] = true
		}
		run.night = night
	}
}

// pastAttempt keeps what the overview needs to count failures by test, host and device.
func pastAttempt(attempt *reports.Attempt) reports.Attempt {
	kept := reports.Attempt{
		Node:        attempt.Node,
		Devices:     attempt.Devices,
		Outcome:     attempt.Outcome,
		Cause:       attempt.Cause,
		Blame:       attempt.Blame,
		Tests:       attempt.Tests,
		FailedTests: attempt.FailedTests,
	}
	if kept.Cause != nil {
		kept.Cause.Excerpt = nil
	}
	if kept.Tests == nil && len(attempt.Cases) > 0 { // without a format, the JUnit files name the tests
		kept.Tests = &reports.TestCounts{}
		for _, test := range attempt.Cases {
			if test.Outcome.Red() {
				kept.Tests.Failed++
				kept.FailedTests = append(kept.FailedTests, text.Join(".", test.Class, test.Name))
			} else if test.Outcome.Green() {
				kept.Tests.Passed++
			}
		}
	}
	return kept
}
