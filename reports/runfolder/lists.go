package runfolder

import (
	"path/filepath"
	"slices"
	"strings"
)

// List is the runs of one folder, newest first.
type List struct {
	Dir  string
	Runs []Folder
}

// Below lists the runs [In] dir, and those in each folder of runs directly below it, such as one for each host.
func Below(dir string) ([]List, error) {
	runs, err := In(dir)
	if err != nil {
		return nil, err
	}
	lists := []List{{dir, runs}}
	if _, isRun := probeFolder(dir); isRun {
		return lists, nil
	}
	names, err := subfolders(dir)
	slices.Sort(names)
	for _, name := range names {
		path := filepath.Join(dir, name)
		if stamped(name) || strings.HasPrefix(name, ".") {
			continue
		}
		if _, isRun := probeFolder(path); !isRun {
			runs, _ := In(path) // a folder such as lost+found holds no runs
			lists = append(lists, List{path, runs})
		}
	}
	return slices.DeleteFunc(lists, func(list List) bool { return len(list.Runs) == 0 }), err
}
