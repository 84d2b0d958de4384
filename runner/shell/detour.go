package shell

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// detour follows an abort's exit code through the command's own logic, to find the work that it kept from running.
// A condition counts only if it depends on that code, since a command may leave out steps for other reasons.
type detour struct {
	*script
	tolerate []int
	trace    []traced

	variables map[string]taint
	forced    map[span]*choice // the branches that were taken because of the abort
	top       *simple          // the last command outside any function

	aborted  Step   // the step whose code is being followed
	passedOn []Step // the steps whose code was kept after an ||, where no ERR trap fires
	checked  Step   // the step whose code led to an exit
	notRun   string
}

// taint says how a variable depends on the abort.
type taint int

const (
	noTaint   taint = iota
	flagTaint       // it was set in a branch that the abort chose
	codeTaint       // it holds the exit code
)

// traced is a command that started after an abort.
type traced struct {
	*simple      // nil if it is not in the source
	code    int  // the abort's, if that was still in $? or PIPESTATUS
	last    bool // the traps recorded nothing after it
}

type comparisonPatterns struct{ otherCode, isZero, isNotZero *regexp.Regexp }

var comparisons = sync.OnceValue(func() comparisonPatterns {
	return comparisonPatterns{
		// One exit code other than 0, the codes of signals, or a code in a variable. Each may treat an abort as it treats success.
		otherCode: regexp.MustCompile(`(?:[^<>]=|-eq|-ne) *["']?[1-9]|\b1[23]\d\b|\$\S+[ "]* (?:[!=]?=|=~|-eq|-ne) [*" ]*\$`),
		isZero:    regexp.MustCompile(`(?:[^!<>]=|-eq) *["']?0\b`),
		isNotZero: regexp.MustCompile(`(?:!=|>|-ne|-gt) *["']?0\b`),
	}
})

// traceOf finds the command of each record of a started step.
func (s *script) traceOf(records []record, tolerate []int) (trace []traced) {
	type search struct {
		command string
		line    int
		after   uint
	}
	found := map[search]*simple{} // a loop repeats its records
	after := uint(0)
	for _, next := range records {
		if next.kind == "cut" {
			trace = append(trace, traced{last: true})
		}
		if next.kind != "started" {
			continue
		}
		key := search{next.command, next.line, after}
		if _, known := found[key]; !known {
			found[key] = s.findSimple(next, after)
		}
		added := traced{simple: found[key]}
		if code := next.codes[failedPart(next.codes, tolerate)]; slices.Contains(tolerate, code) {
			added.code = code
		}
		if added.simple != nil {
			after = added.end
		}
		trace = append(trace, added)
	}
	return trace
}

// findSimple returns the command that a record tells of, or nil. Of equal ones, it takes the first after that offset.
func (s *script) findSimple(given record, after uint) (best *simple) {
	printed := withoutInsertions(given.command)
	bestScore := 0
	for _, candidate := range s.simples {
		score := 4 * commonPrefix(candidate.text, printed)
		if score == 0 {
			continue
		}
		if len(strings.Fields(candidate.text)) == len(strings.Fields(printed)) {
			score += 4
		}
		if line := uint(given.line); candidate.node.Pos().Line() <= line && line <= candidate.node.End().Line() {
			score += 2
		}
		if candidate.start >= after {
			score++
		}
		if score > bestScore {
			best = candidate
			bestScore = score
		}
	}
	return best
}

func (s *script) follow(trace []traced, tolerate []int) *detour {
	d := &detour{script: s, tolerate: tolerate, trace: trace, variables: map[string]taint{}, forced: map[span]*choice{}}
	for index, next := range trace {
		if next.simple != nil && d.notRun == "" {
			d.visit(index)
		}
	}
	return d
}

func (d *detour) visit(index int) {
	current := d.trace[index]
	if !slices.ContainsFunc(current.path, isFunction) {
		d.top = current.simple
	}
	reads := d.reads(current)
	if current.code != 0 && index > 0 && d.trace[index-1].simple != nil && d.trace[index-1].isWork() {
		if _, isCall := d.functions[d.trace[index-1].name()]; !isCall { // a function starts with its caller's $?
			d.aborted = Step{Text: d.trace[index-1].text, Code: current.code}
		}
	}
	for _, next := range d.choices {
		switch {
		case current.code != 0 && next.onFailure == current.node:
			d.aborted = d.stepFor(next.program, current.code)
			if reads == codeTaint {
				d.passedOn = append(d.passedOn, d.aborted)
			}
			d.decide(next, d.trace[index:], "")
		case !next.condition.holds(current.simple):
		case current.isCheck() && reads == flagTaint:
			d.decide(next, d.trace[index+1:], "")
		case current.isCheck() && reads == codeTaint && !d.allowsForAbort(next):
			d.decide(next, d.trace[index+1:], d.sourceOf(span{next.condition.start, current.end}))
		case current.start == d.firstIn(next.condition): // a loop has come back to it
			for _, branch := range next.branches {
				delete(d.forced, branch)
			}
		}
	}
	if forcedBy := d.forced[d.branchOf(current.simple)]; forcedBy != nil {
		reads = max(reads, flagTaint)
		d.leaveOut(d.jumpedOver(current.simple, forcedBy), nil)
	}
	if current.name() == "exit" && (reads != noTaint || d.top != nil && d.forced[d.branchOf(d.top)] != nil) {
		d.checked = d.aborted
	}
	for _, name := range assigned(current.node) {
		if d.variables[name] == codeTaint && current.text == name+"=0" { // the command has excused the abort
			reads = noTaint
		}
		d.variables[name] = reads
	}
}

func (d *detour) firstIn(part span) uint {
	return d.simples[slices.IndexFunc(d.simples, part.holds)].start
}

// allowsForAbort is true of a condition that names exit codes, as [ $code = 0 -o $code = 134 ] does.
func (d *detour) allowsForAbort(made *choice) bool {
	return comparisons().otherCode.MatchString(d.sourceOf(made.condition)) || slices.ContainsFunc(made.patterns, func(patterns string) bool {
		return slices.ContainsFunc(d.tolerate, func(code int) bool { return strings.Contains(patterns, strconv.Itoa(code)) })
	})
}

// decide looks at a choice that the abort has decided, and at the commands that followed its condition.
// If a check of the exit code decided it, codeCheck is the condition up to the end of that check.
func (d *detour) decide(made *choice, rest []traced, codeCheck string) {
	rest = rest[skipWhile(rest, func(next traced) bool { return made.condition.holds(next.simple) }):]
	rest = rest[:skipWhile(rest, func(next traced) bool { return !made.condition.holds(next.simple) })]
	if len(rest) > 0 && rest[0].last {
		return
	}
	ran := func(branch span) bool {
		return slices.ContainsFunc(rest, func(next traced) bool { return branch.holds(next.simple) })
	}
	for index, branch := range made.branches {
		delete(d.forced, branch)
		switch {
		case endsAsAfterSuccess(codeCheck, ran(made.branches[0]) == made.onSuccess):
		case ran(branch):
			d.forced[branch] = made
		case d.isInForced(branch): // it would not have run without the abort either
		case made.patterns == nil || slices.Contains(strings.FieldsFunc(made.patterns[index], isNoDigit), "0"):
			d.leaveOut(branch, rest)
		}
	}
}

// endsAsAfterSuccess is true if the exit code 0 gives the condition the same result, as when [ $code != 0 ] && [ -d logs ] is false.
func endsAsAfterSuccess(codeCheck string, result bool) bool {
	isZero := comparisons().isZero.MatchString(codeCheck)
	isNotZero := comparisons().isNotZero.MatchString(codeCheck)
	return isZero != isNotZero && result == isZero && !strings.Contains(codeCheck, "! ")
}

func (d *detour) isInForced(part span) bool {
	for branch := range d.forced {
		if branch.start <= part.start && part.end <= branch.end {
			return true
		}
	}
	return false
}

func isNoDigit(letter rune) bool { return letter < '0' || letter > '9' }

func skipWhile(trace []traced, holds func(traced) bool) (count int) {
	for count < len(trace) && holds(trace[count]) {
		count++
	}
	return count
}

// leaveOut notes the first work in a part of the source that did not run. Another branch may have run the same.
func (d *detour) leaveOut(part span, instead []traced) {
	for _, work := range d.workIn(part) {
		if !slices.ContainsFunc(instead, func(next traced) bool { return next.simple != nil && next.text == work.text }) {
			d.notRun = cmp.Or(d.notRun, work.text)
		}
	}
}

// jumpedOver is what a break, continue, return or exit leaves out. In a loop that may be the whole loop.
func (d *detour) jumpedOver(jump *simple, after *choice) span {
	name := jump.name()
	if !slices.Contains([]string{"break", "continue", "return", "exit"}, name) {
		return span{}
	}
	start := after.end
	for path := jump.path; len(path) > 0; path = path[:len(path)-1] {
		node := path[len(path)-1]
		whole := spanOf(node)
		_, isSubshell := node.(*syntax.Subshell)
		switch {
		case isLoop(node) && name == "continue":
			return span{start, whole.end}
		case isLoop(node) && name == "break":
			return whole
		case isLoop(node):
			start = whole.start
		case isFunction(node) && name == "exit" && d.top != nil:
			start = d.top.end
			path = d.top.path
		case isFunction(node), isSubshell, isSubstitution(node), isPipe(node):
			return span{start, whole.end}
		}
	}
	return span{start, uint(len(d.source))}
}

// reads returns the strongest taint of the variables that a command reads.
func (d *detour) reads(command traced) (strongest taint) {
	syntax.Walk(command.node, func(node syntax.Node) bool {
		names := arithmeticNames(node)
		if parameter, is := node.(*syntax.ParamExp); is && parameter.Param != nil {
			names = append(names, parameter.Param.Value)
		}
		for _, name := range names {
			if command.code != 0 && (name == "?" || name == "PIPESTATUS") {
				strongest = codeTaint
			}
			strongest = max(strongest, d.variables[name])
		}
		return true
	})
	return strongest
}

// assigned returns the variables that a command sets.
func assigned(command syntax.Node) (names []string) {
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			if node.Name != nil && !node.Naked {
				names = append(names, node.Name.Value)
			}
		case *syntax.UnaryArithm:
			if word, is := node.X.(*syntax.Word); is && (node.Op == syntax.Inc || node.Op == syntax.Dec) {
				names = append(names, word.Lit())
			}
		case *syntax.BinaryArithm:
			if word, is := node.X.(*syntax.Word); is && slices.Contains([]syntax.BinAritOperator{syntax.Assgn, syntax.AddAssgn, syntax.OrAssgn}, node.Op) {
				names = append(names, word.Lit())
			}
		}
		return true
	})
	return names
}

// arithmeticNames returns the words of an arithmetic expression, in which a variable needs no $.
func arithmeticNames(node syntax.Node) (names []string) {
	switch node.(type) {
	case *syntax.ArithmCmd, *syntax.ArithmExp, *syntax.LetClause:
		syntax.Walk(node, func(inner syntax.Node) bool {
			if word, is := inner.(*syntax.Lit); is {
				names = append(names, word.Value)
			}
			return true
		})
	}
	return names
}
