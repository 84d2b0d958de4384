package suites

import "time"

// Catalog is a validated set of suites with the settings that they share.
// Its paths are absolute and its defaults are filled in.
type Catalog struct {
	Origin  string // the file's path as the user gave it, or "preset NAME"
	Digest  string // of its keys and values
	Dir     string // the catalog's folder; for a preset, the current one
	Backend string // "auto", "ascend", "nvidia" or "cpu"
	NumNPUs int    // 0 if the catalog does not say
	IdleMB  int    // the most memory that an idle device shows; 0 leaves it to the chip's model
	Source  []string
	Repos   []string // more checkouts whose commits are recorded
	Env     map[string]string
	Cleanup Cleanup
	Rules   []Rule
	Suites  []Suite // in id order

	Diagnose      bool   // test the devices of a failed attempt
	OnDeviceFault string // runs in bash for each device that a run withdraws
	Validating    bool   // no key: `npusmoke validate` sets it, and the run then leaves out no device
}

// MaxNodes is the size of the largest cluster.
const MaxNodes = 10_000

// Cleanup is what --sweep acts on.
type Cleanup struct {
	Commands []string // run in bash
	Workers  []string // parts of process titles
}

// Rule is a user's own triage rule. It outranks the shipped ones.
type Rule struct {
	Category string // one of the triage categories, or "none" for a harmless line
	Pattern  string
	Hint     string
}

// AllDevices as a suite's Devices asks for every device of the run.
const AllDevices = -1

// Suite is a command with the rules that judge it.
type Suite struct {
	ID       int
	Name     string
	Group    string   // the name of the suite that it is a cell of; empty if it is no cell
	Keys     []string // the variables of a cell, whose values are in its name
	Title    string
	Owner    string
	Tags     []string
	Disabled string // why it is off; empty if it is on

	// Exactly one of Script, Command and Builtin is set.
	Script  string   // runs in bash
	Command []string // runs directly
	Builtin string
	With    map[string]any // the built-in suite's settings, ready for JSON
	Dir     string
	Env     map[string]string

	// Arguments are from --arg. They are the "$@" of Script, and Command has them already.
	Arguments []string

	// Setup and Teardown run before and after every attempt. Their output is no evidence.
	Setup    Command
	Teardown Command

	Devices   int
	Nodes     int  // how many nodes run its command at once; 0 if it does not say
	FromZero  bool // its devices must be 0 to N-1
	Exclusive bool // shares the run with no other suite
	Needs     Needs

	Timeout    time.Duration
	Silence    time.Duration // 0 means no limit
	Linger     time.Duration // 0 means no limit
	Grace      time.Duration
	Estimate   time.Duration // 0 if the catalog does not say
	Retries    int
	RetryOn    []string // the causes that are retried; empty means all
	RetryDelay time.Duration

	Progress string // the pattern of the lines that reset Silence; empty means any output
	Stacks   string // "auto", "inject" or "off"; empty means "auto"
	// LearnsDeadline says that the catalog sets neither timeout nor silence, so history may set a deadline.
	LearnsDeadline bool

	After []string // names of suites that must pass first, or be ready
	Ready string   // the pattern of the line that makes a service ready; empty if it is no service

	Format    string // a test runner's name, or empty
	MinPassed int    // the fewest tests that must pass under Format
	Markers   []string
	Forbid    []string
	Tolerate  []int
	Metrics   []Metric

	SkipCodes    []int  // exit codes that mean "skipped"
	KnownFailure string // why a failure is waived; empty if it is not
	Until        string // the waiver's last day, as 2006-01-02; empty means no end
}

// Command is a script for bash or an array of arguments. The zero value is no command.
type Command struct {
	Script string
	Argv   []string
	// Arguments are the "$@" of Script.
	Arguments []string
}

// Needs is what must exist before a suite is worth starting. The entries are as
// written: "~" and variables are expanded where the suite runs, in its Dir.
type Needs struct {
	Files    []string
	Programs []string
	Models   []string // patterns, of which one must match the devices' name; on other hardware the suite is skipped
}

// Metric is a number that a suite prints as "name:value" or "name=value".
type Metric struct {
	Name     string
	Min, Max *float64
	Optional bool
	// Pattern finds the value in its one group. Name is then only the metric's name.
	Pattern string
	// File is read in place of the log. It is relative to the suite's artifacts.
	File string
	// Skip is how many values of the warm-up are left out.
	Skip int
	// Aggregate is "last", "mean", "median", "min" or "max". If it is empty, the limits judge every value.
	Aggregate string
	// History compares the reported value with earlier green runs on the same kind of hardware:
	// "not-lower", "not-higher", "steady" or empty.
	History string
	// Tolerance is the smallest change that can fail History, as a share of the median.
	Tolerance float64
	// Margin is the same in the metric's own unit. The wider of the two counts.
	Margin float64
}

// DevicesOutOf is how many devices the suite asks for in a run that has this many.
func (s *Suite) DevicesOutOf(count int) int {
	if s.Devices == AllDevices {
		return count
	}
	return s.Devices
}
