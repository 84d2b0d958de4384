package secrets

import (
	"cmp"
	"slices"
	"strings"

	"github.com/npusmoke/npusmoke/reports/internal/safe"
)

const maskMark = "***"

// byteRange is text[from:to].
type byteRange struct{ from, to int }

// Mask finds every secret before it replaces any, so that two that overlap both go whole.
func (s Set) Mask(text string) string {
	var found []byteRange
	clipped := len(s) > 0 && strings.Contains(text, safe.ClipMark)
	for _, secret := range s {
		found = append(found, occurrences(text, secret)...)
		if clipped {
			found = append(found, clippedParts(text, secret)...)
		}
	}
	if len(found) == 0 {
		return text
	}
	slices.SortFunc(found, func(a, b byteRange) int { return cmp.Compare(a.from, b.from) })
	var masked strings.Builder
	done := 0
	for _, next := range found {
		if next.from >= done {
			masked.WriteString(text[done:next.from] + maskMark)
		}
		done = max(done, next.to)
	}
	return masked.String() + text[done:]
}

func occurrences(text, secret string) (found []byteRange) {
	for from := 0; ; from++ {
		offset := strings.Index(text[from:], secret)
		if offset < 0 {
			return found
		}
		from += offset
		found = append(found, byteRange{from, from + len(secret)})
	}
}

// clippedParts finds what is left of a secret where a long line was cut through it.
func clippedParts(text, secret string) (found []byteRange) {
	from := 0
	for piece := range strings.SplitSeq(text, safe.ClipMark) {
		to := from + len(piece)
		cutBefore, cutAfter := from > 0, to < len(text)
		for length := min(len(piece), len(secret)); length >= shortestSecret; length-- {
			if cutBefore && strings.HasSuffix(secret, piece[:length]) {
				found = append(found, byteRange{from, from + length})
			}
			if cutAfter && strings.HasSuffix(piece, secret[:length]) {
				found = append(found, byteRange{to - length, to})
			}
		}
		if cutBefore && cutAfter && len(piece) >= shortestSecret && strings.Contains(secret, piece) {
			found = append(found, byteRange{from, to})
		}
		from = to + len(safe.ClipMark)
	}
	return found
}
