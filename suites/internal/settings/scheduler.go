package settings

import (
	"fmt"
	"time"
)

// maxPatience bounds the steps that a policy which starts nothing can cost.
const maxPatience = 100_000

// Scheduler holds the settings of the scheduler suite.
type Scheduler struct {
	// Policy is a Python file that defines schedule_step; without it the reference policy is judged.
	Policy string `json:"policy"`
	// ClusterConfig is a cluster_config.json that replaces the embedded one.
	ClusterConfig string `json:"cluster_config"`
	// Jobs is a JSON file of jobs that replace the seeded ones.
	Jobs string `json:"jobs"`
	// Seed decides the jobs where Jobs names no file.
	Seed int `json:"seed"`
	// Patience is how many steps in a row a policy gets in which nothing arrives, starts or ends.
	Patience int `json:"patience"`
	// StepTimeout limits the policy's import and each call of it.
	StepTimeout Duration `json:"step_timeout"`
}

func defaultScheduler() *Scheduler {
	return &Scheduler{Seed: 1, Patience: 100, StepTimeout: Duration(30 * time.Second)}
}

// Problems implements Settings.
func (s *Scheduler) Problems() []Problem {
	var problems []Problem
	if s.Seed < 0 {
		problems = append(problems, Problem{"seed", fmt.Sprintf("%d is negative; use 0 or more", s.Seed)})
	}
	if s.Patience < 1 || s.Patience > maxPatience {
		problems = append(problems, Problem{"patience", fmt.Sprintf("%d is out of range; use 1 to %d steps", s.Patience, maxPatience)})
	}
	return problems
}

// NeedsDevices implements Settings.
func (s *Scheduler) NeedsDevices() bool { return false }
