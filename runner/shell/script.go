package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// script is a string command, parsed. If it cannot be parsed it has no
// steps: bash then still runs it, and the traps quote the failed step.
type script struct {
	source     string
	single     bool // it is one simple command
	steps      []step
	ands       []and
	simples    []*simple
	choices    []*choice
	functions  map[string]span // the body of each that it defines
	replay     string          // code that gives PIPESTATUS its value back, if the source reads it
	insertions []insertion
}

// step is a pipeline, which may have only one part.
type step struct {
	stmt  *syntax.Stmt
	parts []*syntax.Stmt
	next  *syntax.Stmt // what could run after it; nil if nothing

	condition *syntax.Stmt // for a step that ends the shell: the list or the "if" around it; may be nil
}

// and is an && between two steps, or a "while" or an "if" without "else", which mean the same.
type and struct{ left, right *syntax.Stmt }

// insertion is code that is added to the source. It never holds a line break.
// It must also work without traps.bash, since a function may be exported to another shell.
type insertion struct {
	offset uint
	code   string
}

// leavePrefix starts the name of an unset variable. In a step that may end the shell, it gives the step's number.
const leavePrefix = "__npusmoke_leave_"

func parse(source string) *script {
	s := &script{source: source, functions: map[string]span{}}
	file, err := syntax.NewParser().Parse(strings.NewReader(source), "")
	if err != nil {
		return s
	}
	s.replay = pipeStatusReplay(file, source)
	var path []syntax.Node
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			path = path[:len(path)-1]
			return true
		}
		path = append(path, node)
		s.visit(path)
		s.outline(path)
		return true
	})
	s.markRounds(file)
	if len(file.Stmts) == 1 {
		_, simple := file.Stmts[0].Cmd.(*syntax.CallExpr)
		s.single = simple && programOf(file.Stmts[0]) != "eval"
	}
	return s
}

// visit looks at the last node of a path from the root.
func (s *script) visit(path []syntax.Node) {
	switch node := path[len(path)-1].(type) {
	case *syntax.FuncDecl:
		s.functions[node.Name.Value] = spanOf(node.Body)
	case *syntax.BinaryCmd:
		if node.Op == syntax.AndStmt {
			s.addAnd(node.OpPos, and{lastOfList(node.X), node.Y}, slices.ContainsFunc(path, isLoop))
		}
	case *syntax.IfClause:
		if node.Else == nil && len(node.Cond) == 1 && len(node.Then) > 0 && startsProgram(node.Cond[0]) {
			s.addAnd(endOnLine(node.Cond[0]), and{node.Cond[0], node.Then[0]}, true)
		}
	case *syntax.WhileClause:
		if !node.Until && len(node.Cond) == 1 && len(node.Do) > 0 && startsProgram(node.Cond[0]) {
			s.addAnd(endOnLine(node.Cond[0]), and{node.Cond[0], node.Do[0]}, true)
		}
	case *syntax.Stmt:
		if !isPipe(path[len(path)-2]) {
			s.addStep(node, path)
		}
	}
}

// addAnd turns "a && b" into "a || report && b", which has the same meaning.
func (s *script) addAnd(at syntax.Pos, list and, onlyAborts bool) {
	flag := 0
	if onlyAborts {
		flag = 1
	}
	report := fmt.Sprintf("%s %d %d", callOf("__npusmoke_and"), len(s.ands), flag)
	if s.replay != "" {
		report = fmt.Sprintf(`__npusmoke_ends=($? "${PIPESTATUS[@]}"); (exit "$__npusmoke_ends"); %s; %s`, report, s.replay)
	}
	s.insert(at, "|| { "+report+"; } 2>/dev/null ")
	s.ands = append(s.ands, list)
}

// callOf calls a function of traps.bash. In a shell without that function, it only keeps $?.
func callOf(function string) string { return `eval "${` + function + `-(exit $?) #}"` }

// pipeStatusReplay returns code that ends as the left side of an && did. Only a pipeline can set PIPESTATUS,
// so it has one for each length in the file. After "!" that pipeline succeeds, and the exit code is restored alone.
func pipeStatusReplay(file *syntax.File, source string) string {
	if !strings.Contains(source, "PIPESTATUS") {
		return ""
	}
	longest := 1
	syntax.Walk(file, func(node syntax.Node) bool {
		if stmt, isStmt := node.(*syntax.Stmt); isStmt {
			longest = max(longest, len(partsOf(stmt)))
		}
		return true
	})
	code := "case $((${#__npusmoke_ends[@]} - 1)) in "
	var parts []string
	for len(parts) < longest {
		parts = append(parts, fmt.Sprintf(`(exit "${__npusmoke_ends[%d]}")`, len(parts)+1))
		code += fmt.Sprintf("(%d) %s;; ", len(parts), strings.Join(parts, " | "))
	}
	return code + `esac && (exit "$__npusmoke_ends")`
}

func (s *script) addStep(stmt *syntax.Stmt, path []syntax.Node) {
	if _, isSubshell := stmt.Cmd.(*syntax.Subshell); !isSubshell && !isSimple(stmt) && !isPipe(stmt.Cmd) {
		return
	}
	added := step{stmt: stmt, parts: partsOf(stmt), next: nextAfter(path)}
	if mayEndShell(stmt) {
		added.condition = conditionOf(path)
		s.insert(stmt.Cmd.(*syntax.CallExpr).Args[0].End(), fmt.Sprintf(" ${%s%d-}", leavePrefix, len(s.steps)))
	}
	if setsInheritedTrap(stmt) {
		s.insert(startOf(stmt), "{ ")
		s.insert(endOnLine(stmt), `; { __npusmoke_adopt_traps ${FUNCNAME[0]-} || :; } 2>/dev/null; }`)
	}
	if !stmt.Background {
		s.wrapWriters(added.parts, slices.ContainsFunc(path, isSubstitution))
	}
	s.steps = append(s.steps, added)
}

// wrapWriters lets a part whose reader may stop early end well by SIGPIPE.
// The part gets a subshell, since the signal also ends a shell that writes with echo.
// The redirections change nothing, not even $?. One marks the subshell as ours, and one sets a variable for the ERR trap.
func (s *script) wrapWriters(parts []*syntax.Stmt, inSubstitution bool) {
	for index, part := range parts[:len(parts)-1] {
		switch {
		case !slices.ContainsFunc(parts[index+1:], func(reader *syntax.Stmt) bool { return programOf(reader) != "tee" }):
		case programOf(part) == "jobs", programOf(part) == "trap": // a subshell would have none to list
		case inSubstitution && hasHereDocument(part): // bash 5.2 cannot parse a command after it on the same line
		default:
			s.insert(startOf(part), "{ ( ")
			s.insert(endOnLine(part), " ) >&$((__npusmoke_part = 1)); { exit $((__npusmoke_code = $? == 141 ? 0 : $?)); } 2>/dev/null; } >&$((__npusmoke_writer = 1))")
		}
	}
}

func (s *script) insert(at syntax.Pos, code string) {
	s.insertions = append(s.insertions, insertion{at.Offset(), code})
}

// instrumented is the source with its insertions.
func (s *script) instrumented() string {
	slices.SortStableFunc(s.insertions, func(a, b insertion) int { return cmp.Compare(a.offset, b.offset) })
	var code strings.Builder
	copied := uint(0)
	for _, next := range s.insertions {
		code.WriteString(s.source[copied:next.offset])
		code.WriteString(next.code)
		copied = next.offset
	}
	return code.String() + s.source[copied:]
}

// textOf is a statement as the user wrote it, without its here-document.
func (s *script) textOf(stmt *syntax.Stmt) string {
	return s.source[startOf(stmt).Offset():endOnLine(stmt).Offset()]
}
