package reports

import (
	"maps"
	"slices"
)

// longTable is the number of suites above which the uneventful ones are folded away.
const longTable = 30

// putStrays shows what suites left running, which the next suite would have met.
func (p *page) putStrays() {
	suites := p.suitesWhere(func(s *Suite) bool { return len(s.Strays) > 0 || len(unkillable(s)) > 0 })
	if len(suites) == 0 {
		return
	}
	p.heading("strays", "Stray processes")
	p.put(`<div class="card">`)
	left := putEach(p, suites, 30, func(suite *Suite) {
		if survivors := unkillable(suite); len(survivors) > 0 {
			p.put(`<p><span class="badge bad">still running</span> <b>$</b> left processes that would not die:</p>`, suite.subject())
			p.putProcesses(survivors)
		}
		if len(suite.Strays) > 0 {
			p.put(`<p><span class="badge warn">ended</span> These outlived <b>$</b>:</p>`, suite.subject())
			p.putProcesses(suite.Strays)
		}
	})
	p.put(`</div>`)
	p.more(left, "suite")
}

func unkillable(suite *Suite) []Process {
	var survivors []Process
	for index := range suite.AttemptDetails {
		survivors = append(survivors, suite.AttemptDetails[index].Survivors...)
	}
	return survivors
}

func (p *page) putProcesses(processes []Process) {
	p.put(`<div class="log">`)
	left := putEach(p, processes, 20, func(process Process) {
		p.put(`<div><samp>$</samp></div>`, process.listingText())
	})
	p.put(`</div>`)
	p.more(left, "process")
}

func (p *page) putSuites() {
	p.heading("suites", "Suites")
	folded := func(s *Suite) bool {
		return len(p.Suites) > longTable && (s.Outcome == Passed || (s.Attempts == 0 && toneOf(s.Outcome) == "idle"))
	}
	p.putSuiteTable(p.suitesWhere(func(s *Suite) bool { return !folded(s) }))
	for _, outcome := range []Outcome{Passed, Canceled, Skipped} {
		if suites := p.suitesWhere(func(s *Suite) bool { return s.Outcome == outcome && folded(s) }); len(suites) > 0 {
			p.put(`<details class="fold"><summary>$ $</summary>`, counted(len(suites), "suite"), string(outcome))
			p.putSuiteTable(suites)
			p.put(`</details>`)
		}
	}
}

func (p *page) putSuiteTable(suites []*Suite) {
	if len(suites) == 0 {
		return
	}
	p.put(`<table class="suites"><thead><tr><th class="number">Id<th>Outcome<th>Suite<th class="number">Time<th>Devices<th>Log<tbody>`)
	left := putEach(p, suites, 1000, p.putSuiteRow)
	p.put(`</table>`)
	p.more(left, "suite")
}

func (p *page) putSuiteRow(suite *Suite) {
	p.put("\n"+`<tr id="s$"><td class="number">$<td>`, suite.ID, suite.ID)
	p.badge(suite.Outcome)
	p.put(`<td>$`, clipBytes(suite.shownTitle(), 200))
	p.putIf(`<small>$</small>`, clipBytes(suite.Reason, 300))
	attempt := suite.shownAttempt()
	if attempt == nil {
		p.put(`<td><td><td>`)
		return
	}
	putEach(p, attempt.Notes, 5, func(note string) { p.put(`<small>$</small>`, note) })
	p.putMetrics(suite.Metrics)
	p.put(`<td class="number">$<td>`, elapsedText(suite.Seconds))
	if suite.onSeveralNodes() {
		p.put(`each node<td>`)
	} else {
		p.putIf(`$ `, attempt.Node)
		p.put(`$<td>`, idRanges(suite.Devices))
	}
	if suite.Log != "" {
		p.link(suite.Log, clipBytes(suite.Log, 28))
	}
}

func (p *page) putMetrics(metrics map[string]Number) {
	if len(metrics) == 0 {
		return
	}
	p.put(`<small class="metrics">`)
	left := putEach(p, slices.Sorted(maps.Keys(metrics)), 30, func(name string) {
		p.put(`<span>$ <b>$</b></span> `, clipBytes(name, 100), shortNumber(metrics[name]))
	})
	if left > 0 {
		p.put(`and $ more`, left)
	}
	p.put(`</small>`)
}
