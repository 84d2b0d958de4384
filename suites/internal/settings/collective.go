package settings

// Collective holds the settings of the collective suite.
type Collective struct {
	Patience Duration `json:"patience"`
}

func defaultCollective() *Collective { return &Collective{Patience: defaultPatience} }

// Problems implements Settings.
func (s *Collective) Problems() []Problem { return patienceProblems(s.Patience) }

// NeedsDevices implements Settings.
func (s *Collective) NeedsDevices() bool { return true }
