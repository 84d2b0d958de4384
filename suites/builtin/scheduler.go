package builtin

import (
	"github.com/npusmoke/npusmoke/suites/internal/scheduler"
	"github.com/npusmoke/npusmoke/suites/internal/settings"
)

func schedulerSpecs(with *settings.Scheduler) { scheduler.Specs(with) }
