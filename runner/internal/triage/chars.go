package triage

// class is a set of ASCII characters, one bit each.
type class [2]uint64

const (
	digitBits  = 0x3ff << '0'
	letterBits = (1<<26-1)<<('A'-64) | (1<<26-1)<<('a'-64)
)

var (
	spaces        = class{1<<' ' | 1<<'\t'}
	digits        = class{digitBits}
	alphanumerics = class{digitBits, letterBits}
	separators    = class{1<<' ' | 1<<':' | 1<<'=' | 1<<'\'' | 1<<'"' | 1<<'(', 1 << ('[' - 64)}
	dottedName    = class{digitBits | 1<<'.', letterBits | 1<<('_'-64)}
	timestamp     = class{digitBits | 1<<'-' | 1<<':' | 1<<'/' | 1<<'.' | 1<<',' | 1<<'+', 1<<('T'-64) | 1<<('Z'-64)}
)

func (c class) has(char byte) bool {
	return char < 128 && c[char>>6&1]>>(char&63)&1 == 1
}

// skip returns the first offset from at on whose character is not in the class.
func skip(text []byte, at int, chars class) int {
	for at < len(text) && chars.has(text[at]) {
		at++
	}
	return at
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func hasSuffix(text []byte, suffix string) bool {
	return len(text) >= len(suffix) && string(text[len(text)-len(suffix):]) == suffix
}
