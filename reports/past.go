package reports

import "time"

// Past is what earlier runs say about this one. It is kept in the journal, so
// that the reports can be rebuilt without those runs.
type Past struct {
	Diff   *Diff   `json:"diff,omitempty"` // against the last green run; only in a red run
	Trends []Trend `json:"trends,omitempty"`
}

// Diff is what changed between two runs.
type Diff struct {
	Old     string   `json:"old"` // the run folders
	New     string   `json:"new"`
	Changes []Change `json:"changes"`
	Omitted int      `json:"omitted,omitempty"` // how many more there are; only in a [Past]
}

// Change is one value that differs.
type Change struct {
	Kind  string `json:"kind"`            // "outcome", "metric", "commit", "version" or "hardware"
	Suite string `json:"suite,omitempty"` // its name
	Name  string `json:"name,omitempty"`  // of the metric or package
	Old   string `json:"old"`
	New   string `json:"new"`
}

// Trend is one metric over the recent runs, oldest first.
type Trend struct {
	Suite  string  `json:"suite"`
	Metric string  `json:"metric"`
	Points []Point `json:"points"`
}

// Point is a metric's value in one run.
type Point struct {
	Time  time.Time `json:"time"`
	Value Number    `json:"value"`
}
