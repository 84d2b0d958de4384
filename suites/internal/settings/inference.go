package settings

// Inference holds the settings of the inference suite.
type Inference struct {
	Model   string   `json:"model"`
	Offline bool     `json:"offline"`
	Serve   []string `json:"serve"`
	URL     string   `json:"url"`
	Input   string   `json:"input"`
	Budget  Duration `json:"budget"`
}

func defaultInference() *Inference { return &Inference{} }

// Problems implements Settings.
func (*Inference) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *Inference) NeedsDevices() bool { return s.URL == "" }
