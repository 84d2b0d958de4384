package ascend

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/npusmoke/npusmoke/probes/internal/accel"
	"github.com/npusmoke/npusmoke/probes/internal/system"
)

// queriesAtOnce keeps a 16-chip host's queries from swamping the driver.
const queriesAtOnce = 8

// each asks about several items at once, and returns the answers in the items' order.
func each[Item, Answer any](items []Item, ask func(Item) Answer) []Answer {
	answers := make([]Answer, len(items))
	var queries errgroup.Group
	queries.SetLimit(queriesAtOnce)
	for i, item := range items {
		queries.Go(func() error {
			answers[i] = ask(item)
			return nil
		})
	}
	_ = queries.Wait()
	return answers
}

// Faults asks for each chip's codes and, side by side, for each card's counters.
func (v *vendor) Faults(ctx context.Context, chips []accel.Address) map[int]accel.Faults {
	var healths []string
	var asking sync.WaitGroup
	asking.Go(func() {
		healths = each(chips, func(chip accel.Address) string { return v.query(ctx, "health", v.address(chip)...) })
	})
	var cards []int
	for _, chip := range chips {
		cards = append(cards, chip.Card)
	}
	counters := v.queryCards(ctx, "ecc", cards)
	asking.Wait()

	faults := map[int]accel.Faults{}
	for i, chip := range chips {
		found := parseECC(counters[chip.Card])[chip.Chip]
		if found.Codes, found.CodesKnown = parseCodes(healths[i]); found.CodesKnown || found.CountsKnown {
			faults[chip.ID] = found
		}
	}
	return faults
}

// queryCards asks each card once, however often it is named.
func (v *vendor) queryCards(ctx context.Context, topic string, cards []int) map[int]string {
	cards = slices.Compact(slices.Sorted(slices.Values(cards)))
	answers := map[int]string{}
	for i, answer := range each(cards, func(card int) string { return v.query(ctx, topic, "-i", strconv.Itoa(card)) }) {
		answers[cards[i]] = answer
	}
	return answers
}

// address is how npu-smi is asked about one chip.
func (v *vendor) address(chip accel.Address) []string {
	if last, _ := v.state(); last.chipless {
		return []string{"-i", strconv.Itoa(chip.Card)}
	}
	return []string{"-i", strconv.Itoa(chip.Card), "-c", strconv.Itoa(chip.Chip)}
}

// query makes an optional query. One that fails says nothing.
func (v *vendor) query(ctx context.Context, topic string, address ...string) string {
	answer, err := v.extra.Ask(ctx, append([]string{"info", "-t", topic}, address...)...)
	if err != nil {
		return ""
	}
	return answer.Out
}

// parseCodes reads `-t health` for one chip.
func parseCodes(text string) (codes []string, known bool) {
	listed := system.Value(text, "Error Code", ":")
	for code := range strings.FieldsSeq(strings.ReplaceAll(listed, ",", " ")) {
		value, err := strconv.ParseUint(strings.TrimPrefix(code, "0x"), 16, 64)
		if err == nil && value != 0 && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	return codes, listed != ""
}

// parseECC reads `-t ecc` for one card, by chip. "Chip ID" ends a chip's block; a 950 has one block and no id.
func parseECC(text string) map[int]accel.Faults {
	chips := map[int]accel.Faults{}
	var block accel.Faults
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, ":")
		key, count := strings.TrimSpace(key), number(value)
		switch {
		case count == none:
		case key == "Chip ID":
			if block.CountsKnown {
				chips[count] = block
			}
			block = accel.Faults{}
		case strings.HasSuffix(key, "Double Bit Error Count"):
			block.Uncorrectable += count
			block.CountsKnown = true
		case strings.HasSuffix(key, "Next-Isolated Pages Count"):
			block.PendingPages += count
		case strings.HasSuffix(key, "Isolated Pages Count"):
			block.IsolatedPages += count
		}
	}
	if block.CountsKnown && len(chips) == 0 {
		chips[0] = block
	}
	return chips
}
