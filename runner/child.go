package runner

import (
	"os"

	"github.com/npusmoke/npusmoke/runner/internal/supervise"
	"github.com/npusmoke/npusmoke/suites/builtin"
)

const builtinCommand = "__builtin"

// ServeChild does the work of a process that a run started from its own binary,
// a supervisor or a built-in suite, and exits. In any other process it returns at once.
func ServeChild() {
	switch args := os.Args[1:]; {
	case len(args) == 1 && args[0] == supervise.Command:
		os.Exit(supervise.Main())
	case len(args) == 3 && args[0] == builtinCommand:
		os.Exit(builtin.Main(args[1], args[2]))
	}
}
