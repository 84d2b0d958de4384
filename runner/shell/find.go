package shell

import (
	"strconv"
	"strings"
)

// find returns the step that a record tells of, or nil. Bash gives only the line,
// the number of parts, and its own spelling of the last part.
func (s *script) find(given record) *step {
	if _, rest, marked := strings.Cut(given.command, leavePrefix); marked && given.kind == "leave" {
		digits, _, _ := strings.Cut(rest, "-")
		if number, err := strconv.Atoi(digits); err == nil && number < len(s.steps) {
			return &s.steps[number]
		}
	}
	printed := withoutInsertions(given.command)
	var best *step
	bestScore := 0
	for index := range s.steps {
		candidate := &s.steps[index]
		if len(candidate.parts) != len(given.codes) {
			continue
		}
		written := s.textOf(candidate.parts[len(candidate.parts)-1])
		score := commonPrefix(written, printed)
		if len(given.codes) == 1 && (score == 0 || isOtherCommand(written, printed)) {
			continue
		}
		if line := uint(given.line); candidate.stmt.Pos().Line() <= line && line <= candidate.stmt.End().Line() {
			score++
		}
		if score > bestScore {
			best = candidate
			bestScore = score
		}
	}
	return best
}

// withoutInsertions is bash's spelling of a command, up to the first code that the user did not write.
func withoutInsertions(printed string) string {
	if opening := strings.IndexAny(printed, "(`"); opening > 0 && strings.Contains(printed[opening:], "__npusmoke_") {
		return printed[:opening+1]
	}
	if before, rest, marked := strings.Cut(printed, " ${"+leavePrefix); marked {
		_, after, _ := strings.Cut(rest, "}")
		return before + after
	}
	return printed
}

// isOtherCommand is true if two commands differ before anything that bash spells in its own way. The printed one may come from an eval.
func isOtherCommand(written, printed string) bool {
	const longestCompared = 500 // a record has only the start of a long command
	start := func(command string) string {
		command = strings.Join(strings.Fields(strings.ReplaceAll(command, "\\\n", "")), "")
		command = command[:min(len(command), longestCompared)]
		if end := strings.IndexAny(command, "<>&|([`$'\\"); end >= 0 {
			command = strings.TrimRight(command[:end], "0123456789") // of a redirection
		}
		return command
	}
	written = start(written)
	printed = start(printed)
	return !strings.HasPrefix(written, printed) && !strings.HasPrefix(printed, written)
}

// commonPrefix is twice the number of bytes that two commands start with, white space aside. It is 0 if their first words differ.
func commonPrefix(written, printed string) int {
	a := strings.Fields(strings.ReplaceAll(written, "\\\n", " "))
	b := strings.Fields(printed)
	first := strings.Join(a, "")
	second := strings.Join(b, "")
	length := 0
	for length < min(len(first), len(second)) && first[length] == second[length] {
		length++
	}
	if length == 0 || length < min(len(a[0]), len(b[0])) {
		return 0
	}
	return 2 * length
}
