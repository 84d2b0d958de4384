package reports

import (
	"encoding/xml"
	"io"
	"strconv"
	"strings"
)

// The elements of junit.xml that Jenkins and GitLab read.
type (
	junitReport struct {
		XMLName xml.Name `xml:"testsuites"`
		junitTotals
		Suites []junitSuite `xml:"testsuite"`
	}
	junitTotals struct {
		Name     string `xml:"name,attr"`
		Tests    int    `xml:"tests,attr"`
		Failures int    `xml:"failures,attr"`
		Errors   int    `xml:"errors,attr"`
		Time     string `xml:"time,attr"`
	}
	junitSuite struct {
		junitTotals
		Skipped   int         `xml:"skipped,attr"`
		Timestamp string      `xml:"timestamp,attr,omitempty"`
		Hostname  string      `xml:"hostname,attr,omitempty"`
		Cases     []junitCase `xml:"testcase"`
		Output    string      `xml:"system-out,omitempty"`
	}
	junitCase struct {
		Class   string        `xml:"classname,attr"`
		Name    string        `xml:"name,attr"`
		Time    string        `xml:"time,attr"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Skipped *junitProblem `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr,omitempty"`
		Type    string `xml:"type,attr,omitempty"`
		Text    string `xml:",chardata"`
	}
)

// renderJUnit writes one test case for each suite, and then the suites' own cases.
func renderJUnit(w io.Writer, r *Result) error {
	report := junitReport{junitTotals: junitTotals{Name: "npusmoke", Time: junitTime(r.Seconds)}}
	report.add(r.junitOfRun())
	for index := range r.Suites {
		if attempt := r.Suites[index].shownAttempt(); attempt != nil && len(attempt.Cases) > 0 {
			report.add(junitOfOwnCases(Printable(r.Suites[index].Name), attempt))
		}
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	if err := encoder.Encode(report); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

func (j *junitReport) add(suite junitSuite) {
	for _, test := range suite.Cases {
		switch {
		case test.Failure != nil:
			suite.Failures++
		case test.Error != nil:
			suite.Errors++
		case test.Skipped != nil:
			suite.Skipped++
		}
	}
	suite.Tests = len(suite.Cases)
	j.Tests, j.Failures, j.Errors = j.Tests+suite.Tests, j.Failures+suite.Failures, j.Errors+suite.Errors
	j.Suites = append(j.Suites, suite)
}

func (r *Result) junitOfRun() junitSuite {
	run := junitSuite{
		junitTotals: junitTotals{Name: "npusmoke", Time: junitTime(r.Seconds)},
		Timestamp:   r.Started.UTC().Format("2006-01-02T15:04:05"),
		Hostname:    Printable(r.Hostname),
		Output:      r.remarksText(),
	}
	for index := range r.Suites {
		run.Cases = append(run.Cases, r.junitOfSuite(&r.Suites[index]))
	}
	// CI servers judge by the cases alone, so a red run needs a red one.
	if r.ExitCode != ExitPassed && r.tally().failed == 0 {
		problem := &junitProblem{Message: r.Verdict(), Type: "run", Text: run.Output}
		run.Cases = append(run.Cases, junitCase{Class: "npusmoke.run", Name: "the run itself", Time: junitTime(0), Error: problem})
	}
	return run
}

func (r *Result) junitOfSuite(suite *Suite) junitCase {
	test := junitCase{Class: "npusmoke", Name: Printable(suite.Name), Time: junitTime(suite.Seconds)}
	var details string
	if facts := r.suiteFacts(suite); len(facts) > 0 {
		details = suite.Outcome.phrase() + ": " + suite.subject() + "\n" + factsText(facts, nil)
	}
	switch {
	case suite.Outcome.Red():
		test.Failure = &junitProblem{Message: suite.failureLine(), Type: Printable(string(suite.Outcome)), Text: details}
	case suite.Outcome == Skipped:
		test.Skipped = &junitProblem{Message: Printable(suite.Reason)}
	default:
		test.Output = details
	}
	return test
}

func junitOfOwnCases(name string, attempt *Attempt) junitSuite {
	own := junitSuite{junitTotals: junitTotals{Name: name, Time: junitTime(attempt.Seconds)}}
	for _, source := range attempt.Cases {
		test := junitCase{Class: joinSet(".", name, Printable(source.Class)), Name: Printable(source.Name), Time: junitTime(source.Seconds)}
		lines := strings.Split(source.Message, "\n")
		for index, line := range lines {
			lines[index] = Printable(line)
		}
		switch {
		case source.Outcome.Red():
			test.Failure = &junitProblem{Message: lines[0], Text: strings.Join(lines, "\n")}
		case source.Outcome == Skipped:
			test.Skipped = &junitProblem{Message: lines[0]}
		}
		own.Cases = append(own.Cases, test)
	}
	return own
}

func junitTime(seconds float64) string {
	return strconv.FormatFloat(seconds, 'f', 3, 64)
}
