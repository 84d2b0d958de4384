package supervise

import (
	"cmp"
	"fmt"
	"os"

	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/runner/verdict"
)

// LauncherQuestions lets a string command go on after a launcher whose ranks only aborted.
// torchrun exits 1 for any failed rank, and only the output tells how each rank ended.
//
// The shell writes one letter and reads one line. "?" asks whether the output ends with such a
// report. "." asks the same, and says that a new step starts, which the reports so far do not excuse.
// Each answer also gives the log's next line and its last line with output, and "n" asks for nothing else.
type LauncherQuestions struct {
	Questions string // the path of a pipe; empty if nothing will ask
	Answers   string
	Tolerate  []int
}

// answerLauncherQuestions returns its own end, which returns how the first excused ranks ended.
func (e *execution) answerLauncherQuestions() func() string {
	pipes := e.job.Launcher
	questions, err := os.Open(pipes.Questions)
	if err != nil {
		return func() string { return "" }
	}
	excused := make(chan string, 1)
	go func() {
		first := ""
		defer func() { excused <- first }()
		stepBegan := 0
		for letter := make([]byte, 1); ; {
			if _, err := questions.Read(letter); err != nil {
				return
			}
			answer := "no"
			var line, lastLine int
			e.output.inspect(func(scanner *evidence.Scanner) {
				found := scanner.Evidence()
				line = scanner.Line()
				lastLine = e.output.lastLine
				if ranks := verdict.ToleratedRanks(pipes.Tolerate, found); ranks != "" && found.Launcher.Line >= stepBegan {
					answer = "yes"
					first = cmp.Or(first, ranks)
				}
			})
			if letter[0] == '.' {
				stepBegan = line
			}
			_ = os.WriteFile(pipes.Answers, fmt.Appendln(nil, answer, line, lastLine), 0) // the shell waits only for a while
		}
	}()
	return func() string {
		_ = questions.Close()
		return <-excused
	}
}
