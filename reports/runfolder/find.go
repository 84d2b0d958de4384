// Package runfolder names the files of a run folder, claims one for a run, and finds those of past runs.
package runfolder

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/npusmoke/npusmoke/reports/text"
)

// Folder is a folder that may hold a run, and a cheap guess at when it ran.
type Folder struct {
	Path string
	when time.Time
}

// StampOf returns the time in a default run folder's name, or zero.
func StampOf(name string) time.Time {
	if !stamped(name) {
		return time.Time{}
	}
	when, _ := time.ParseInLocation(StampLayout, name[:len(StampLayout)], time.Local)
	return when
}

func stamped(name string) bool {
	return len(name) >= len(StampLayout) && name[8] == '_' && strings.TrimLeft(name[:len(StampLayout)], "0123456789_") == ""
}

// subfolders leaves out links, so that `latest` never counts a run twice.
func subfolders(dir string) ([]string, error) {
	folder, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1) // unlike os.ReadDir, it does not sort
	names := make([]string, 0, len(entries))
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// earlierRuns lists the runs that a reused folder keeps.
func earlierRuns(runDir string, limit int) []Folder {
	dir := filepath.Join(runDir, earlier)
	names, _ := subfolders(dir) // most runs have none
	return likelyRuns(dir, names, "", limit)
}

// likelyRuns picks the folders that hold the most recent runs, without opening any run; all of them if limit is 0.
func likelyRuns(dir string, names []string, self string, limit int) []Folder {
	var dated, undated []string
	for _, name := range names {
		switch {
		case name == self:
		case stamped(name):
			dated = append(dated, name)
		default:
			undated = append(undated, name)
		}
	}
	if limit > 0 {
		slices.SortFunc(dated, compareStamped)
		future, _ := slices.BinarySearchFunc(dated, time.Now().Add(clockSlack).Format(StampLayout), compareStamped)
		dated = slices.Concat(dated[future:], dated[:future]) // as CompareTimes orders them
		dated = dated[max(0, len(dated)-limit):]
	}
	folders := make([]Folder, 0, len(dated))
	for _, name := range dated {
		folders = append(folders, Folder{filepath.Join(dir, name), StampOf(name)})
	}
	for _, name := range undated {
		if folder, holdsRun := probeFolder(filepath.Join(dir, name)); holdsRun {
			folders = append(folders, folder)
		}
	}
	return newestFolders(folders, limit)
}

// compareStamped orders the runs of one second by their suffixes.
func compareStamped(a, b string) int {
	return cmp.Or(strings.Compare(a[:len(StampLayout)], b[:len(StampLayout)]), text.CompareNumbered(a, b))
}

// probeFolder prefers the journal's time, since `npusmoke report` rewrites result.json.
func probeFolder(path string) (folder Folder, holdsRun bool) {
	for _, name := range []string{"/" + Journal, "/" + Result} {
		if info, err := os.Stat(path + name); err == nil {
			return Folder{path, info.ModTime()}, true
		}
	}
	return Folder{}, false
}

// clockSlack is how far the clocks of two hosts may differ.
const clockSlack = time.Minute

// CompareTimes orders the times of two runs. A time in the future is from before the clock was set back,
// so it comes first. Otherwise one night with a wrong clock would stay the newest for years.
func CompareTimes(a, b, now time.Time) int {
	limit := now.Add(clockSlack)
	if a.After(limit) != b.After(limit) {
		return b.Compare(a)
	}
	return a.Compare(b)
}

// newestFolders sorts newest first.
func newestFolders(folders []Folder, limit int) []Folder {
	now := time.Now()
	slices.SortFunc(folders, func(a, b Folder) int {
		return cmp.Or(CompareTimes(b.when, a.when, now), text.CompareNumbered(b.Path, a.Path))
	})
	if limit > 0 && len(folders) > limit {
		return folders[:limit]
	}
	return folders
}

// withEarlierRuns adds what each of the folders keeps of its earlier runs.
func withEarlierRuns(folders []Folder, limit int) []Folder {
	for _, folder := range folders {
		folders = append(folders, earlierRuns(folder.Path, limit)...)
	}
	return newestFolders(folders, limit)
}

// In lists the runs in dir, newest first. If dir is itself a run, that counts, and its artifacts do not.
func In(dir string) ([]Folder, error) {
	names, err := subfolders(dir)
	if err != nil {
		return nil, err
	}
	var folders []Folder
	if own, holdsRun := probeFolder(filepath.Clean(dir)); holdsRun {
		folders = append(folders, own)
		names = slices.DeleteFunc(names, func(name string) bool { return strings.HasPrefix(name, "test_") })
	}
	return withEarlierRuns(append(folders, likelyRuns(dir, names, "", 0)...), 0), nil
}

// Around lists the siblings of runDir and its own earlier runs, newest first.
func Around(runDir string, limit int) []Folder {
	parent := filepath.Dir(runDir)
	self := filepath.Base(runDir)
	if self == "." || self == ".." {
		absolute, _ := filepath.Abs(runDir) // on failure there is no name to leave out, and no sibling to find
		parent = filepath.Join(runDir, "..")
		self = filepath.Base(absolute)
	}
	names, _ := subfolders(parent) // a run that cannot see its siblings has no history
	siblings := withEarlierRuns(likelyRuns(parent, names, self, limit), limit)
	return newestFolders(append(siblings, earlierRuns(runDir, limit)...), limit)
}
