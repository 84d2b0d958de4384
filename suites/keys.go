package suites

import (
	"math"
	"slices"
	"time"

	"github.com/npusmoke/npusmoke/suites/builtin"
)

// Formats returns the values of a suite's format: the test runners whose output is evidence.
func Formats() []string {
	return []string{"pytest", "unittest"}
}

// Every key of a catalog is in one of these tables. A test compares them with the JSON Schema and the docs.

func catalogKeys() []key[Catalog] {
	return []key[Catalog]{
		{"backend", func(d *decoder, n *node, c *Catalog) { c.Backend = d.backend(n) }},
		{"num_npus", func(d *decoder, n *node, c *Catalog) { c.NumNPUs = d.whole(n, 1, maxDevices) }},
		{"idle_mb", func(d *decoder, n *node, c *Catalog) { c.IdleMB = d.whole(n, 1, math.MaxInt32) }},
		{"source", func(d *decoder, n *node, c *Catalog) { c.Source = each(d, n, d.path) }},
		{"repos", func(d *decoder, n *node, c *Catalog) { c.Repos = each(d, n, d.path) }},
		{"env", func(d *decoder, n *node, c *Catalog) { c.Env = d.env(n) }},
		{"diagnose", func(d *decoder, n *node, c *Catalog) { c.Diagnose = d.flag(n) }},
		{"on_device_fault", func(d *decoder, n *node, c *Catalog) { c.OnDeviceFault = d.words(n) }},
		{"cleanup", func(d *decoder, n *node, c *Catalog) { decodeTable(d, n, cleanupKeys(), &c.Cleanup) }},
		{"rule", func(d *decoder, n *node, c *Catalog) { c.Rules = d.rules(n) }},
		{"defaults", func(*decoder, *node, *Catalog) {}}, // read by suites
		{"suite", func(d *decoder, n *node, c *Catalog) { c.Suites = d.suites(n) }},
	}
}

func cleanupKeys() []key[Cleanup] {
	return []key[Cleanup]{
		{"commands", func(d *decoder, n *node, c *Cleanup) { c.Commands = each(d, n, d.words) }},
		{"workers", func(d *decoder, n *node, c *Cleanup) { c.Workers = each(d, n, d.words) }},
	}
}

func ruleKeys() []key[Rule] {
	return []key[Rule]{
		{"category", func(d *decoder, n *node, r *Rule) { r.Category = d.oneOf(n, Categories()...) }},
		{"pattern", func(d *decoder, n *node, r *Rule) { r.Pattern = d.pattern(n) }},
		{"hint", func(d *decoder, n *node, r *Rule) { r.Hint = d.anyText(n) }},
	}
}

// Categories returns the values of a rule's category: the causes that triage names, and "none".
func Categories() []string {
	return []string{
		"device-oom", "host-oom", "device-fault", "device-unavailable", "collective", "port-in-use",
		"version-mismatch", "missing-dependency", "model-or-data", "config", "disk-or-limits", "ray-cluster",
		"numerics", "native-crash", "assertion", "hang", "interrupted", "code-error", "operator", "network", "none",
	}
}

func suiteKeys() []key[Suite] {
	return []key[Suite]{
		{"id", func(d *decoder, n *node, s *Suite) { s.ID = d.whole(n, 0, math.MaxInt32) }},
		{"name", func(d *decoder, n *node, s *Suite) { s.Name = d.selector(n) }},
		{"command", func(d *decoder, n *node, s *Suite) {
			command := d.command(n)
			s.Script = command.Script
			s.Command = command.Argv
		}},
		{"setup", func(d *decoder, n *node, s *Suite) { s.Setup = d.command(n) }},
		{"teardown", func(d *decoder, n *node, s *Suite) { s.Teardown = d.command(n) }},
		{"title", func(d *decoder, n *node, s *Suite) { s.Title = d.title(n) }},
		{"owner", func(d *decoder, n *node, s *Suite) { s.Owner = d.label(n) }},
		{"tags", func(d *decoder, n *node, s *Suite) { s.Tags = each(d, n, d.selector) }},
		{"disabled", func(d *decoder, n *node, s *Suite) { s.Disabled = d.reason(n, "needs a newer driver") }},
		{"builtin", func(d *decoder, n *node, s *Suite) { s.Builtin = d.oneOf(n, builtin.Names()...) }},
		{"with", func(*decoder, *node, *Suite) {}}, // read by suite, once builtin is known
		{"each", func(*decoder, *node, *Suite) {}}, // read by axes, as is matrix
		{"matrix", func(*decoder, *node, *Suite) {}},
		{"dir", func(d *decoder, n *node, s *Suite) { s.Dir = d.path(n) }},
		{"env", func(d *decoder, n *node, s *Suite) { s.Env = d.env(n) }},
		{"devices", func(d *decoder, n *node, s *Suite) { s.Devices = d.whole(n, 0, maxDevices) }},
		{"nodes", func(d *decoder, n *node, s *Suite) { s.Nodes = d.whole(n, 1, MaxNodes) }},
		{"from_zero", func(d *decoder, n *node, s *Suite) { s.FromZero = d.flag(n) }},
		{"exclusive", func(d *decoder, n *node, s *Suite) { s.Exclusive = d.flag(n) }},
		{"needs", func(d *decoder, n *node, s *Suite) { decodeTable(d, n, needsKeys(), &s.Needs) }},
		{"timeout", func(d *decoder, n *node, s *Suite) { s.Timeout = d.duration(n, time.Millisecond) }},
		{"silence", func(d *decoder, n *node, s *Suite) { s.Silence = d.duration(n, time.Millisecond) }},
		{"progress", func(d *decoder, n *node, s *Suite) { s.Progress = d.pattern(n) }},
		{"stacks", func(d *decoder, n *node, s *Suite) { s.Stacks = d.oneOf(n, "auto", "inject", "off") }},
		{"linger", func(d *decoder, n *node, s *Suite) { s.Linger = d.duration(n, time.Millisecond) }},
		{"grace", func(d *decoder, n *node, s *Suite) { s.Grace = d.duration(n, 0) }},
		{"estimate", func(d *decoder, n *node, s *Suite) { s.Estimate = d.duration(n, time.Millisecond) }},
		{"retries", func(d *decoder, n *node, s *Suite) { s.Retries = d.whole(n, 0, maxRetries) }},
		{"retry_on", func(d *decoder, n *node, s *Suite) { s.RetryOn = each(d, n, d.cause) }},
		{"retry_delay", func(d *decoder, n *node, s *Suite) { s.RetryDelay = d.duration(n, 0) }},
		{"after", func(d *decoder, n *node, s *Suite) {
			s.After = slices.Compact(slices.Sorted(slices.Values(each(d, n, d.suiteName))))
		}},
		{"ready", func(d *decoder, n *node, s *Suite) { s.Ready = d.pattern(n) }},
		{"format", func(d *decoder, n *node, s *Suite) { s.Format = d.oneOf(n, Formats()...) }},
		{"min_passed", func(d *decoder, n *node, s *Suite) { s.MinPassed = d.whole(n, 1, math.MaxInt32) }},
		{"markers", func(d *decoder, n *node, s *Suite) { s.Markers = each(d, n, d.pattern) }},
		{"forbid", func(d *decoder, n *node, s *Suite) { s.Forbid = each(d, n, d.pattern) }},
		{"tolerate", func(d *decoder, n *node, s *Suite) { s.Tolerate = each(d, n, d.exitCode) }},
		{"skip_codes", func(d *decoder, n *node, s *Suite) { s.SkipCodes = each(d, n, d.exitCode) }},
		{"known_failure", func(d *decoder, n *node, s *Suite) { s.KnownFailure = d.reason(n, "a bug in the driver") }},
		{"until", func(d *decoder, n *node, s *Suite) { s.Until = d.day(n) }},
		{"metric", func(d *decoder, n *node, s *Suite) { s.Metrics = d.metrics(n) }},
	}
}

func needsKeys() []key[Needs] {
	return []key[Needs]{
		{"files", func(d *decoder, n *node, needs *Needs) { needs.Files = each(d, n, d.words) }},
		{"model", func(d *decoder, n *node, needs *Needs) { needs.Models = d.models(n) }},
		{"programs", func(d *decoder, n *node, needs *Needs) { needs.Programs = each(d, n, d.words) }},
	}
}

func metricKeys() []key[Metric] {
	return []key[Metric]{
		{"name", func(d *decoder, n *node, m *Metric) { m.Name = d.label(n) }},
		{"pattern", func(d *decoder, n *node, m *Metric) { m.Pattern = d.valuePattern(n) }},
		{"file", func(d *decoder, n *node, m *Metric) { m.File = d.artifact(n) }},
		{"skip", func(d *decoder, n *node, m *Metric) { m.Skip = d.whole(n, 0, math.MaxInt32) }},
		{"aggregate", func(d *decoder, n *node, m *Metric) { m.Aggregate = d.oneOf(n, "last", "mean", "median", "min", "max") }},
		{"min", func(d *decoder, n *node, m *Metric) { m.Min = d.number(n) }},
		{"max", func(d *decoder, n *node, m *Metric) { m.Max = d.number(n) }},
		{"optional", func(d *decoder, n *node, m *Metric) { m.Optional = d.flag(n) }},
		{"history", func(d *decoder, n *node, m *Metric) { m.History = d.oneOf(n, "not-lower", "not-higher", "steady") }},
		{"tolerance", func(d *decoder, n *node, m *Metric) { m.Tolerance = d.share(n) }},
		{"margin", func(d *decoder, n *node, m *Metric) { m.Margin = d.margin(n) }},
	}
}

// keyPlace says where a key of a catalog belongs. It is empty if no table has that key.
func keyPlace(name string) string {
	switch {
	case name == "metric" || name == "with":
		return `its heading starts with "suite.", and comes after its [[suite]]`
	case name == "suite" || name == "rule":
		return "it is a heading of its own: [[" + name + "]]"
	case name == "cleanup" || name == "defaults":
		return "it is a heading of its own: [" + name + "]"
	case hasKey(suiteKeys(), name):
		return "it belongs right under [[suite]], above that suite's other [headings]"
	case hasKey(catalogKeys(), name):
		return "it belongs at the top of the file, above the first [heading]"
	case hasKey(metricKeys(), name):
		return "it belongs right under [[suite.metric]]"
	case hasKey(needsKeys(), name):
		return "it belongs right under [suite.needs]"
	case hasKey(cleanupKeys(), name):
		return "it belongs right under [cleanup]"
	case hasKey(ruleKeys(), name):
		return "it belongs right under [[rule]]"
	default:
		return ""
	}
}

func hasKey[T any](keys []key[T], name string) bool {
	return slices.ContainsFunc(keys, func(k key[T]) bool { return k.name == name })
}
