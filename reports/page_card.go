package reports

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// putCard says all that is known of why a suite did not simply pass.
func (p *page) putCard(suite *Suite, alone bool) {
	attempt := telltaleAttempt(suite)
	if cause := suite.Cause; namesCause(cause) {
		p.put(`<p class="cause"><b>$</b> <code>$</code></p>`, cause.placeText(), cause.Text)
	}
	p.put(`<dl class="fields">`)
	p.putIf(`<dt>Reason<dd>$`, suite.Reason)
	if suite.Blame != nil {
		p.put(`<dt>Blame<dd><b>$</b>`, suite.Blame.On)
		p.putIf(`: $`, suite.Blame.Why)
	}
	if suite.Cause != nil {
		p.putIf(`<dt>Try<dd>$`, suite.Cause.Hint)
	}
	p.putLogLinks(suite.Cause, attempt)
	p.putIf(`<dt>Peaks<dd>$`, attempt.Peaks.peaksText())
	if alone && p.Rerun != "" && suite.Outcome != Tolerated {
		p.put(`<dt>Rerun<dd><code class="command">$ $</code>`, strings.TrimSpace(p.Rerun), suite.ID)
	}
	p.put(`</dl>`)
	p.putExcerpt(suite, attempt)
	p.putFailedCases(attempt.Cases)
	p.putAttempts(suite)
	if len(attempt.Tree) > 0 {
		p.putLines("Running when it was stopped", unnumbered(processTree(attempt.Tree)), 0)
	}
}

// telltaleAttempt is the attempt that the cause comes from: for a flaky suite, its last failure.
func telltaleAttempt(suite *Suite) *Attempt {
	if suite.Outcome == Flaky {
		for index := len(suite.AttemptDetails) - 1; index >= 0; index-- {
			if suite.AttemptDetails[index].Outcome.Red() {
				return &suite.AttemptDetails[index]
			}
		}
	}
	return cmp.Or(suite.shownAttempt(), &Attempt{})
}

func (p *page) putLogLinks(cause *Cause, attempt *Attempt) {
	if attempt.Log == "" {
		return
	}
	p.put(`<dt>Log<dd>`)
	p.link(attempt.Log, attempt.Log)
	if cause != nil && cause.File != "" {
		p.put(`; the cause is in `)
		p.link(cause.File, cause.File)
	}
}

func (p *page) putExcerpt(suite *Suite, attempt *Attempt) {
	switch {
	case suite.Cause != nil && len(suite.Cause.Excerpt) > 0:
		p.putLines("Around the cause", suite.Cause.Excerpt, suite.Cause.Line)
	case len(attempt.Tail) > 0 && suite.Outcome != Tolerated:
		p.putLines("The end of the log", unnumbered(attempt.Tail[max(0, len(attempt.Tail)-quotedLogLines):]), 0)
	}
	if suite.Outcome.Green() && len(suite.Evidence) > 0 {
		p.putLines("Evidence that the work was done before the abort", suite.Evidence, 0)
	}
}

func (p *page) putLines(caption markup, lines []Line, marked int) {
	p.put(`<h4>$</h4><div class="log">`, caption)
	left := putEach(p, lines, 40, func(line Line) {
		number, mark := "", markup("")
		if line.Number > 0 {
			number = strconv.Itoa(line.Number)
			if line.Number == marked {
				mark = ` class="marked"`
			}
		}
		p.put(`<div$><i>$</i> <samp>$</samp></div>`, mark, number, clipBytes(line.Text, 500))
	})
	p.put(`</div>`)
	p.more(left, "line")
}

func (p *page) putFailedCases(cases []TestCase) {
	failed := slices.DeleteFunc(slices.Clone(cases), func(test TestCase) bool { return !test.Outcome.Red() })
	if len(failed) == 0 {
		return
	}
	p.put(`<h4>Failed tests</h4><ul>`)
	left := putEach(p, failed, 10, func(test TestCase) {
		p.put(`<li><code>$</code> $`, joinSet(".", test.Class, test.Name), clipBytes(test.Message, 300))
	})
	p.put(`</ul>`)
	p.more(left, "test")
}

func (p *page) putAttempts(suite *Suite) {
	heading, attempts, most := "Attempts", suite.AttemptDetails, 20
	if suite.onSeveralNodes() {
		heading, attempts, most = "Nodes", suite.worstNodesFirst(), 256
	}
	if len(attempts) < 2 {
		return
	}
	p.put(`<h4>$</h4><ol>`, heading)
	left := putEach(p, attempts, most, func(attempt Attempt) {
		p.put(`<li>`)
		p.badge(attempt.Outcome)
		p.put(` `)
		if attempt.Log != "" { // one that never got its node has none
			p.link(attempt.Log, attempt.Log)
			p.put(`, $`, elapsedText(attempt.Seconds))
		}
		p.putIf(` on $`, attempt.Node)
		if len(attempt.Devices) > 0 {
			p.put(`, $`, devicesPhrase(attempt.Devices))
		}
		p.putIf(`: $`, attempt.Reason)
	})
	p.put(`</ol>`)
	p.more(left, "attempt")
}

func unnumbered(texts []string) []Line {
	lines := make([]Line, len(texts))
	for index, text := range texts {
		lines[index].Text = text
	}
	return lines
}
