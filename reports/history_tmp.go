package reports

import (
	"encoding/json"
	"os"
	"path/filepath"
)

func openJournalOf(dir string) (*Result, error) {
	file, err := os.Open(filepath.Join(dir, "events.jsonl"))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var result Result
	for decoder := json.NewDecoder(file); ; {
		var event Event
		if err := decoder.Decode(&event); err != nil {
			if result.Schema == 0 {
				return nil, err
			}
			return &result, nil
		}
		result.Apply(event)
	}
}
