package lines

import (
	"bytes"
	"iter"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Literal is text to search for. Go's regexp is some fifty times slower than such a search.
type Literal struct {
	Text   string
	Folded bool // Text is in lower case, and is looked for in [Block.Folded]
}

// Required returns literals of which every match of the expression holds at least one, or none if there is no such set.
func Required(tree *syntax.Regexp) []Literal {
	switch tree.Op {
	case syntax.OpLiteral:
		return literalOf(tree)
	case syntax.OpCapture, syntax.OpPlus:
		return Required(tree.Sub[0])
	case syntax.OpRepeat:
		if tree.Min > 0 {
			return Required(tree.Sub[0])
		}
	case syntax.OpConcat:
		var best []Literal
		for _, part := range tree.Sub {
			if literals := Required(part); shortest(literals) > shortest(best) {
				best = literals
			}
		}
		return best
	case syntax.OpAlternate:
		var all []Literal
		for _, branch := range tree.Sub {
			literals := Required(branch)
			if literals == nil {
				return nil
			}
			all = append(all, literals...)
		}
		return all
	}
	return nil
}

// literalOf keeps the longest stretch that a byte search finds exactly where the regexp would.
func literalOf(tree *syntax.Regexp) []Literal {
	folded := tree.Flags&syntax.FoldCase != 0
	stretches := strings.FieldsFunc(string(tree.Rune), func(char rune) bool {
		return char == utf8.RuneError || folded && foldsBeyondASCII(char)
	})
	if len(stretches) == 0 {
		return nil
	}
	text := slices.MaxFunc(stretches, func(a, b string) int { return len(a) - len(b) })
	if folded {
		text = string((&Block{Text: []byte(text)}).Folded())
	}
	return []Literal{{Text: text, Folded: folded}}
}

// foldsBeyondASCII is true of "é", but also of "k", which the Kelvin sign matches.
func foldsBeyondASCII(char rune) bool {
	for other := unicode.SimpleFold(char); other != char; other = unicode.SimpleFold(other) {
		if other >= utf8.RuneSelf {
			return true
		}
	}
	return false
}

func shortest(literals []Literal) int {
	if len(literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(literals, func(a, b Literal) int { return len(a.Text) - len(b.Text) }).Text)
}

// Containing yields in order the lines that hold any of the literals, or all lines if none is given. Shell traces are left out.
func (b *Block) Containing(literals []Literal) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		searches := make([]search, len(literals))
		for index, literal := range literals {
			searches[index] = b.newSearch(literal)
		}
		for offset := 0; offset < len(b.Text); {
			if len(searches) > 0 {
				if offset = earliest(searches, offset); offset == len(b.Text) {
					return
				}
			}
			line := b.LineAt(offset)
			if line.End > line.Start && !line.Trace && !yield(line) {
				return
			}
			offset = line.End + 1
		}
	}
}

func earliest(searches []search, from int) int {
	first := searches[0].next(from)
	for index := range searches[1:] {
		first = min(first, searches[index+1].next(from))
	}
	return first
}

// search looks for a literal by its rarest byte, which the processor finds fastest.
type search struct {
	text, literal []byte
	rare          int // an index into literal
	found         int // the last answer
}

func (b *Block) newSearch(literal Literal) search {
	const sampleSize = 1024
	s := search{text: b.Text, literal: []byte(literal.Text), found: -1}
	if literal.Folded {
		s.text = b.Folded()
	}
	if len(s.text) < 4*sampleSize {
		return s
	}
	least := sampleSize
	for index := range s.literal {
		if count := bytes.Count(s.text[:sampleSize], s.literal[index:index+1]); count < least {
			s.rare, least = index, count
		}
	}
	return s
}

// next returns the first occurrence at or after from, or the text's length.
func (s *search) next(from int) int {
	for s.found < from {
		if from+len(s.literal) > len(s.text) {
			s.found = len(s.text)
			break
		}
		skip := bytes.IndexByte(s.text[from+s.rare:], s.literal[s.rare])
		switch {
		case skip < 0:
			s.found = len(s.text)
		case bytes.HasPrefix(s.text[from+skip:], s.literal):
			s.found = from + skip
		default:
			from += skip + 1
		}
	}
	return s.found
}
