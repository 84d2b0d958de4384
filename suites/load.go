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

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/npusmoke/npusmoke/suites/internal/tomltree"
)

const (
	maxCatalogBytes = 16 << 20
	maxEntries      = 1_000_000 // lines and commas, which bound the size of the parsed tree
)

// Load reads and validates a catalog. Its error lists every problem as "file:line: cause".
func Load(path string) (*Catalog, error) {
	data, dir, err := readCatalog(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the catalog: %w", err)
	}
	return parse(data, path, dir)
}

// readCatalog returns the file's bytes and the folder that its paths start from.
func readCatalog(path string) (data []byte, dir string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close()
	var buffer bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
		dir = filepath.Dir(path) // a pipe has no folder, so it keeps the current one
		buffer.Grow(int(min(info.Size(), maxCatalogBytes)) + bytes.MinRead)
	}
	if _, err := buffer.ReadFrom(io.LimitReader(file, maxCatalogBytes+1)); err != nil {
		return nil, "", err
	}
	if buffer.Len() > maxCatalogBytes {
		return nil, "", fmt.Errorf("%s is over the limit of %d MiB; is it the right file?", path, maxCatalogBytes>>20)
	}
	dir, err = filepath.Abs(dir)
	return buffer.Bytes(), dir, err
}

func parse(data []byte, origin, dir string) (*Catalog, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", origin, err)
	}
	// A script in a multi-line string must not reach bash with carriage returns.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if bytes.Count(text, []byte("\n"))+bytes.Count(text, []byte(",")) > maxEntries {
		return nil, fmt.Errorf("%s is over the limit of %d lines and commas; is it the right file?", origin, maxEntries)
	}

	root, faults := tomltree.Parse(text, "[[suite]]", maxProblems+1)
	d := &decoder{dir: dir, text: text, patterns: map[string]string{}}
	for _, fault := range faults {
		d.failSyntax(fault)
	}
	catalog := &Catalog{Origin: origin, Dir: dir, Backend: "auto"}
	decodeTable(d, root, catalogKeys, catalog)
	if len(d.problems) == 0 && len(catalog.Suites) == 0 {
		d.fail(root, "the catalog has no [[suite]]; `npusmoke init` writes an example")
	}
	if len(d.problems) > 0 {
		return nil, d.report(origin)
	}
	slices.SortFunc(catalog.Suites, func(a, b Suite) int { return cmp.Compare(a.ID, b.ID) })
	return catalog, nil
}
