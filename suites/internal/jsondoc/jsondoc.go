// Package jsondoc reads JSON that users write, so that every fault is named by
// its place, as in "machines[3].gpu_slots[0].free_gpu_units".
//
// Accessors return a zero value at a fault and the document keeps the first
// one, which lets a reader describe its format in straight-line code.
// Fields that nobody asks for are ignored.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest document.
const MaxBytes = 64 << 20

// document is what the values of one text share.
type document struct {
	text  []byte
	fault error
}

// Read parses one JSON document, which may begin with a byte-order mark, and
// returns what read makes of it, or else its first fault.
func Read[T any](from io.Reader, read func(root *Value) T) (T, error) {
	var none T
	root, err := parse(from)
	if err != nil {
		return none, err
	}
	if value := read(root); root.doc.fault == nil {
		return value, nil
	}
	return none, root.doc.fault
}

func parse(from io.Reader) (*Value, error) {
	decoded := transform.NewReader(from, unicode.BOMOverride(transform.Nop))
	text, err := io.ReadAll(io.LimitReader(decoded, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxBytes {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxBytes>>20)
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	root := &Value{doc: &document{text: text}}
	if err := decoder.Decode(&root.data); err != nil {
		return nil, explain(err, text)
	}
	if rest := bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, fmt.Errorf("%s: more follows the JSON value; give exactly one", position(text, len(text)-len(rest)))
	}
	return root, nil
}

func explain(err error, text []byte) error {
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fmt.Errorf("%s: not valid JSON: %w", position(text, int(syntax.Offset)-1), err)
	}
	if errors.Is(err, io.EOF) {
		return errors.New("it is empty; expected JSON")
	}
	return fmt.Errorf("%s: not valid JSON: it ends before its value does", position(text, len(text)))
}

func position(text []byte, offset int) string {
	before := text[:min(max(offset, 0), len(text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return fmt.Sprintf("line %d, column %d", bytes.Count(before, []byte("\n"))+1, len(bytes.Runes(line))+1)
}
