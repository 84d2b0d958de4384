package evidence

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/npusmoke/npusmoke/reports/text/ascii"
	"github.com/npusmoke/npusmoke/runner/logs/lines"
)

// patternMetric is a metric whose value is in the one group of a pattern.
type patternMetric struct {
	pattern  *lines.Pattern // its group also takes a sign, an exponent, a NaN and an infinity
	unsigned *regexp.Regexp // its group also takes only the last two
	values   *series
	// A wildcard beside the group does not say where the number starts or ends.
	wildcardBefore bool
	wildcardAfter  bool
}

const (
	longestNumber = 64
	nonFinite     = `-?\b(?i:nan|inf|infinity)\b`
)

type wildcardPatterns struct{ before, after *regexp.Regexp }

var wildcards = sync.OnceValue(func() wildcardPatterns {
	return wildcardPatterns{
		before: regexp.MustCompile(`(?:[^\\]\.|\\D)[*+]\??\((?:[^?]|\?P?<)`),
		after:  regexp.MustCompile(`\)(?:\.|\\S)[*+]`),
	}
})

func newPatternMetric(values *series) (patternMetric, error) {
	expression := values.rule.Pattern
	pattern, err := compile(widened(expression, `(?:\B-)?(?:%s|\d+(?:\.\d*)?[eE][-+]\d+)|`+nonFinite))
	unsigned, _ := regexp.Compile(widened(expression, `%s|`+nonFinite)) // its error would be the same
	return patternMetric{
		pattern:        pattern,
		unsigned:       unsigned,
		values:         values,
		wildcardBefore: wildcards().before.MatchString(expression),
		wildcardAfter:  wildcards().after.MatchString(expression),
	}, err
}

// widened puts the pattern's group into the %s of a wider one. A group such as ([\d.]+) would leave out the lines with the worst values.
func widened(expression, wider string) string {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return expression
	}
	var widen func(*syntax.Regexp)
	widen = func(node *syntax.Regexp) {
		for _, inner := range node.Sub {
			widen(inner)
		}
		if node.Op != syntax.OpCapture {
			return
		}
		if group, err := syntax.Parse(fmt.Sprintf(wider, "(?:"+node.Sub[0].String()+")"), syntax.Perl); err == nil {
			node.Sub[0] = group
		}
	}
	widen(tree)
	return tree.String()
}

// numberStart returns where the number starts that the pattern's group has begun inside, as (\d+) does in "1,500" and "1e-05".
func (p patternMetric) numberStart(text []byte, span []int) int {
	signs := ".,_+-:eE"
	switch {
	case span[2] == span[0]:
	case p.wildcardBefore:
		signs = ".+-eE" // a comma may separate the cells of a table
	default:
		return span[2]
	}
	start := span[2]
	for start > max(0, span[2]-longestNumber) && (ascii.IsDigit(text[start-1]) || strings.IndexByte(signs, text[start-1]) >= 0) {
		start--
	}
	for ; start < span[2]; start++ {
		before := byteAt(text, start-1)
		followsNumber := strings.IndexByte(".,-", before) >= 0 && ascii.IsDigit(byteAt(text, start-2))
		if !ascii.IsWord(before) && !followsNumber && start+parseNumber(text[start:], false).size >= span[3] {
			break
		}
	}
	return start
}

func (p patternMetric) scan(block *lines.Block) {
	for line, matches := range p.pattern.Matches(block) {
		from, until := ownPart(block, line.Text)
		for _, span := range p.preferUnsigned(line.Text, matches) {
			if len(span) >= 4 && span[2] >= from && span[2] < until {
				p.read(line.Text, span, block.Number(line.Start))
			}
		}
	}
}

// preferUnsigned keeps the wider group from taking another value of the line in place of the one that the user's group selects.
func (p patternMetric) preferUnsigned(text []byte, matches [][]int) [][]int {
	hasSign := slices.ContainsFunc(matches, func(span []int) bool {
		return len(span) >= 4 && span[2] >= 0 && bytes.ContainsAny(text[span[2]:span[3]], "+-")
	})
	if !hasSign {
		return matches
	}
	if selected := p.unsigned.FindAllSubmatchIndex(text, -1); len(selected) >= len(matches) {
		return selected
	}
	return matches
}

func (p patternMetric) read(text []byte, span []int, line int) {
	groupEnd := span[3]
	group := text[:groupEnd]
	start, inList := valueStart(group, p.numberStart(text, span))
	if byteAt(group, start) == '[' {
		elements, _, _ := readList(group, start, groupEnd, 0, true)
		for _, element := range elements {
			p.values.add(element.number, text, element.offset, line)
		}
		return
	}
	found := parseNumber(group[start:], inList)
	if found.size == 0 {
		if bytes.ContainsAny(group[start:], "0123456789") { // a word such as "N/A" is no value
			p.values.add(number{unclear: true}, text, start, line)
		}
		return
	}
	// The line shows the unit. It also shows the rest of the number, if the pattern ends before the number does.
	inLine := parseNumber(text[start:], inList || byteAt(text, span[2]-1) == ',')
	if (groupEnd == span[1] || p.wildcardAfter) && inLine.size > 0 {
		found = inLine
	} else if inLine.size == found.size {
		found.unit = inLine.unit
	} else if byteAt(text, start+found.size) == ' ' {
		found.unit = unitAt(text[start+found.size:])
	}
	p.values.add(found, text, start, line)
}
