package reports

import (
	_ "embed" // for the style sheet
	"fmt"
	"io"
	"slices"
)

//go:embed page.css
var pageStyle markup

// renderPage writes report.html: one file that needs no network and no script.
// The sections' shares add up to under 2 MiB, whatever the run holds.
func renderPage(w io.Writer, r *Result) error {
	p := &page{Result: r, html: make([]byte, 0, 16<<10)}
	failures := p.failures()
	word := p.verdictWord()
	tone, sentence := p.headline()
	p.put(`<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>$: $ - npusmoke</title>
<style>$</style></head><body>
<header class="$"><h1 id="verdict"><b>$</b> $</h1>`, word, sentence, pageStyle, tone, word, sentence)
	p.allow(64)
	p.putTally()
	p.putFacts()
	p.putCaveats()
	p.putFailureIndex(failures)
	p.putChangesLink()
	p.put("</header>\n<main>")
	p.allow(560)
	p.putFailures(failures)
	p.allow(96)
	p.putDoubtfulPasses()
	p.allow(48)
	p.putStrays()
	p.allow(32)
	p.putNotes()
	p.allow(400)
	p.putSuites()
	p.allow(240)
	p.putTimeline()
	p.allow(120)
	p.putMemory()
	p.allow(120)
	p.putTrends()
	p.allow(48)
	p.putChanges()
	p.allow(120)
	p.putHosts()
	p.put(`</main>
<footer>npusmoke $ · run $ · <a href="summary.log">summary.log</a> · <a href="result.json">result.json</a> · `+
		`<a href="junit.xml">junit.xml</a> · <a href="events.jsonl">events.jsonl</a></footer></body></html>
`, r.Version, r.ID)
	_, err := w.Write(p.html)
	return err
}

func (p *page) heading(id, title markup) {
	p.put("\n<h2 id=\"$\">$</h2>", id, title)
}

// suitesWhere returns the suites that match, in the catalog's order.
func (p *page) suitesWhere(match func(*Suite) bool) []*Suite {
	var suites []*Suite
	for index := range p.Suites {
		if match(&p.Suites[index]) {
			suites = append(suites, &p.Suites[index])
		}
	}
	return suites
}

func (p *page) count(outcomes ...Outcome) int {
	count := 0
	for index := range p.Suites {
		if slices.Contains(outcomes, p.Suites[index].Outcome) {
			count++
		}
	}
	return count
}

// headline is what follows the verdict's word.
func (p *page) headline() (tone markup, sentence string) {
	count := p.tally()
	of := " of " + counted(count.passed+count.failed, "suite")
	switch {
	case p.Complete && p.ExitCode == ExitFailed:
		return "bad", fmt.Sprint(p.count(Failed, TimedOut), of, " failed")
	case p.Complete && p.ExitCode == ExitNothingRan:
		return "warn", "every selected suite is disabled"
	case !p.Complete || p.ExitCode != ExitPassed:
		return "bad", fmt.Sprint(count.passed, of, " passed")
	case count.passed == 0:
		return "idle", "no suite ran"
	default:
		return "good", fmt.Sprint(count.passed, of, " passed")
	}
}

func (p *page) putTally() {
	p.put(`<p class="tally">`)
	for _, outcome := range everyOutcome() {
		if count := p.count(outcome); count > 0 {
			p.put(`<span class="badge $">$ $</span> `, toneOf(outcome), count, outcome.phrase())
		}
	}
	p.put(`</p>`)
}

func (p *page) putFacts() {
	on := p.Backend
	if len(p.Hosts) > 1 {
		on = fmt.Sprintf("%s, %d nodes", on, len(p.Hosts))
	} else if len(p.Hosts) > 0 && p.Backend != "cpu" {
		if host := p.Hosts[0]; len(host.Chosen) > 0 {
			on = fmt.Sprintf("%s, %d × %s", on, len(host.Chosen), deviceModel(host.Devices, host.Chosen))
		}
	}
	p.put(`<dl class="facts"><div><dt>Started<dd>$</div><div><dt>Took<dd>$</div>`,
		p.Started.Format("2006-01-02 15:04:05 -0700"), elapsedText(p.Seconds))
	p.putIf(`<div><dt>Host<dd>$</div>`, clipBytes(p.Hostname, 80))
	p.putIf(`<div><dt>Backend<dd>$</div>`, clipBytes(on, 80))
	p.putIf(`<div><dt>Commit<dd>$</div>`, clipBytes(p.Commit, 60))
	p.putIf(`<div><dt>Catalog<dd>$</div>`, clipBytes(p.Catalog, 120))
	p.put(`<div><dt>Exit code<dd>$</div></dl>`, p.ExitCode)
}

// putCaveats says what limits the verdict.
func (p *page) putCaveats() {
	if p.Complete {
		p.putIf(`<p class="caveat">$</p>`, p.Reason)
	} else {
		p.put(`<p class="caveat">This run is incomplete: $.</p>`, p.Reason)
	}
	if p.Backend == "cpu" {
		p.put(`<p class="caveat">This was a rehearsal on the cpu backend: no accelerator was tested.</p>`)
	}
	passedOver := 0
	for _, host := range p.Hosts {
		passedOver += len(host.PassedOver)
	}
	if passedOver > 0 {
		p.put(`<p class="caveat"><a href="#hosts">The run passed over $.</a></p>`, counted(passedOver, "device"))
	}
}

func (p *page) putNotes() {
	if len(p.Notes) == 0 {
		return
	}
	p.heading("notes", "Notes")
	p.put(`<ul class="card notes">`)
	seen := map[Note]bool{}
	distinct := slices.DeleteFunc(slices.Clone(p.Notes), func(note Note) bool {
		repeated := seen[note]
		seen[note] = true
		return repeated
	})
	left := putEach(p, distinct, 50, func(note Note) {
		p.put(`<li>`)
		if note.Warning {
			p.put(`<span class="badge warn">warning</span> `)
		}
		p.text(note.Text)
	})
	p.put(`</ul>`)
	p.more(left, "note")
}
