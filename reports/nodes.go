package reports

import (
	"cmp"
	"slices"

	"github.com/npusmoke/npusmoke/reports/internal/words"
)

// hostOrder puts a head without devices last, since the first host stands for the run's hardware.
func hostOrder(a, b Host) int {
	return cmp.Or(min(1, len(b.Devices))-min(1, len(a.Devices)), words.CompareNumbered(a.Node, b.Node))
}

// countNode keeps the most attempts and time of any one node, since the nodes run side by side.
func (s *Suite) countNode(node string) {
	attempts, seconds := 0, 0.0
	for index := range s.AttemptDetails {
		if s.AttemptDetails[index].Node == node {
			attempts, seconds = attempts+1, seconds+s.AttemptDetails[index].Seconds
		}
	}
	s.Attempts, s.Seconds = max(s.Attempts, attempts), max(s.Seconds, seconds)
}

// onSeveralNodes is true of a suite that ran on each node of a cluster.
func (s *Suite) onSeveralNodes() bool { return len(s.AttemptDetails) > s.Attempts }

// worstNodesFirst orders the attempts so that a short list of a large fleet still shows what went wrong.
func (s *Suite) worstNodesFirst() []Attempt {
	rank := func(attempt Attempt) int {
		return slices.Index([]Outcome{Failed, TimedOut, Blocked, Canceled, Tolerated, Passed}, attempt.Outcome)
	}
	return slices.SortedFunc(slices.Values(s.AttemptDetails), func(a, b Attempt) int {
		return cmp.Or(rank(a)-rank(b), words.CompareNumbered(a.Node, b.Node), a.Number-b.Number)
	})
}
