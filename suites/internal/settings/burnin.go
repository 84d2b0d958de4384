package settings

import (
	"fmt"
	"time"
)

// Burnin holds the settings of the burnin suite.
type Burnin struct {
	Duration      Duration `json:"duration"`
	MemoryPercent int      `json:"memory_percent"`
	PeerPercent   int      `json:"peer_percent"` // 0 leaves it to the backend
	Patience      Duration `json:"patience"`
}

func defaultBurnin() *Burnin {
	// With the start and the other checks, the suite takes about ten seconds.
	return &Burnin{Duration: Duration(7 * time.Second), MemoryPercent: 80, Patience: defaultPatience}
}

// Problems implements Settings.
func (s *Burnin) Problems() []Problem {
	problems := patienceProblems(s.Patience)
	if s.MemoryPercent < 1 || s.MemoryPercent > 100 {
		problems = append(problems, Problem{"memory_percent", fmt.Sprintf("%d is not a share of the free memory; give 1 to 100", s.MemoryPercent)})
	}
	if s.PeerPercent < 0 || s.PeerPercent > 99 {
		problems = append(problems, Problem{"peer_percent", fmt.Sprintf("%d is not a share of the fastest device's speed; give 1 to 99", s.PeerPercent)})
	}
	return problems
}

// NeedsDevices implements Settings.
func (s *Burnin) NeedsDevices() bool { return true }
