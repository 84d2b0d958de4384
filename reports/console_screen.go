package reports

import (
	"bytes"
	"os"
	"strings"

	"github.com/fatih/color"
	"github.com/mattn/go-runewidth"
)

// screen collects whole lines, and on a terminal keeps a status line below them.
type screen struct {
	out      consoleOutput
	terminal bool
	colour   bool
	github   *githubLog // nil outside GitHub Actions
	pending  []byte
	status   string // what is wanted
	drawn    string // what is there
}

func newScreen(file *os.File) *screen {
	s := &screen{out: consoleOutput{file: file}}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		s.github = newGitHubLog()
	}
	s.terminal = s.out.isTerminal() && os.Getenv("TERM") != "dumb"
	s.colour = s.terminal && os.Getenv("NO_COLOR") == ""
	if s.github != nil {
		s.terminal = false // a status line would come between a command and the start of its line
	}
	return s
}

func (s *screen) paint(text string, attributes ...color.Attribute) string {
	if !s.colour || text == "" {
		return text
	}
	brush := color.New(attributes...)
	brush.EnableColor() // its own guess is about standard output
	return brush.Sprint(text)
}

func (s *screen) faint(text string) string { return s.paint(text, color.Faint) }

// say prints text that is already printable, and ends its line.
func (s *screen) say(text string) {
	s.pending = append(append(s.github.disarm(s.pending), strings.TrimSuffix(text, "\n")...), '\n')
}

// quote prints a raw line of a log, of whose escape sequences only colours survive.
func (s *screen) quote(prefix string, line []byte) {
	s.pending = appendPrintable(append(s.github.disarm(s.pending), prefix...), line, s.colour)
	if s.colour && bytes.IndexByte(line, escapeByte) >= 0 {
		s.pending = append(s.pending, "\x1b[0m"...)
	}
	s.pending = append(s.pending, '\n')
}

// setStatus cuts the text short of the last column, where a terminal would wrap.
func (s *screen) setStatus(text string) {
	s.status = runewidth.Truncate(strings.ReplaceAll(text, "\t", " "), max(s.out.columns()-2, 1), clipMark)
}

// flush writes what is pending. Spaces erase the status line, so that NO_COLOR means no escape sequence at all.
func (s *screen) flush() {
	if len(s.pending) == 0 && s.status == s.drawn {
		return
	}
	if s.drawn != "" {
		width := min(runewidth.StringWidth(s.drawn), s.out.columns()-1)
		s.pending = append([]byte("\r"+strings.Repeat(" ", width)+"\r"), s.pending...)
	}
	s.out.write(append(s.pending, s.paint(s.status, color.FgCyan)...))
	s.pending, s.drawn = s.pending[:0], s.status
}
