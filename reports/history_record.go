package reports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxRecordBytes is several times the result.json of 100,000 suites.
const maxRecordBytes = 512 << 20

var errNotARun = errors.New("not a run folder: it has neither result.json nor events.jsonl")

// record is the part of a [Result] that history needs. Leaving out the rest
// keeps 10,000 runs small in memory and quick to decode.
type record struct {
	Schema   int           `json:"schema"`
	Version  string        `json:"version"`
	Hostname string        `json:"hostname"`
	Backend  string        `json:"backend"`
	Commit   string        `json:"commit"`
	Complete bool          `json:"complete"`
	ExitCode int           `json:"exit_code"`
	Started  time.Time     `json:"started"`
	Suites   []suiteRecord `json:"suites"`
	Hosts    []hostRecord  `json:"hosts"`

	dir string
}

type suiteRecord struct {
	Name     string            `json:"name"`
	Outcome  Outcome           `json:"outcome"`
	Seconds  float64           `json:"seconds"`
	Attempts int               `json:"attempts"`
	Devices  []int             `json:"devices"`
	Metrics  map[string]Number `json:"metrics"`
}

type hostRecord struct {
	Node     string            `json:"node"`
	Devices  []Device          `json:"devices"`
	Versions map[string]string `json:"versions"`
	Chosen   []int             `json:"chosen"`
}

func recordOf(r *Result, dir string) *record {
	run := &record{
		Schema: r.Schema, Version: r.Version, Hostname: r.Hostname, Backend: r.Backend, Commit: r.Commit,
		Complete: r.Complete, ExitCode: r.ExitCode, Started: r.Started, dir: dir,
		Suites: make([]suiteRecord, len(r.Suites)),
	}
	for index := range r.Suites {
		s := &r.Suites[index]
		run.Suites[index] = suiteRecord{s.Name, s.Outcome, s.Seconds, s.Attempts, s.Devices, s.Metrics}
	}
	for _, host := range r.Hosts {
		run.Hosts = append(run.Hosts, hostRecord{host.Node, host.Devices, host.Versions, host.Chosen})
	}
	return run
}

// readRecord reads the run in dir. It returns both a run and an error if
// result.json is damaged and the journal stood in for it.
func readRecord(dir string) (*record, error) {
	run, err := readResultFile(dir)
	if err == nil {
		return run, nil
	}
	absent := errors.Is(err, fs.ErrNotExist)
	if info, statErr := os.Stat(filepath.Join(dir, journalName)); statErr != nil || !info.Mode().IsRegular() {
		if absent {
			return nil, errNotARun
		}
		return nil, err
	}
	result, journalErr := ReadJournal(dir)
	if journalErr == nil && result.Started.IsZero() {
		journalErr = errors.New(result.Reason)
	}
	switch {
	case journalErr != nil && absent:
		return nil, journalErr
	case journalErr != nil:
		return nil, err
	case absent:
		return recordOf(result, dir), nil
	default:
		return recordOf(result, dir), fmt.Errorf("%w (the journal was read instead, and `npusmoke report` mends it)", err)
	}
}

func readResultFile(dir string) (*record, error) {
	data, modified, err := readRegularFile(filepath.Join(dir, "result.json"))
	if err != nil {
		return nil, err
	}
	run, err := decodeRecord(data)
	if err != nil {
		return nil, fmt.Errorf("result.json: %w", err)
	}
	run.dir = dir
	if run.Started.IsZero() {
		run.Started = cmp.Or(stampOf(filepath.Base(dir)), modified)
	}
	return run, nil
}

func decodeRecord(data []byte) (*record, error) {
	var run record
	err := json.Unmarshal(withoutBulk(data), &run)
	var syntax *json.SyntaxError
	switch {
	case errors.As(err, &syntax):
		return nil, err
	case run.Schema > formatVersion:
		return nil, fmt.Errorf("its format %d needs a newer npusmoke", run.Schema)
	case run.Schema < 1 || (run.Suites == nil && err == nil):
		return nil, errors.New("npusmoke did not write it")
	case err != nil:
		return nil, err
	}
	return &run, nil
}

// withoutBulk empties the two members that make up most of a result.json and that
// history never reads, since the decoder is slow even to skip them. It finds their
// ends by renderJSON's indentation; a JSON string cannot hold a raw line feed.
// A file in any other layout stays as it is.
func withoutBulk(data []byte) []byte {
	data = emptyBetween(data, "\n  \"past\": {\n", "\n  }")
	return emptyBetween(data, "\n      \"attempt_details\": [\n", "\n      ]")
}

// emptyBetween works in place.
func emptyBetween(data []byte, opening, closing string) []byte {
	kept := data[:0]
	for {
		before, inside, _ := bytes.Cut(data, []byte(opening))
		length := bytes.Index(inside, []byte(closing))
		if length < 0 {
			return append(kept, data...)
		}
		kept, data = append(append(kept, before...), opening...), inside[length:]
	}
}

func readRegularFile(path string) ([]byte, time.Time, error) {
	file, err := openRegular(path)
	if err != nil {
		return nil, time.Time{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, time.Time{}, err
	}
	if info.Size() > maxRecordBytes {
		return nil, time.Time{}, fmt.Errorf("%s is larger than %d MiB", info.Name(), maxRecordBytes>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, info.ModTime(), err
}

func (r *record) green() bool {
	return r.Complete && r.ExitCode == ExitPassed
}

// judged reports whether the outcome says something about the suite.
func (s *suiteRecord) judged() bool {
	return s.Outcome != Skipped && s.Outcome != Canceled && s.Outcome != ""
}

// attemptSeconds is how long one attempt took, since a flaky suite's time covers its retries too.
func (s *suiteRecord) attemptSeconds() float64 {
	return s.Seconds / float64(max(s.Attempts, 1))
}

// hardware is what must be equal for two measurements to be compared.
type hardware struct {
	backend, model string
}

func (r *record) hardware() hardware {
	if len(r.Hosts) == 0 {
		return hardware{backend: r.Backend}
	}
	return hardware{r.Backend, deviceModel(r.Hosts[0].Devices, r.Hosts[0].Chosen)}
}

// deviceModel names the first device that the run took, or else the host's first.
func deviceModel(devices []Device, chosen []int) string {
	if len(devices) == 0 {
		return ""
	}
	index := slices.IndexFunc(devices, func(device Device) bool { return len(chosen) == 0 || device.ID == chosen[0] })
	return devices[max(index, 0)].Name
}
