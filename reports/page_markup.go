package reports

import (
	"fmt"
	"html"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
)

// maxPageText is the most of one string that the page shows.
const maxPageText = 1000

// markup is HTML that is written in this package's source. Only a constant
// becomes one by itself, so the compiler keeps a user's text out of it.
type markup string

// page is report.html as it is being written. html/template is as safe, but
// parsing a template takes longer than all the other reports of a small run.
type page struct {
	*Result
	html []byte
	end  int // the length at which the current section stops listing
}

// put appends the template, with each $ replaced by the next value. All but
// markup is escaped, for an element's content or a double-quoted attribute.
func (p *page) put(template markup, values ...any) {
	rest := string(template)
	for _, value := range values {
		before, after, _ := strings.Cut(rest, "$")
		p.html, rest = append(p.html, before...), after
		switch value := value.(type) {
		case markup:
			p.html = append(p.html, value...)
		case string:
			p.text(value)
		case int:
			p.html = strconv.AppendInt(p.html, int64(value), 10)
		case float64:
			p.html = strconv.AppendFloat(p.html, value, 'f', 2, 64)
		default:
			p.text(fmt.Sprint(value))
		}
	}
	p.html = append(p.html, rest...)
}

// putIf appends the template only if there is text for it.
func (p *page) putIf(template markup, text string) {
	if text != "" {
		p.put(template, text)
	}
}

func (p *page) text(text string) {
	p.html = append(p.html, html.EscapeString(Printable(clipBytes(text, maxPageText)))...)
}

// link links to a file of the run folder. Any other path is shown as text.
func (p *page) link(path, label string) {
	if len(path) > maxPageText/4 || !filepath.IsLocal(path) {
		p.text(label)
		return
	}
	p.put(`<a href="$">$</a>`, (&url.URL{Path: path}).String(), label)
}

// allow gives what follows a share of the page, in KiB.
func (p *page) allow(kib int) {
	p.end = len(p.html) + kib<<10
}

// putEach shows items until the limit or the section's share is reached, and returns how many it left out.
func putEach[T any](p *page, items []T, limit int, show func(T)) int {
	for index, item := range items {
		if index == limit || len(p.html) > p.end {
			return len(items) - index
		}
		show(item)
	}
	return 0
}

// more owns up to what putEach left out.
func (p *page) more(count int, noun string) {
	if count > 0 {
		p.put(`<p class="dim">Not shown: $. <a href="result.json">result.json</a> has the rest.</p>`, counted(count, noun))
	}
}

// toneOf is the style class of an outcome.
func toneOf(outcome Outcome) markup {
	switch outcome {
	case Passed:
		return "good"
	case Tolerated, Flaky:
		return "warn"
	case Skipped, Canceled:
		return "idle"
	default:
		return "bad"
	}
}

func (p *page) badge(outcome Outcome) {
	p.put(`<span class="badge $">$</span>`, toneOf(outcome), outcome.phrase())
}
