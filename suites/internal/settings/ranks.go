package settings

import "time"

// Five minutes cover an NPU that compiles its kernels at their first use.
const defaultPatience = Duration(5 * time.Minute)

// patienceProblems checks how long a suite's ranks may go without progress.
func patienceProblems(patience Duration) []Problem {
	if time.Duration(patience) < 2*time.Second {
		return []Problem{{Key: "patience", Message: "healthy ranks would be called hung; give it at least \"2s\""}}
	}
	return nil
}
