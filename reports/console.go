package reports

import "os"

// ConsoleOptions says what a console shows.
type ConsoleOptions struct {
	Quiet bool   // leave out the suites' own output
	Dir   string // the run folder, whose logs are followed
}

// Console shows a run to people as it happens.
type Console struct {
	out    *os.File
	result Result
}

// NewConsole starts a console on out.
func NewConsole(out *os.File, _ ConsoleOptions) *Console {
	return &Console{out: out}
}

// Show takes the next event.
func (c *Console) Show(event Event) { c.result.Apply(event) }

// Close prints the summary.
func (c *Console) Close() { _ = renderSummary(c.out, &c.result) }
