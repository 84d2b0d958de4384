package builtin

import "github.com/npusmoke/npusmoke/suites/internal/settings"

func schedulerSpecs(*settings.Scheduler) {}
