package settings

// Rollout holds the settings of the rollout suite.
type Rollout struct {
	Model   string   `json:"model"`
	Offline bool     `json:"offline"`
	Serve   []string `json:"serve"`
	URL     string   `json:"url"`
}

func defaultRollout() *Rollout { return &Rollout{} }

// Problems implements Settings.
func (*Rollout) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *Rollout) NeedsDevices() bool { return s.URL == "" }
