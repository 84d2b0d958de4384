package reports

import (
	"cmp"
	"slices"
)

// openCards is how many cards of a section start unfolded.
const openCards = 10

// failures groups the red suites as the text reports do, with those that were merely canceled last.
func (p *page) failures() [][]*Suite {
	groups := slices.DeleteFunc(p.alikeSuites(), func(group []*Suite) bool { return !group[0].Outcome.Red() })
	rank := map[Outcome]int{Blocked: 1, Canceled: 2}
	slices.SortStableFunc(groups, func(a, b []*Suite) int { return cmp.Compare(rank[a[0].Outcome], rank[b[0].Outcome]) })
	return groups
}

// putFailureIndex brings the causes onto the first screen when their cards cannot all be there.
func (p *page) putFailureIndex(failures [][]*Suite) {
	if len(failures) < 2 {
		return
	}
	p.put(`<ul class="index">`)
	left := putEach(p, failures, 6, func(group []*Suite) {
		p.put(`<li><a href="#f$">$</a> `, group[0].ID, clipBytes(groupSubject(group), 80))
		p.putGist(group[0])
	})
	if left > 0 {
		p.put(`<li><a href="#failures">and $ more</a>`, left)
	}
	p.put(`</ul>`)
}

func (p *page) putGist(suite *Suite) {
	if cause := suite.Cause; namesCause(cause) {
		p.put(`<span class="gist"><b>$</b> $</span>`, cause.Category, clipBytes(cause.Text, 200))
	} else {
		p.put(`<span class="gist">$</span>`, clipBytes(suite.Reason, 200))
	}
}

func namesCause(cause *Cause) bool {
	return cause != nil && cause.Text != ""
}

func (p *page) putFailures(failures [][]*Suite) {
	if len(failures) == 0 {
		return
	}
	p.heading("failures", "What failed")
	p.more(p.putCards(failures), "failure")
}

// putDoubtfulPasses shows the passes that a reader may want to check.
func (p *page) putDoubtfulPasses() {
	var cards [][]*Suite
	for _, suite := range p.suitesWhere(func(s *Suite) bool { return s.Outcome == Tolerated || s.Outcome == Flaky }) {
		cards = append(cards, []*Suite{suite})
	}
	if len(cards) == 0 {
		return
	}
	p.heading("tolerated", "Tolerated aborts and flaky passes")
	p.more(p.putCards(cards), "suite")
}

func (p *page) putCards(cards [][]*Suite) (left int) {
	shown := 0
	return putEach(p, cards, 300, func(group []*Suite) {
		suite, open := group[0], markup("")
		if shown++; shown <= openCards {
			open = " open"
		}
		p.put("\n"+`<details class="card $" id="f$"$><summary>`, toneOf(suite.Outcome), suite.ID, open)
		p.badge(suite.Outcome)
		p.put(` <h3>$</h3> `, clipBytes(groupSubject(group), 200))
		p.putGist(suite)
		p.put(`</summary>`)
		p.putCard(suite, len(group) == 1)
		p.put(`</details>`)
	})
}
