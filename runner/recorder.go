package runner

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/npusmoke/npusmoke/reports"
)

// recorder puts a run's events in order: each goes to the journal, the result and the console. It is safe for concurrent use.
type recorder struct {
	mutex   sync.Mutex
	dir     string
	journal *reports.Journal
	console *reports.Console
	result  reports.Result
	failure error       // the first write that failed
	stop    func(error) // stops the run, since nothing more could be recorded

	relay func(reports.Event) // takes the place of all the rest in a job on a node
}

func (r *recorder) emit(event reports.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.relay != nil {
		r.relay(event)
		return
	}
	r.console.Show(r.record(event))
}

func (r *recorder) record(event reports.Event) reports.Event {
	event.Time = time.Now()
	event, err := r.journal.Append(event)
	if err != nil && r.failure == nil {
		r.failure = fmt.Errorf("the run cannot be recorded: %w", err)
		r.stop(r.failure)
	}
	r.result.Apply(event)
	return event
}

func (r *recorder) note(format string, values ...any) {
	r.emit(reports.Event{Noted: &reports.Note{Text: fmt.Sprintf(format, values...)}})
}

func (r *recorder) warn(format string, values ...any) {
	r.emit(reports.Event{Noted: &reports.Note{Text: fmt.Sprintf(format, values...), Warning: true}})
}

func (r *recorder) progress(format string, values ...any) {
	r.emit(reports.Event{Noted: &reports.Note{Text: fmt.Sprintf(format, values...), Progress: true}})
}

// finish ends the journal, writes the reports and returns the exit code. A run that cannot be reported is not green.
func (r *recorder) finish(end reports.RunEnd) int {
	event := r.record(reports.Event{RunEnded: &end})
	if err := r.result.Write(r.dir); err != nil && r.failure == nil {
		r.failure = fmt.Errorf("the reports cannot be written: %w", err)
	}
	if r.failure != nil {
		end.Reason = r.failure.Error() + "; make room or choose another --log-dir"
		if end.ExitCode == reports.ExitPassed || end.ExitCode == reports.ExitNothingRan {
			end.ExitCode = reports.ExitUnfit
		}
		event = r.record(reports.Event{RunEnded: &end})
		// On a full disk they cannot be replaced, and must not be left to read green.
		for _, name := range []string{"result.json", "summary.log", "junit.xml", "summary.md", "report.html"} {
			_ = os.Remove(filepath.Join(r.dir, name))
		}
		_ = r.result.Write(r.dir) // the console has the cause
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		if err := r.result.AppendStepSummary(path); err != nil {
			r.warn("the step summary was not written: %v", err)
		}
	}
	_ = r.journal.Close() // every write has been checked
	r.console.Show(event)
	return end.ExitCode
}
