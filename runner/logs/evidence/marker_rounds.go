package evidence

import (
	"io"
	"slices"
	"sort"

	"github.com/npusmoke/npusmoke/runner/logs/lines"
	"github.com/npusmoke/npusmoke/runner/shell"
)

// roundMarkers has, for each marker, the last line of one round that it matched, or 0.
type roundMarkers []int

// UnfinishedRound finds a round of a loop that aborted before it printed the marker that other rounds end on.
// The markers' first matches do not show that. The log starts at the line first. The round is empty if there is none.
func UnfinishedRound(markers []string, loops [][]shell.Round, log io.Reader, first int) (shell.Round, error) {
	all, err := newFirstMatches(markers, nil)
	if err != nil {
		return shell.Round{}, err
	}
	matched := make([][]roundMarkers, len(loops))
	for loop, rounds := range loops {
		for range rounds {
			matched[loop] = append(matched[loop], make(roundMarkers, len(markers)))
		}
	}
	note := func(marker, number int) {
		for loop, rounds := range loops {
			round := sort.Search(len(rounds), func(round int) bool { return rounds[round].Last >= number })
			for ; round < len(rounds) && rounds[round].First <= number && number <= rounds[round].Last; round++ {
				matched[loop][round][marker] = number
			}
		}
	}
	writer := lines.NewWriter(func(block *lines.Block) {
		for marker, pattern := range all.patterns {
			for line := range pattern.Matches(block) {
				note(marker, block.Number(line.Start))
			}
		}
	})
	writer.SkipLines(first - 1)
	_, err = io.Copy(writer, log)
	writer.Flush()
	for loop, rounds := range loops {
		if round := firstUnfinished(rounds, matched[loop]); round >= 0 {
			return rounds[round], err
		}
	}
	return shell.Round{}, err
}

// firstUnfinished returns -1 if there is none. A round needs the markers of the rounds before it, and those that several rounds have.
// A marker of one later round may be only that round's. A marker that no other ever follows is enough by itself.
func firstUnfinished(rounds []shell.Round, matched []roundMarkers) int {
	followed := map[int]bool{}
	earlier := map[int]bool{}
	times := map[int]int{}
	for _, lastLines := range matched {
		for marker, number := range lastLines {
			times[marker] += min(number, 1)
			followed[marker] = followed[marker] || number > 0 && number < slices.Max(lastLines)
		}
	}
	for round, lastLines := range matched {
		var lacksOne, hasLast bool
		for marker, number := range lastLines {
			lacksOne = lacksOne || number == 0 && (earlier[marker] || times[marker] > 1)
			hasLast = hasLast || number > 0 && !followed[marker]
			earlier[marker] = earlier[marker] || number > 0
		}
		if lacksOne && !hasLast && rounds[round].Aborted != "" {
			return round
		}
	}
	return -1
}
