package reports

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
)

// consoleView keeps the console's own fold of the events, and words each as it comes.
type consoleView struct {
	screen   *screen
	quiet    bool
	patience consolePatience
	hurried  func() bool

	result   Result
	began    time.Time
	selected int
	settled  int
	live     []*liveAttempt
	said     map[string]bool   // what is worth saying only once
	devices  map[string]string // what was last said of each node's devices
	chunk    []byte
}

type liveAttempt struct {
	key   attemptKey
	name  string
	began time.Time
	log   *logFollower // nil on a quiet console
}

func newConsoleView(screen *screen, quiet bool, patience consolePatience, hurried func() bool) *consoleView {
	return &consoleView{
		screen: screen, quiet: quiet, patience: patience, hurried: hurried,
		said: map[string]bool{}, devices: map[string]string{}, chunk: make([]byte, followChunk),
	}
}

func (v *consoleView) show(event queuedEvent) {
	v.result.apply(event.Event)
	if v.hurried() {
		if (len(v.live) > 0 || event.AttemptStarted != nil) && v.once("hurried") {
			v.screen.say(v.screen.faint(clipMark + " the console fell behind and skipped to the summary"))
		}
		return
	}
	switch {
	case event.RunStarted != nil:
		v.began = event.arrived
		v.showRun(event.RunStarted)
	case event.HostChecked != nil:
		v.showHost(event.HostChecked)
	case event.Noted != nil:
		v.showNote(*event.Noted)
	case event.AttemptStarted != nil:
		v.startAttempt(event)
	case event.AttemptEnded != nil:
		v.endAttempt(event.AttemptEnded, event.arrived)
	case event.SuiteEnded != nil:
		v.showSuiteEnd(event.SuiteEnded)
	}
	if len(v.screen.pending) > followChunk {
		v.screen.flush()
	}
}

func (v *consoleView) once(what string) bool {
	first := !v.said[what]
	v.said[what] = true
	return first
}

func (v *consoleView) startAttempt(event queuedEvent) {
	attempt, suite := event.AttemptStarted, v.result.suite(event.AttemptStarted.Suite)
	if suite == nil {
		return
	}
	word, detail := "START", ""
	if len(attempt.Devices) > 0 {
		detail = devicesPhrase(attempt.Devices)
	}
	for _, earlier := range slices.Backward(suite.AttemptDetails) {
		if earlier.Number < attempt.Number && (earlier.Node == attempt.Node || !v.result.EachNode) {
			if !v.result.EachNode { // there the numbers run across the nodes
				detail = joinSet(", ", detail, fmt.Sprintf("attempt %d", attempt.Number))
			}
			word, detail = "RETRY", joinSet(", ", detail, prefixSet("after ", earlier.Reason))
			break
		}
	}
	v.sayOfSuite(v.screen.paint(word, color.FgCyan, color.Bold), suite, joinSet(", ", prefixSet("on ", attempt.Node), detail))

	name := clipBytes(Printable(suite.Name), 24) + prefixSet("@", Printable(attempt.Node))
	live := &liveAttempt{key: attempt.key(), name: name, began: event.arrived}
	if event.log != nil {
		lines := lineCutter{screen: v.screen, patience: v.patience}
		if v.result.Jobs > 1 || attempt.Node != "" {
			hues := []color.Attribute{color.FgBlue, color.FgMagenta, color.FgCyan, color.FgYellow, color.FgHiBlue, color.FgHiMagenta}
			lines.prefix = v.screen.paint(name+" |", hues[uint(suite.ID+attempt.Number)%uint(len(hues))]) + " "
		}
		live.log = &logFollower{place: event.log, caughtUp: event.arrived, lines: lines, hurried: v.hurried}
	}
	if v.live = append(v.live, live); len(v.live) == 1 && !v.quiet {
		v.screen.command("group", "", v.groupTitle(suite))
	}
}

// groupTitle names a folded part of GitHub's log. Groups cannot overlap, so suites that do share one.
func (v *consoleView) groupTitle(suite *Suite) string {
	if v.result.Jobs > 1 {
		return "Output of the suites running side by side"
	}
	return "Output of " + suite.subject()
}

func (v *consoleView) endAttempt(attempt *Attempt, ended time.Time) {
	index := slices.IndexFunc(v.live, func(live *liveAttempt) bool { return live.key == attempt.key() })
	if index < 0 {
		return
	}
	v.dropLive(index, ended)
	if v.result.EachNode && len(v.live) > 0 && attempt.Outcome.Red() {
		// The suite's own line waits for its other nodes.
		v.sayOfSuite(v.outcomeWord(attempt.Outcome), v.result.suite(attempt.Suite), "on "+attempt.Node+", "+attempt.Reason)
	}
}

func (v *consoleView) dropLive(index int, ended time.Time) {
	if log := v.live[index].log; log != nil {
		log.finish(v.chunk, ended)
	}
	if v.live = slices.Delete(v.live, index, index+1); len(v.live) == 0 && !v.quiet {
		v.screen.command("endgroup", "", "")
	}
}

func (v *consoleView) showSuiteEnd(end *SuiteEnd) {
	suite := v.result.suite(end.ID)
	v.settled++
	// The summary counts the others that never started for the same reason.
	if suite == nil || suite.Attempts == 0 && !v.once(string(end.Outcome)+end.Reason) {
		return
	}
	detail := suite.outcomeDetail()
	if suite.Attempts > 0 {
		detail = joinSet(", ", elapsedText(suite.Seconds), detail)
	}
	v.sayOfSuite(v.outcomeWord(suite.Outcome), suite, detail)
	for _, line := range []string{prefixSet("peaks: ", suite.Peaks.peaksText()), prefixSet("metrics: ", suite.metricsText())} {
		if line != "" {
			v.screen.say("      " + v.screen.faint(line))
		}
	}
}

func (v *consoleView) sayOfSuite(word string, suite *Suite, detail string) {
	v.screen.say(word + " " + suite.subject() + prefixSet("  ", v.screen.faint(Printable(detail))))
}

// outcomeWord is five columns wide, like START.
func (v *consoleView) outcomeWord(outcome Outcome) string {
	return v.screen.paint(outcome.word(), outcome.hue(), color.Bold) + " "
}

func (o Outcome) hue() color.Attribute {
	switch {
	case o == Passed:
		return color.FgGreen
	case o.Green():
		return color.FgYellow
	case o.Red():
		return color.FgRed
	default:
		return color.Faint
	}
}

// refresh prints what the live logs have gained, and brings the status line up to date.
func (v *consoleView) refresh() {
	for _, live := range v.live {
		if live.log == nil {
			continue
		}
		live.log.pump(v.chunk, followPerPoll/int64(len(v.live)))
		if !v.screen.terminal {
			live.log.lines.showWaiting(time.Now())
		}
	}
	if v.screen.terminal && !v.began.IsZero() {
		v.screen.setStatus(v.statusLine())
	}
}

// statusLine is "1m12s, 1 of 4 done | flowgrpo 41s: Training Progress: 50%".
func (v *consoleView) statusLine() string {
	clock := func(since time.Time) string { return time.Since(since).Truncate(time.Second).String() }
	parts := []string{fmt.Sprintf("%s, %d of %d done", clock(v.began), v.settled, v.selected)}
	for _, live := range v.live {
		part := live.name + " " + clock(live.began)
		if live.log != nil {
			unfinished := strings.TrimSpace(Printable(string(live.log.lines.newest())))
			if len(v.live) > 1 {
				unfinished = clipBytes(unfinished, 24)
			}
			part += prefixSet(": ", unfinished)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " | ")
}

// finish ends the console, with the summary if a run ever started.
func (v *consoleView) finish() {
	v.screen.status = ""
	for len(v.live) > 0 {
		v.dropLive(0, time.Now())
	}
	if v.result.indexByID != nil {
		v.showSummary()
	}
	v.screen.pending = v.screen.github.arm(v.screen.pending) // for the commands that follow in the same step
	v.screen.flush()
}
