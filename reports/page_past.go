package reports

import (
	"cmp"
	"slices"
	"strings"
)

func (p *page) putTrends() {
	if p.Past == nil {
		return
	}
	trends := slices.DeleteFunc(slices.Clone(p.Past.Trends), func(trend Trend) bool { return len(trend.Points) < 2 })
	if len(trends) == 0 {
		return
	}
	p.heading("trends", "Metric trends")
	p.put(`<div class="charts trends">`)
	left := putEach(p, trends, maxTrends, p.putTrend)
	p.put(`</div>`)
	p.more(left, "metric")
}

func (p *page) putTrend(trend Trend) {
	points := trend.Points[max(0, len(trend.Points)-maxTrendPoints):]
	last := points[len(points)-1]
	p.put("\n"+`<figure class="card"><figcaption><small>$</small>$</figcaption><big>$</big><small>$</small>`,
		clipBytes(trend.Suite, 100), clipBytes(trend.Metric, 100), shortNumber(last.Value), trend.againstMedian())
	p.put(`<svg class="trend" role="img" aria-label="$ over $ runs">`, clipBytes(trend.Metric, 100), len(points))
	heights := relativeHeights(points)
	x := func(index int) int { return 100 * index / (len(points) - 1) }
	y := func(index int) int { return 100 - int(100*heights[index]) }
	p.put(`<svg viewBox="0 0 100 100" preserveAspectRatio="none"><polyline fill="none" stroke="currentColor" points="`)
	for index, point := range points {
		if point.Value.finite() {
			p.put(`$,$ `, x(index), y(index))
		}
	}
	p.put(`"/></svg>`)
	for index, point := range points {
		class := markup("")
		if !point.Value.finite() {
			class = ` class="bad"`
		}
		p.put(`<circle$ cx="$%" cy="$%" r="3"><title>$: $</title></circle>`,
			class, x(index), y(index), point.Time.Format(minuteLayout), shortNumber(point.Value))
	}
	p.put(`</svg><div class="axis"><span>$</span><span>this run</span></div></figure>`, points[0].Time.Format("Jan 2"))
}

// putChangesLink names the suspects that are not the suites' own doing.
func (p *page) putChangesLink() {
	if p.Past == nil || p.Past.Diff == nil || len(p.Past.Diff.Changes) == 0 {
		return
	}
	var suspects []string
	for _, change := range p.Past.Diff.Changes {
		if change.Suite == "" {
			suspects = append(suspects, cmp.Or(change.Name, change.Kind))
		}
	}
	p.put(`<p><a href="#changes">$ since the last green run</a>`, counted(len(p.Past.Diff.Changes)+p.Past.Diff.Omitted, "change"))
	p.putIf(`, including: $`, clipBytes(strings.Join(suspects, ", "), 120))
	p.put(`</p>`)
}

func (p *page) putChanges() {
	if p.Past == nil || p.Past.Diff == nil {
		return
	}
	diff := p.Past.Diff
	p.heading("changes", "Since the last green run")
	if len(diff.Changes) == 0 {
		p.put(`<p>Nothing that is recorded differs from <code>$</code>.</p>`, diff.Old)
		return
	}
	p.put(`<p class="dim">That run is <code>$</code>.</p><table class="changes"><thead><tr><th>What<th>Then<th>Now<tbody>`, diff.Old)
	left := putEach(p, diff.Changes, maxPastChanges, func(change Change) {
		p.put(`<tr><td><span class="dim">$</span> $<td>$<td><b>$</b> <span class="dim">$</span>`,
			change.Kind, change.subject(), change.Old, change.New, change.percent())
	})
	p.put(`</table>`)
	if left += diff.Omitted; left > 0 {
		p.put(`<p class="dim">Not shown: $. <code>npusmoke diff</code> lists them all.</p>`, counted(left, "change"))
	}
}
