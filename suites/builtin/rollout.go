package builtin

import "github.com/npusmoke/npusmoke/suites/internal/settings"

func rolloutSpecs(*settings.Rollout) {}
