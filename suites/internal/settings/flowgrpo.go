package settings

// FlowGRPO holds the settings of the flowgrpo suite.
type FlowGRPO struct {
	Patience Duration `json:"patience"`
}

func defaultFlowGRPO() *FlowGRPO { return &FlowGRPO{Patience: defaultPatience} }

// Problems implements Settings.
func (s *FlowGRPO) Problems() []Problem { return patienceProblems(s.Patience) }

// NeedsDevices implements Settings.
func (s *FlowGRPO) NeedsDevices() bool { return true }
