package settings

// Scheduler holds the settings of the scheduler suite.
type Scheduler struct {
	Policy string `json:"policy"`
}

func defaultScheduler() *Scheduler { return &Scheduler{} }

// Problems implements Settings.
func (*Scheduler) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *Scheduler) NeedsDevices() bool { return false }
