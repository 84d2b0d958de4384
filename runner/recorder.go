package runner

import (
	"fmt"

	"github.com/npusmoke/npusmoke/reports"
)

// recorder takes a run's events. It is safe for concurrent use.
type recorder struct {
	*reports.Recorder                     // nil in a job on a node
	emit              func(reports.Event) // its Record, or a relay to the harness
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
