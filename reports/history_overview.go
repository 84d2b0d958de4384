package reports

import (
	"maps"
	"slices"
	"strings"
	"time"
)

// stripLength is how many of a suite's outcomes an overview lists.
const stripLength = 20

// Overview is what the runs of a [History] add up to.
type Overview struct {
	Folder  string         `json:"folder"`
	Runs    []RunSummary   `json:"runs"`   // oldest first
	Suites  []SuiteHistory `json:"suites"` // by name; without those that every run skipped
	Damaged []Damaged      `json:"damaged"`
}

// RunSummary is one past run.
type RunSummary struct {
	Folder   string    `json:"folder"`
	Started  time.Time `json:"started"`
	Complete bool      `json:"complete"`
	ExitCode int       `json:"exit_code"`
	Commit   string    `json:"commit,omitempty"`
}

// SuiteHistory is one suite over all the runs. The rates are shares, from 0 to 1,
// of Runs, which leaves out the runs that skipped or canceled it.
type SuiteHistory struct {
	Name          string          `json:"name"`
	Runs          int             `json:"runs"`
	Outcomes      map[Outcome]int `json:"outcomes"`
	Recent        []Outcome       `json:"recent"` // oldest first
	PassRate      float64         `json:"pass_rate"`
	FlakeRate     float64         `json:"flake_rate"`
	ToleratedRate float64         `json:"tolerated_rate"`
	MedianSeconds float64         `json:"median_seconds"` // of one attempt, over the recent green runs; 0 if none
	LastSeconds   float64         `json:"last_seconds"`
	RedSince      *RunSummary     `json:"red_since,omitempty"` // the first red run since its last green one
	RedRuns       int             `json:"red_runs,omitempty"`  // how many there have been since
	Trends        []Trend         `json:"trends,omitempty"`
}

// Overview sums up the runs.
func (h *History) Overview() *Overview {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.readRecent()
	overview := &Overview{Folder: h.dir, Runs: []RunSummary{}, Suites: []SuiteHistory{}, Damaged: append([]Damaged{}, h.damaged...)}
	slices.SortFunc(overview.Damaged, func(a, b Damaged) int { return strings.Compare(a.Folder, b.Folder) })
	for _, run := range h.runs {
		overview.Runs = append(overview.Runs, *run.summary())
	}
	byName := appearances(h.runs)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		overview.Suites = append(overview.Suites, suiteHistoryOf(byName[name]))
	}
	return overview
}

func (r *record) summary() *RunSummary {
	return &RunSummary{Folder: r.dir, Started: r.Started, Complete: r.Complete, ExitCode: r.ExitCode, Commit: r.Commit}
}

func suiteHistoryOf(seen []appearance) SuiteHistory {
	suite := SuiteHistory{Name: seen[0].Name, Outcomes: map[Outcome]int{}}
	var greens []*suiteRecord
	measured := 0
	for index, one := range seen {
		suite.Outcomes[one.Outcome]++
		if index >= len(seen)-stripLength {
			suite.Recent = append(suite.Recent, one.Outcome)
		}
		if !one.judged() {
			continue
		}
		suite.Runs, suite.LastSeconds = suite.Runs+1, one.Seconds
		if len(one.Metrics) > 0 {
			measured = index
		}
		if one.Outcome.Green() {
			greens, suite.RedSince, suite.RedRuns = append(greens, one.suiteRecord), nil, 0
		} else if suite.RedRuns++; suite.RedSince == nil {
			suite.RedSince = one.run.summary()
		}
	}
	runs := float64(max(suite.Runs, 1))
	suite.PassRate = float64(len(greens)) / runs
	suite.FlakeRate = float64(suite.Outcomes[Flaky]) / runs
	suite.ToleratedRate = float64(suite.Outcomes[Tolerated]) / runs
	suite.MedianSeconds, suite.Trends = medianSeconds(greens), trendsOf(seen[:measured+1])
	return suite
}
