package reports

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const journalName = "events.jsonl"

// Journal is the append-only record of a live run. One goroutine at a time may use it.
type Journal struct {
	file    *os.File
	secrets secrets
	torn    bool // the last write stopped inside a line
}

// CreateJournal starts events.jsonl in dir, which must not hold one yet.
// The list env has every NAME=value that a suite may see; the values of
// those that look secret are kept out of the journal, and so of every report.
func CreateJournal(dir string, env []string) (*Journal, error) {
	file, err := os.OpenFile(filepath.Join(dir, journalName), os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
	if err != nil {
		return nil, fmt.Errorf("start the journal: %w", err)
	}
	return &Journal{file: file, secrets: findSecrets(env)}, nil
}

// Append records a copy of the event with its secrets masked, and returns that
// copy even if it could not be written. It does not sync: a plain write
// survives a kill.
func (j *Journal) Append(event Event) (Event, error) {
	event = j.secrets.maskEvent(event)
	line, err := json.Marshal(event)
	if err != nil {
		return event, fmt.Errorf("encode an event: %w", err)
	}
	if j.torn {
		line = append([]byte{'\n'}, line...)
	}
	written, err := j.file.Write(append(line, '\n'))
	if err != nil {
		j.torn = j.torn || written > 0
		return event, fmt.Errorf("add to the journal: %w", err)
	}
	j.torn = false
	return event, nil
}

// Close closes the journal's file.
func (j *Journal) Close() error {
	return j.file.Close()
}
