package reports

import (
	"crypto/rand"
	"strings"
)

// githubAnnotations is how many of each level GitHub shows for one step.
const githubAnnotations = 10

// githubLog keeps GitHub's runner from reading commands in ordinary text. The
// runner obeys "::name::" at the start of a line and "##[name]" anywhere in one,
// so commands are switched off for all text, and on again only for the console's
// own, by a token that no suite can know. A nil githubLog adds nothing.
type githubLog struct {
	token    string
	disarmed bool
}

func newGitHubLog() *githubLog {
	return &githubLog{token: rand.Text()}
}

func (g *githubLog) disarm(out []byte) []byte {
	if g == nil || g.disarmed {
		return out
	}
	g.disarmed = true
	return append(out, "::stop-commands::"+g.token+"\n"...)
}

func (g *githubLog) arm(out []byte) []byte {
	if g == nil || !g.disarmed {
		return out
	}
	g.disarmed = false
	return append(out, "::"+g.token+"::\n"...)
}

// command prints a workflow command under GitHub Actions, and nothing elsewhere.
func (s *screen) command(name, title, message string) {
	if s.github == nil {
		return
	}
	data := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	title = strings.NewReplacer(":", "%3A", ",", "%2C").Replace(data.Replace(title))
	s.pending = append(s.github.arm(s.pending), "::"+name+prefixSet(" title=", title)+"::"+data.Replace(message)+"\n"...)
}

// annotate puts each failure, and each pass that was not clean, on the workflow run's page.
func (s *screen) annotate(r *Result, findings []suiteFinding) {
	used := map[string]int{}
	add := func(level, title, message string) {
		if used[level]++; used[level] <= githubAnnotations {
			s.command(level, title, message)
		}
	}
	if r.ExitCode != ExitPassed && (r.Reason != "" || r.tally().failed == 0) {
		add("error", "npusmoke", r.Verdict())
	}
	for _, finding := range findings {
		title := finding.outcome.phrase() + ": " + finding.subject
		if finding.outcome.Red() {
			add("error", title, finding.annotation())
		} else if finding.unclean() {
			add("warning", title, finding.annotation())
		}
	}
}

// annotation is the finding without its long listings.
func (f suiteFinding) annotation() string {
	var lines []string
	for _, fact := range f.facts {
		if len(fact.lines) == 1 {
			fact.text = joinSet(": ", fact.text, fact.lines[0])
		}
		if fact.text != "" && fact.label != "last lines" {
			lines = append(lines, fact.label+": "+fact.text)
		}
	}
	return strings.Join(lines, "\n")
}

// unclean is false for a plain pass that only has notes.
func (f suiteFinding) unclean() bool {
	for _, fact := range f.facts {
		if fact.label != "note" && fact.label != "log" {
			return true
		}
	}
	return false
}
