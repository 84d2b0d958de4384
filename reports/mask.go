package reports

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

const maskMark = "***"

// maskEvent returns a deep copy of the event with every secret masked. It
// works by reflection so that a new field cannot be forgotten.
func (s secrets) maskEvent(event Event) Event {
	s.maskValue(reflect.ValueOf(&event).Elem())
	return event
}

// maskValue replaces whatever the value refers to by a masked copy.
func (s secrets) maskValue(value reflect.Value) {
	if value.IsZero() {
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(s.mask(value.String()))
	case reflect.Pointer:
		value.Set(s.maskedCopy(value.Elem()).Addr())
	case reflect.Struct:
		for index := range value.NumField() {
			if field := value.Field(index); field.CanSet() && (field.Kind() != reflect.String || s.searches(value, index)) {
				s.maskValue(field)
			}
		}
	case reflect.Slice:
		value.Set(reflect.AppendSlice(reflect.MakeSlice(value.Type(), 0, value.Len()), value))
		for index := range value.Len() {
			s.maskValue(value.Index(index))
		}
	case reflect.Map:
		value.Set(s.maskedMap(value))
	default: // numbers hold no text
	}
}

// searches is false for the harness's own vocabulary, which the password "test" or "passed" must not break.
func (s secrets) searches(record reflect.Value, field int) bool {
	return len(s) > 0 && !slices.Contains(
		[]string{"Outcome", "Log", "Backend", "Status", "Category", "On", "Kind"}, record.Type().Field(field).Name)
}

func (s secrets) maskedCopy(value reflect.Value) reflect.Value {
	copied := reflect.New(value.Type()).Elem()
	copied.Set(value)
	s.maskValue(copied)
	return copied
}

func (s secrets) maskedMap(entries reflect.Value) reflect.Value {
	copied := reflect.MakeMapWithSize(entries.Type(), entries.Len())
	for name, value := range entries.Seq2() {
		if value.Kind() == reflect.String && looksSecret(name.String(), value.String()) {
			value = reflect.ValueOf(maskMark) // however short it is
		}
		copied.SetMapIndex(s.maskedCopy(name), s.maskedCopy(value))
	}
	return copied
}

// byteRange is text[from:to].
type byteRange struct{ from, to int }

// mask finds every secret before it replaces any, so that two that overlap both go whole.
func (s secrets) mask(text string) string {
	var found []byteRange
	clipped := len(s) > 0 && strings.Contains(text, clipMark)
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
	for piece := range strings.SplitSeq(text, clipMark) {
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
		from = to + len(clipMark)
	}
	return found
}
