package verdict

import (
	"fmt"

	"github.com/npusmoke/npusmoke/reports/text"
	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/suites"
)

// metricFault says what is wrong with the values of a metric, or nothing.
func metricFault(rule suites.Metric, found evidence.Metric, baseline Baseline) string {
	switch {
	case found.Unreadable != "":
		return fmt.Sprintf("cannot read %s for the metric %s: %s", rule.File, rule.Name, found.Unreadable)
	case found.NotFinite.Line > 0:
		return fmt.Sprintf("%s was %g at %s, which is not finite", rule.Name, found.NotFinite.Number, place(rule, found.NotFinite.Line))
	case found.Unclear.Number > 0:
		return fmt.Sprintf("the value of %s at %s is not understood: %s; print a plain number, or select one with the metric's pattern",
			rule.Name, place(rule, found.Unclear.Number), found.Unclear.Text)
	case len(found.Units) > 1:
		return fmt.Sprintf("%s was in %s at %s and in %s at %s; print it in one unit", rule.Name,
			found.Units[0].Name, place(rule, found.Units[0].Line), found.Units[1].Name, place(rule, found.Units[1].Line))
	case found.Reported.Line == 0:
		return ""
	}

	lowest := found.Lowest
	highest := found.Highest
	if rule.Aggregate != "" {
		lowest = found.Reported
		highest = found.Reported
	}
	switch {
	case rule.Min != nil && lowest.Number < *rule.Min:
		return fmt.Sprintf("%s, below min = %g", describeValue(rule, lowest), *rule.Min)
	case rule.Max != nil && highest.Number > *rule.Max:
		return fmt.Sprintf("%s, above max = %g", describeValue(rule, highest), *rule.Max)
	}
	return text.Prefixed(describeValue(rule, found.Reported)+", ", baseline.check(found.Reported.Number))
}

// missingMetric says that a metric that is not optional has no value to judge, or nothing.
func missingMetric(rule suites.Metric, found evidence.Metric) string {
	switch {
	case rule.Optional || found.Reported.Line > 0:
		return ""
	case found.Printed > 0:
		return fmt.Sprintf("the metric %s had only %s, and skip = %d leaves none; run more steps, or lower skip",
			rule.Name, text.Counted(found.Printed, "value"), rule.Skip)
	case rule.File != "":
		return fmt.Sprintf("the metric %s was never written to $NPUSMOKE_ARTIFACTS/%s by the command", rule.Name, rule.File)
	case rule.Pattern != "":
		return fmt.Sprintf("the metric %s was never printed in a line that matches its pattern '%s'", rule.Name, rule.Pattern)
	default:
		return fmt.Sprintf("the metric %s was never printed as %[1]s=VALUE or %[1]s: VALUE; for another form, set its pattern", rule.Name)
	}
}

func describeValue(rule suites.Metric, value evidence.Value) string {
	if rule.Aggregate == "mean" || rule.Aggregate == "median" {
		return fmt.Sprintf("the %s of %s was %g", rule.Aggregate, rule.Name, value.Number)
	}
	return fmt.Sprintf("%s was %g at %s", rule.Name, value.Number, place(rule, value.Line))
}

func place(rule suites.Metric, line int) string {
	return fmt.Sprintf("line %d%s", line, text.Prefixed(" of ", rule.File))
}
