package settings

// FlowGRPO holds the settings of the flowgrpo suite.
type FlowGRPO struct {
}

func defaultFlowGRPO() *FlowGRPO { return &FlowGRPO{} }

// Problems implements Settings.
func (*FlowGRPO) Problems() []Problem { return nil }

// NeedsDevices implements Settings.
func (s *FlowGRPO) NeedsDevices() bool { return true }
