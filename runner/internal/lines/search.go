package lines

import (
	"bytes"
	"iter"
)

// Containing yields in order the lines that hold any of the literals, or all lines if none is given. Shell traces are left out.
func (b *Block) Containing(literals []Literal) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		searches := make([]search, 0, len(literals))
		for _, literal := range literals {
			searches = b.addSearches(searches, literal)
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
	folded        bool
	rare          int  // an index into literal
	sought        byte // the byte there, in one of its cases
	found         int  // the last answer
}

// addSearches adds two where the rarest byte may come in either case, which is quicker than folding the block.
func (b *Block) addSearches(searches []search, literal Literal) []search {
	const sampleSize = 1024
	s := search{text: b.Text, literal: []byte(literal.Text), folded: literal.Folded, found: -1}
	if least := sampleSize; len(s.text) >= 4*sampleSize {
		for index, char := range s.literal {
			count := bytes.Count(s.text[:sampleSize], []byte{char})
			if upper := s.otherCase(char); upper != char {
				count += 1 + bytes.Count(s.text[:sampleSize], []byte{upper})
			}
			if count < least {
				s.rare, least = index, count
			}
		}
	}
	s.sought = s.literal[s.rare]
	searches = append(searches, s)
	if upper := s.otherCase(s.sought); upper != s.sought {
		s.sought = upper
		searches = append(searches, s)
	}
	return searches
}

func (s *search) otherCase(char byte) byte {
	if s.folded && char >= 'a' && char <= 'z' {
		return char - 'a' + 'A'
	}
	return char
}

// next returns the first occurrence at or after from, or the text's length.
func (s *search) next(from int) int {
	for last := len(s.text) - len(s.literal); s.found < from; from++ {
		skip := -1
		if from <= last {
			skip = bytes.IndexByte(s.text[from+s.rare:last+s.rare+1], s.sought)
		}
		if skip < 0 {
			s.found = len(s.text)
			break
		}
		from += skip
		if here := s.text[from : from+len(s.literal)]; bytes.Equal(here, s.literal) || s.folded && bytes.EqualFold(here, s.literal) {
			s.found = from
			break
		}
	}
	return s.found
}
