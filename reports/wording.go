package reports

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// counted is "1 line" or "3 lines".
func counted(count int, noun string) string {
	switch {
	case count == 1:
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(count) + " " + noun
}

// idRanges is "0-3,7" for 0, 1, 2, 3 and 7.
func idRanges(ids []int) string {
	var parts []string
	for first := 0; first < len(ids); {
		last := first
		for last+1 < len(ids) && ids[last+1] == ids[last]+1 {
			last++
		}
		if last-first < 2 {
			last = first
			parts = append(parts, strconv.Itoa(ids[first]))
		} else {
			parts = append(parts, fmt.Sprintf("%d-%d", ids[first], ids[last]))
		}
		first = last + 1
	}
	return clipBytes(strings.Join(parts, ","), 200)
}

// devicesPhrase is "device 3" or "devices 0-3".
func devicesPhrase(ids []int) string {
	if len(ids) == 1 {
		return "device " + idRanges(ids)
	}
	return "devices " + idRanges(ids)
}

// elapsedText is "0.4s", "12s" or "4m7s".
func elapsedText(seconds float64) string {
	if seconds < 9.95 {
		return strconv.FormatFloat(seconds, 'f', 1, 64) + "s"
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

// sizeText is "12 KiB" or "1.5 GiB".
func sizeText(bytes int64) string {
	switch {
	case bytes < 1<<20:
		return fmt.Sprintf("%d KiB", bytes>>10)
	case bytes < 1<<30:
		return fmt.Sprintf("%d MiB", bytes>>20)
	default:
		return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
	}
}

func memoryText(megabytes int) string { return sizeText(int64(megabytes) << 20) }

// joinSet joins those of the parts that are not empty.
func joinSet(separator string, parts ...string) string {
	var set []string
	for _, part := range parts {
		if part != "" {
			set = append(set, part)
		}
	}
	return strings.Join(set, separator)
}

// prefixSet is prefix+text, or nothing if there is no text.
func prefixSet(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// firstLines keeps at most limit lines, and says how many more there were.
func firstLines(lines []string, limit int) []string {
	if len(lines) <= limit+1 {
		return lines
	}
	return append(lines[:limit:limit], fmt.Sprintf("%s and %d more", clipMark, len(lines)-limit))
}

// phrase is the outcome as a sentence has it.
func (o Outcome) phrase() string {
	return strings.ReplaceAll(Printable(string(o)), "_", " ")
}
