package shell

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"al.essio.dev/pkg/shellescape"
	"mvdan.cc/sh/v3/syntax"
)

const maxRecordBytes = 16 << 20

// Launcher is the Code of a step that ended with exit 1 only because ranks of its launcher aborted.
const Launcher = -1

// Steps is what the shell showed of a command that has ended.
type Steps struct {
	// Traced says that the command has several steps. Otherwise only Script can be set.
	Traced bool
	// EndedByAbort says that the command's exit code is that of a step that aborted.
	EndedByAbort bool
	// Failed is the step that ended a command of several steps with its exit code.
	Failed Step
	// Aborted is the first step that ended with a tolerated code, in a command of several steps.
	Aborted Step
	// NotRun is a step that an abort kept from running.
	NotRun string
	// Script is a step that aborted and that is a script, whose own later steps cannot be seen.
	Script string
	// Unobserved says that the command ended with a tolerated code, and the traps did not see where.
	Unobserved bool
	// AbortLine is the line that the log had reached at the first abort, or 0.
	AbortLine int
	// Echoes is what the shell itself printed after that.
	Echoes []Echo
	// Checked is a step whose abort the command's own logic turned into another exit code.
	Checked Step
	// Loops has the rounds of each loop in which a step aborted.
	Loops [][]Round
}

// Step is one step of a string command. Its Text is empty if there is none.
type Step struct {
	Text   string
	Code   int
	Next   string // a step that follows it
	InPipe bool   // it writes into a pipe
	InTrap bool   // it is a part of the EXIT trap, whose text it has
	Script bool   // it starts other programs, one after another
	Reader string // for a Python program, a later part of its pipe that may stop reading early

	outer     bool   // it is a function or a group, which mostly passes on the code of a step inside it
	condition string // for an exit: the list or the "if" that led to it
}

// record is one event that the traps wrote.
type record struct {
	kind    string
	codes   []int // of each part of the pipeline; for "round" and "done", the log's last line and its next
	line    int   // the number of an && or a loop; for "abort", the log's line
	command string
}

// Steps reads what the traps recorded. The command ended with this code, and by a signal if signalled is set.
func (c *Command) Steps(code int, signalled bool) Steps {
	if c.script == nil {
		if code != 0 && !signalled && runsScript(c.text) {
			return Steps{Script: c.text}
		}
		return Steps{}
	}

	steps := Steps{Traced: true}
	var allowed Step // the last abort that "set +e" or "||" let pass; it counts only if its code is passed on
	var left Step    // the exit or return that has just ended a shell or a function
	tolerate := append([]int{Launcher}, c.tolerate...)
	records, failedWith := withExitTrap(c.readRecords(), code, tolerate)
	steps.EndedByAbort = slices.Contains(tolerate, code)
	trace := c.script.traceOf(records, tolerate)
	seen := slices.DeleteFunc(slices.Clone(records), func(next record) bool {
		return slices.Contains([]string{"abort", "started", "cut", "sourced", "function", "round", "done"}, next.kind)
	})
	for _, next := range seen {
		found := c.script.stepOf(next, tolerate)
		if code == 1 {
			steps.EndedByAbort = slices.Contains(c.tolerate, 1) || found.Code == Launcher
		}
		switch tolerated := slices.Contains(tolerate, found.Code); {
		case next.kind == "leave":
			left = found
			continue
		case next.kind == "allowed":
			allowed = found.or(allowed)
		case tolerated && next.kind == "and":
			steps.addAbort(found)
			steps.addNotRun(found.Next)
		case tolerated && left.Text != "":
			steps.addAbort(allowed.or(found))
			steps.addNotRun(left.Next)
		case tolerated:
			steps.addAbort(found)
		case found.Code == failedWith:
			steps.Failed = found.or(steps.Failed)
		}
		left = Step{}
	}
	followed := c.script.follow(trace, tolerate)
	if steps.EndedByAbort {
		for _, aborted := range followed.passedOn {
			steps.addAbort(aborted)
		}
		steps.addAbort(allowed)
		steps.addNotRun(left.Next)
		steps.Unobserved = len(seen) == 0
	} else if left.Text != "" && code != 0 {
		steps.Failed = Step{Text: left.condition}
		steps.Checked = followed.checked
	}
	if left.Script && !signalled && code != 0 { // exec
		steps.Script = left.Text
	}
	if followed.notRun != "" {
		steps.addAbort(followed.aborted.or(allowed))
		steps.addNotRun(followed.notRun)
	}
	if steps.EndedByAbort || steps.Aborted.Text != "" {
		steps.Echoes = c.script.echoesIn(trace, functionsIn(records))
		steps.Loops = c.script.loopsIn(records, tolerate)
		steps.addWhatFollowed(records)
	}
	return steps
}

// functionsIn returns the functions that were called after an abort, which may come from a sourced file.
func functionsIn(records []record) map[string]bool {
	functions := map[string]bool{}
	for _, next := range records {
		if next.kind == "function" {
			functions[next.command] = true
		}
	}
	return functions
}

func (s *Steps) addWhatFollowed(records []record) {
	for _, next := range slices.Backward(records) {
		switch next.kind {
		case "abort":
			s.AbortLine = next.line
		case "sourced":
			s.Script = next.command
		}
	}
}

// withExitTrap gives the steps of the user's EXIT trap that trap's text, since bash names the step before it in their place.
// If the command had already failed, it leaves them out and returns the code of that failure.
func withExitTrap(records []record, code int, tolerate []int) (kept []record, failedWith int) {
	at := slices.IndexFunc(records, func(next record) bool { return next.kind == "trap" })
	if at < 0 {
		return records, code
	}
	trap := records[at]
	if before := trap.codes[0]; before != 0 && !slices.Contains(tolerate, before) {
		return records[:at], before
	}
	kept = slices.Clone(records[:at])
	for _, next := range records[at+1:] {
		if next.kind == "ended" {
			kept = append(kept, record{kind: "in trap", codes: next.codes, command: "trap " + shellescape.Quote(trap.command) + " EXIT"})
		}
	}
	return kept, code
}

// or prefers the step to an earlier one, unless it has no text or has only passed on the earlier one's code.
func (s Step) or(earlier Step) Step {
	if s.Text == "" || s.outer && earlier.Text != "" {
		return earlier
	}
	return s
}

func (s *Steps) addAbort(aborted Step) {
	if aborted.outer && s.Aborted.Text != "" {
		return
	}
	if s.Aborted.Text == "" {
		s.Aborted = aborted
	}
	if s.Script == "" && aborted.Script {
		s.Script = aborted.Text
	}
}

func (s *Steps) addNotRun(step string) {
	if s.NotRun == "" {
		s.NotRun = step
	}
}

func (c *Command) readRecords() []record {
	file, err := os.Open(c.records.Path())
	if err != nil {
		return nil
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxRecordBytes)) // a file in memory has no read errors
	var records []record
	for fields := range slices.Chunk(strings.Split(string(content), "\x00"), 4) {
		if len(fields) < 4 {
			break
		}
		next := record{kind: fields[0], command: fields[3]}
		next.line, _ = strconv.Atoi(fields[2])
		for _, word := range strings.Fields(fields[1]) {
			code, _ := strconv.Atoi(word)
			if word == "launcher" {
				code = Launcher
			}
			next.codes = append(next.codes, code)
		}
		if len(next.codes) > 0 {
			records = append(records, next)
		}
	}
	return records
}

// stepOf finds the step of a record.
func (s *script) stepOf(given record, tolerate []int) Step {
	part := failedPart(given.codes, tolerate)
	found := Step{Code: given.codes[part], InPipe: part < len(given.codes)-1}
	var stmt, next *syntax.Stmt
	switch known := s.find(given); {
	case given.kind == "and" && given.line < len(s.ands):
		stmt = s.ands[given.line].left
		next = s.ands[given.line].right
	case given.kind == "in trap":
		return Step{Text: given.command, Code: found.Code, InTrap: true}
	case known != nil:
		stmt = withoutSubshell(known.parts[min(part, len(known.parts)-1)])
		next = known.next
		found.outer = s.isOuter(stmt)
		found.Reader = s.earlyReader(known.parts[min(part, len(known.parts)-1):])
		if known.condition != nil {
			found.condition = s.textOf(known.condition)
		}
		if known.condition != nil && next != nil && !slices.Contains(tolerate, found.Code) && s.workIn(span{next.Pos().Offset(), uint(len(s.source))}) == nil {
			next = nil // it passes on a code that was kept, and leaves out only messages
		}
	case !strings.Contains(given.command, "__npusmoke_") && !strings.HasPrefix(given.command, ". /proc/"):
		found.Text = given.command // the text of an eval, or of a script that was not parsed
		found.outer = strings.HasPrefix(given.command, "(")
	}
	if stmt != nil {
		found.Text = s.textOf(stmt)
	}
	if next != nil {
		found.Next = s.textOf(next)
	}
	isFunction := stmt != nil && found.outer && isSimple(stmt)
	found.Script = found.Text != "" && !isFunction && runsScript(found.Text)
	return found
}

// stepFor describes a condition that ended with this code.
func (s *script) stepFor(stmt *syntax.Stmt, code int) Step {
	first := withoutSubshell(partsOf(stmt)[0])
	found := Step{Text: s.textOf(first), Code: code, outer: s.isOuter(first)}
	found.Script = !s.callsFunction(first) && runsScript(found.Text)
	return found
}

func (s *script) isOuter(stmt *syntax.Stmt) bool {
	return !isSimple(stmt) || s.callsFunction(stmt)
}

var stopsReading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^head\b|^grep\b.* (?:-[a-zA-Z]*[qlm]|--quiet|--max-count)`)
})

// earlyReader returns the part of a pipeline that may close the pipe of a Python program in its first part.
// Python ignores SIGPIPE and raises an exception, whose exit code is that of any other.
func (s *script) earlyReader(parts []*syntax.Stmt) string {
	if runsScript(s.textOf(parts[0])) {
		return ""
	}
	for _, reader := range parts[1:] {
		if stopsReading().MatchString(s.textOf(reader)) {
			return s.textOf(reader)
		}
	}
	return ""
}

// failedPart prefers the last part of a pipeline that really failed to one that aborted.
func failedPart(codes, tolerate []int) int {
	part := 0
	for index, code := range codes {
		failedBefore := codes[part] != 0 && !slices.Contains(tolerate, codes[part])
		if code != 0 && (!slices.Contains(tolerate, code) || !failedBefore) {
			part = index
		}
	}
	return part
}
