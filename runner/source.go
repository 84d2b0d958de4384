package runner

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/suites"
)

const sourceTimeout = 2 * time.Minute

// Environment returns what the catalog's suites start from: this process's
// variables, the exports of the catalog's source files, and its [env] table.
func Environment(ctx context.Context, catalog *suites.Catalog) ([]string, error) {
	var lane supervise.Lane
	defer lane.Close()
	env, err := sourced(ctx, &lane, catalog, os.Environ())
	return overlay(env, catalog.Env), err
}

// sourced returns env as the catalog's source files leave it. If they fail, it returns env unchanged.
func sourced(ctx context.Context, lane *supervise.Lane, catalog *suites.Catalog, env []string) ([]string, error) {
	if len(catalog.Source) == 0 {
		return env, nil
	}
	for _, file := range catalog.Source {
		if _, err := os.Stat(file); err != nil {
			return env, fmt.Errorf("cannot source a file of %s: %w; install what provides it, or correct the path", catalog.Origin, err)
		}
	}
	exports, err := newMemoryFile()
	if err != nil {
		return env, err
	}
	defer exports.close()

	// One shell for all, without arguments, which CANN's scripts would parse, and without -u, which they do not survive.
	var script strings.Builder
	for _, file := range catalog.Source {
		fmt.Fprintf(&script, "source %[1]s || { status=$?; echo %[1]s ended with status $status; exit $status; }\n", shellescape.Quote(file))
	}
	fmt.Fprintf(&script, "/usr/bin/env -0 >|%s\n", exports.path())
	names := strings.Join(catalog.Source, ", ")
	if err := runChore(ctx, lane, script.String(), catalog.Dir, env, sourceTimeout); err != nil {
		return env, fmt.Errorf("sourcing %s failed: %w; it must work in a plain bash and end with status 0", names, err)
	}
	dump, err := os.ReadFile(exports.path())
	if err != nil || len(dump) == 0 {
		return env, fmt.Errorf("sourcing %s ended the shell; such a file must use return, not exit", names)
	}

	// The shell's own variables, and a log path that the user chose, stay as they were.
	kept := map[string]string{}
	for _, name := range []string{"_", "SHLVL", "PWD", "OLDPWD", cannLogVariable} {
		if value := supervise.Getenv(env, name); value != "" {
			kept[name] = value
		}
	}
	return overlay(strings.Split(strings.TrimSuffix(string(dump), "\x00"), "\x00"), kept), nil
}
