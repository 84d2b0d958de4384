package shell

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Round is one round of a loop.
type Round struct {
	First, Last int    // its lines in the log; two rounds share a line that had no end
	Aborted     string // a step that aborted in it
}

// markRounds makes each loop that does work record the start of its rounds, and its end.
// It is called last, and its insertions come before others at the same place.
func (s *script) markRounds(file *syntax.File) {
	// A filter may pass a round's output on during a later round. The insertions would change PIPESTATUS.
	if strings.Contains(s.source, ">(") || s.replay != "" {
		return
	}
	var marks []insertion
	number := 0
	syntax.Walk(file, func(node syntax.Node) bool {
		stmt, isStmt := node.(*syntax.Stmt)
		if !isStmt {
			return !isPipe(node) && !isSubstitution(node)
		}
		if do, body := loopBody(stmt); body != nil && len(s.workIn(spanOfAll(body))) > 0 {
			marks = append(marks,
				insertion{startOf(stmt).Offset(), "{ "},
				insertion{do.Offset() + uint(len("do")), loopReport("round", number)},
				insertion{endOnLine(stmt).Offset(), ";" + loopReport("done", number) + " }"},
			)
			number++
		}
		return true
	})
	s.insertions = append(marks, s.insertions...)
}

// loopReport is code that writes a record of this kind for a loop. It keeps $?, and after a success also $_.
func loopReport(kind string, loop int) string {
	return fmt.Sprintf(` { %s %s %d '"$_"' && : "${__npusmoke_argument-}"; } 2>/dev/null;`, callOf("__npusmoke_loop"), kind, loop)
}

// loopBody returns the place of a loop's "do", and the steps after it. Any other statement has none.
func loopBody(stmt *syntax.Stmt) (do syntax.Pos, body []*syntax.Stmt) {
	switch loop := stmt.Cmd.(type) {
	case *syntax.WhileClause:
		return loop.DoPos, loop.Do
	case *syntax.ForClause:
		if !loop.Braces {
			return loop.DoPos, loop.Do
		}
	}
	return do, nil
}

// loopsIn returns the rounds of each loop in which a step aborted. A loop that starts again is a new one.
func (s *script) loopsIn(records []record, tolerate []int) (loops [][]Round) {
	running := map[int]int{} // by a loop's number in the source, its index in loops
	for _, next := range records {
		switch {
		case next.kind == "ended":
			// A job that is waited for may have printed in any round.
			if ended := s.stepOf(next, tolerate); slices.Contains(tolerate, ended.Code) && !strings.HasPrefix(ended.Text, "wait ") {
				for _, loop := range running {
					loops[loop][len(loops[loop])-1].Aborted = ended.Text
				}
			}
		case (next.kind == "round" || next.kind == "done") && len(next.codes) == 2:
			loop, isRunning := running[next.line]
			if isRunning {
				loops[loop][len(loops[loop])-1].Last = next.codes[0]
			} else {
				loop = len(loops)
				loops = append(loops, nil)
			}
			delete(running, next.line)
			if next.kind == "round" {
				running[next.line] = loop
				loops[loop] = append(loops[loop], Round{First: next.codes[1]})
			}
		}
	}
	for _, loop := range running { // a "return" or a "break 2" has left it, so its last round has no known end
		loops[loop] = loops[loop][:len(loops[loop])-1]
	}
	return slices.DeleteFunc(loops, func(rounds []Round) bool {
		return !slices.ContainsFunc(rounds, func(round Round) bool { return round.Aborted != "" })
	})
}
