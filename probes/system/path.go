package system

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// defaultPath is searched when an environment has no PATH.
const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// LookPath finds a program as a shell in dir with this environment would. An empty dir is the current folder.
func LookPath(program, dir string, env []string) (string, error) {
	if strings.Contains(program, "/") {
		path := inDir(dir, program)
		if err := executable(path); err != nil {
			return "", fmt.Errorf("%s: %w; check the path and its execute bit", program, err)
		}
		return path, nil
	}
	if found := Programs(dir, env, program); len(found) > 0 {
		return found[0], nil
	}
	if strings.Contains(program, " ") {
		return "", fmt.Errorf("no program is named %q; give each word as its own element of the array", program)
	}
	return "", fmt.Errorf("%q is not on the suite's PATH; install it, or give its full path", program)
}

// Programs lists every program on PATH that has one of these names, in the order of PATH.
func Programs(dir string, env []string, names ...string) []string {
	var found []string
	for _, folder := range filepath.SplitList(cmp.Or(Getenv(env, "PATH"), defaultPath)) {
		for _, name := range names {
			path := inDir(dir, filepath.Join(folder, name))
			if !slices.Contains(found, path) && executable(path) == nil {
				found = append(found, path)
			}
		}
	}
	return found
}

// ExpandHome replaces a leading "~" or "~/" by the environment's HOME. It fails if HOME is needed and not set.
func ExpandHome(path string, env []string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home := Getenv(env, "HOME")
	if home == "" {
		return path, fmt.Errorf("%s starts with ~, but HOME is not set; set HOME, or write the full path", path)
	}
	return home + path[1:], nil
}

// inDir returns an absolute path, so that the result can be started from any folder.
func inDir(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	path = filepath.Join(dir, path)
	absolute, _ := filepath.Abs(path)
	return cmp.Or(absolute, path)
}

func executable(path string) error {
	var stat unix.Stat_t
	if err := unix.Stat(path, &stat); err != nil {
		return err
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
		return unix.EISDIR
	}
	return unix.Access(path, unix.X_OK)
}
