// Package suites loads catalogs: TOML files that name each suite's command and the rules that judge it.
// It also selects suites from a catalog, splits them into shards, and holds the shipped presets.
package suites

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/suites/kit/textfile"
	"github.com/npusmoke/npusmoke/suites/tomltree"
)

// Load reads and validates a catalog. Its error lists every problem as "file:line: cause".
func Load(path string) (*Catalog, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the catalog: %w", err)
	}
	defer file.Close()
	dir := "." // a pipe has no folder
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		dir = filepath.Dir(path)
	}
	return parse(file, path, dir)
}

// readText refuses a text whose tree would fill the memory: each node takes one of the counted characters.
func readText(from io.Reader) ([]byte, error) {
	text, err := textfile.Read(from, maxCatalogMiB)
	if err != nil {
		return nil, err
	}
	parts := 0
	for _, mark := range []byte("\n,.[{") {
		parts += bytes.Count(text, []byte{mark})
	}
	if parts > maxParts {
		return nil, fmt.Errorf("it is over the limit of %d lines, commas, dots and opening brackets", maxParts)
	}
	// A script in a multi-line string must not reach bash with CRLF.
	return bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")), nil
}

// parse reads a catalog whose relative paths start from dir.
func parse(from io.Reader, origin, dir string) (*Catalog, error) {
	text, err := readText(from)
	if err != nil {
		return nil, fmt.Errorf("cannot read the catalog %s: %w; is it the right file?", origin, err)
	}
	dir, err = filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot find the current folder: %w", err)
	}
	root, faults := tomltree.Parse(text, "[[suite]]", maxProblems+1)
	d := &decoder{dir: dir, text: text, root: root, reported: map[problem]bool{}}
	for _, fault := range faults {
		d.failSyntax(fault)
	}
	catalog := &Catalog{Origin: origin, Digest: digest(root), Dir: dir, Backend: probes.Auto}
	decodeTable(d, root, catalogKeys(), catalog)
	if len(d.problems) == 0 && len(catalog.Suites) == 0 {
		d.fail(root, "the catalog has no [[suite]]; add one, or remove the file and `npusmoke init` writes an example")
	}
	if len(d.problems) > 0 {
		return nil, d.report(origin)
	}
	slices.SortFunc(catalog.Suites, func(a, b Suite) int { return cmp.Compare(a.ID, b.ID) })
	return catalog, nil
}
