package reports

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// How many lines of each kind a text report quotes. The rest are in result.json.
const (
	quotedLogLines = 15
	longListing    = 20
	shortListing   = 10
)

func (l *factList) addDiagnosis(cause *Cause, blame *Blame) {
	if cause != nil && cause.Category != "none" {
		var quote []string
		if cause.Text != "" {
			quote = []string{cause.Text}
		}
		l.add("cause", cause.placeText(), quote...)
		l.add("hint", cause.Hint)
	}
	if blame != nil {
		l.add("blame", joinSet(": ", blame.On, blame.Why))
	}
}

// placeText is "device-oom, line 212, rank 3".
func (c *Cause) placeText() string {
	parts := []string{c.Category, c.File}
	if c.Line > 0 {
		parts = append(parts, "line "+strconv.Itoa(c.Line))
	}
	if c.Rank != nil {
		parts = append(parts, "rank "+strconv.Itoa(*c.Rank))
	}
	if c.Device != nil {
		parts = append(parts, "device "+strconv.Itoa(*c.Device))
	}
	return joinSet(", ", parts...)
}

// addAttempts lists the attempts if there were several, and justifies each abort that was tolerated.
func (l *factList) addAttempts(suite *Suite) {
	several, justified := len(suite.AttemptDetails) > 1, suite.AttemptDetails
	if suite.onSeveralNodes() {
		l.addNodes(suite)
		justified = suite.AttemptDetails[suite.shown:][:1]
	} else if several {
		var lines []string
		for _, attempt := range suite.AttemptDetails {
			lines = append(lines, fmt.Sprintf("%s %s (%s)",
				attempt.ordinalText(), joinSet(": ", attempt.Outcome.phrase(), attempt.Reason), attempt.Log))
		}
		l.add("attempts", "", firstLines(lines, longListing)...)
	}
	for _, attempt := range justified {
		if attempt.Outcome != Tolerated && (suite.Outcome != Tolerated || several) {
			continue
		}
		text := "the exit was tolerated because the log had shown"
		if suite.onSeveralNodes() {
			text = "on " + attempt.Node + ", " + text
		} else if several {
			text = attempt.ordinalText() + ": " + text
		}
		var lines []string
		for _, line := range attempt.Evidence {
			lines = append(lines, fmt.Sprintf("line %d: %s", line.Number, line.Text))
		}
		if len(lines) > 0 {
			l.add("evidence", text, firstLines(lines, quotedLogLines)...)
		}
	}
}

// ordinalText is "attempt 2" or "attempt 2 on node-b".
func (a *Attempt) ordinalText() string {
	return "attempt " + strconv.Itoa(a.Number) + prefixSet(" on ", a.Node)
}

// addLastSigns says what a failed attempt was doing at its end.
func (l *factList) addLastSigns(attempt *Attempt) {
	var failed []string
	for _, test := range attempt.Cases {
		message, _, _ := strings.Cut(test.Message, "\n")
		// A built-in suite's reason is its failed check already.
		if test.Outcome.Red() && joinSet(": ", test.Name, message) != attempt.Reason {
			failed = append(failed, joinSet(": ", joinSet(".", test.Class, test.Name), message))
		}
	}
	l.add("its tests", "", firstLines(failed, shortListing)...)
	l.add("last lines", "", attempt.Tail[max(0, len(attempt.Tail)-quotedLogLines):]...)
	if len(attempt.Tree) > 0 {
		l.add("processes", "running when it was stopped", firstLines(processTree(attempt.Tree), longListing)...)
	}
	l.add("peaks", attempt.Peaks.peaksText())
}

// addLeftovers says what any of the attempts left behind or noted.
func (l *factList) addLeftovers(suite *Suite) {
	var survivors []Process
	var notes []string
	for _, attempt := range suite.AttemptDetails {
		survivors = append(survivors, attempt.Survivors...)
		for _, note := range attempt.Notes {
			if !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	l.addProcesses("strays", "outlived the suite and had to be ended", suite.Strays)
	l.addProcesses("survivors", "could not be ended and may still hold a device", survivors)
	for _, note := range firstLines(notes, shortListing) {
		l.add("note", note)
	}
}

func (l *factList) addProcesses(label, what string, processes []Process) {
	if len(processes) == 0 {
		return
	}
	lines := make([]string, len(processes))
	for index, process := range processes {
		lines[index] = process.listingText()
	}
	l.add(label, counted(len(processes), "process")+" "+what, firstLines(lines, shortListing)...)
}

func (p Process) listingText() string {
	text := strconv.Itoa(p.PID) + " " + clipBytes(p.Command, 200)
	switch p.State {
	case "D":
		text += " (state D: stuck in the kernel or a driver)"
	case "T":
		text += " (state T: stopped)"
	}
	return text
}

// processTree lists each process below its parent.
func processTree(processes []Process) []string {
	listed, children := map[int]bool{}, map[int][]Process{}
	for _, process := range processes {
		listed[process.PID], children[process.Parent] = true, append(children[process.Parent], process)
	}
	var lines []string
	var visit func(Process, int)
	visit = func(process Process, depth int) {
		lines = append(lines, strings.Repeat("  ", min(depth, shortListing))+process.listingText())
		below := children[process.PID]
		delete(children, process.PID) // a reused id must not make a loop
		for _, child := range below {
			visit(child, depth+1)
		}
	}
	for _, process := range processes {
		if !listed[process.Parent] {
			visit(process, 0)
		}
	}
	return lines
}

// peaksText names the fullest and the busiest of the devices, since a line for each would drown the rest.
func (u *Usage) peaksText() string {
	if u == nil {
		return ""
	}
	var parts []string
	if u.MemoryMB > 0 {
		parts = append(parts, memoryText(u.MemoryMB)+" host memory")
	}
	if u.CPUPercent >= 1 {
		parts = append(parts, fmt.Sprintf("%.0f%% CPU", u.CPUPercent))
	}
	if len(u.Devices) > 0 {
		fullest := slices.MaxFunc(u.Devices, func(a, b DeviceUsage) int { return a.MemoryMB - b.MemoryMB })
		busiest := slices.MaxFunc(u.Devices, func(a, b DeviceUsage) int { return a.Utilisation - b.Utilisation })
		parts = append(parts, fmt.Sprintf("%s on device %d, %d%% device load", memoryText(fullest.MemoryMB), fullest.ID, busiest.Utilisation))
	}
	return strings.Join(parts, ", ")
}
