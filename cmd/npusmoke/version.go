package main

import "runtime/debug"

// version is set by `make dist`.
var version string

// buildVersion falls back on what `go install` or `go build` recorded.
func buildVersion() string {
	if version != "" {
		return version
	}
	if info, known := debug.ReadBuildInfo(); known && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
