package settings

// Collective holds the settings of the collective suite.
type Collective struct {
}

func defaultCollective() *Collective { return &Collective{} }

// Problems implements Settings.
func (*Collective) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *Collective) NeedsDevices() bool { return true }
