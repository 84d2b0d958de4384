package sheet

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const saveAsCSV = `save it as "CSV UTF-8"`

// load reads a file or a pipe up to the size limit.
func load(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	tooLarge := fmt.Errorf("%s: larger than %d MiB; split it", path, MaxBytes>>20)
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return nil, tooLarge
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return nil, unreadable(path, err)
	}
	if len(data) > MaxBytes {
		return nil, tooLarge
	}
	return data, nil
}

func unreadable(path string, err error) error {
	return fmt.Errorf("%s: cannot be read (%w); give the path of a CSV file", path, err)
}

// decode turns a file's bytes into text whose lines end in "\n".
func (t *Table) decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", t.errorf(1, "not text (%w); %s", err, saveAsCSV)
	}
	text := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	number := 0
	for line := range strings.Lines(text) {
		number++
		if strings.Contains(line, "\x00") {
			return "", t.errorf(number, "binary data, as in a workbook or an archive; %s", saveAsCSV)
		}
		if !utf8.ValidString(line) {
			return "", t.errorf(number, "not UTF-8; %s", saveAsCSV)
		}
	}
	return text, nil
}
