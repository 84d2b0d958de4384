package logscan

import (
	"bytes"
	"math"
	"strconv"

	"github.com/npusmoke/npusmoke/runner/internal/lines"
)

// longestValue bounds the text read after a name, well inside the overlap of two windows.
const longestValue = 512

func scanMetric(block *lines.Block, name string, found map[string]Metric) {
	metric, needle := found[name], []byte(name)
	for line := range block.Containing([]lines.Literal{{Text: name}}) {
		// Each window answers for its own half of an overlap, so that no name or number is read cut.
		from, until := 0, len(line.Text)
		if block.CutStart {
			from = lines.Overlap / 2
		}
		if block.CutEnd {
			until -= lines.Overlap / 2
		}
		for from < until {
			skip := bytes.Index(line.Text[from:], needle)
			if from += skip; skip < 0 || from >= until {
				break
			}
			after := line.Text[from+len(needle):]
			if number, ok := valueAfterName(after[:min(len(after), longestValue)]); ok && !endsInName(line.Text[:from]) {
				metric.add(Value{Number: number, Line: block.Number(line.Start)})
			}
			from++
		}
	}
	if metric.Last.Line > 0 {
		found[name] = metric
	}
}

func (m *Metric) add(value Value) {
	m.Last = value
	if math.IsNaN(value.Number) || math.IsInf(value.Number, 0) {
		if m.NotFinite.Line == 0 {
			m.NotFinite = value
		}
		return
	}
	if m.Lowest.Line == 0 || value.Number < m.Lowest.Number {
		m.Lowest = value
	}
	if m.Highest.Line == 0 || value.Number > m.Highest.Number {
		m.Highest = value
	}
}

// endsInName keeps "loss" from matching in "val_loss" and "actor/loss", but not in "Done...loss".
func endsInName(before []byte) bool {
	if last := len(before) - 1; last >= 0 && bytes.IndexByte([]byte("/.-@"), before[last]) >= 0 {
		before = before[:last]
	}
	return len(before) > 0 && isWord(before[len(before)-1])
}

// valueAfterName reads ":1e-05", " = nan", "': 0.5" or ":np.float64(0.5)".
func valueAfterName(text []byte) (float64, bool) {
	text = bytes.TrimLeft(text, `'" `)
	if len(text) == 0 || text[0] != ':' && text[0] != '=' {
		return 0, false
	}
	text = bytes.TrimLeft(text[1:], "'\" \t")
	if number, ok := leadingNumber(text); ok {
		return number, true
	}
	wrapper := 0
	for wrapper < len(text) && (isWord(text[wrapper]) || text[wrapper] == '.') {
		wrapper++
	}
	if !bytes.HasPrefix(text[wrapper:], []byte("(")) && !bytes.HasPrefix(text, []byte("[")) || !isNumeric(text[:wrapper]) {
		return 0, false
	}
	return leadingNumber(bytes.TrimLeft(text[wrapper:], "(['\" "))
}

// isNumeric tells a printed tensor or NumPy scalar from a call in quoted source, such as "loss = mean(0)".
func isNumeric(wrapper []byte) bool {
	for _, known := range []string{"np.float", "np.int", "np.uint", "tensor", "array"} {
		if bytes.HasPrefix(wrapper, []byte(known)) {
			return true
		}
	}
	return len(wrapper) == 0
}

func leadingNumber(text []byte) (float64, bool) {
	start := signEnd(text, 0)
	end := digitsEnd(text, start)
	if end < len(text) && text[end] == '.' {
		end = digitsEnd(text, end+1)
	}
	if end == start {
		return leadingNonFinite(text, start)
	}
	if end < len(text) && text[end]|0x20 == 'e' {
		if exponent := signEnd(text, end+1); digitsEnd(text, exponent) > exponent {
			end = digitsEnd(text, exponent)
		}
	}
	number, err := strconv.ParseFloat(string(text[:end]), 64)
	return number, err == nil || math.IsInf(number, 0)
}

func leadingNonFinite(text []byte, start int) (float64, bool) {
	end := start
	for end < len(text) && isWord(text[end]) {
		end++
	}
	if bytes.EqualFold(text[start:end], []byte("nan")) { // C prints "-nan", which ParseFloat refuses
		return math.NaN(), true
	}
	number, err := strconv.ParseFloat(string(text[:end]), 64)
	return number, err == nil
}

func signEnd(text []byte, at int) int {
	if at < len(text) && (text[at] == '-' || text[at] == '+') {
		return at + 1
	}
	return at
}

func digitsEnd(text []byte, at int) int {
	for at < len(text) && text[at] >= '0' && text[at] <= '9' {
		at++
	}
	return at
}

func isWord(char byte) bool {
	return char == '_' || char >= '0' && char <= '9' || char|0x20 >= 'a' && char|0x20 <= 'z'
}
