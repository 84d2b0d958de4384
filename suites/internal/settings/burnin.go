package settings

// Burnin holds the settings of the burnin suite.
type Burnin struct {
	Duration Duration `json:"duration"`
}

func defaultBurnin() *Burnin { return &Burnin{} }

// Problems implements Settings.
func (*Burnin) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *Burnin) NeedsDevices() bool { return true }
