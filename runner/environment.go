package runner

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/npusmoke/npusmoke/runner/internal/supervise"
)

const (
	runIDVariable     = "NPUSMOKE_RUN_ID"
	artifactsVariable = "NPUSMOKE_ARTIFACTS"
	cannLogVariable   = "ASCEND_PROCESS_LOG_PATH"
)

// suiteVariables returns what an attempt gets on top of the inherited environment.
// From weakest to strongest: the harness's defaults, the seat's, the catalog's, the suite's, and what the harness owns.
func (r *run) suiteVariables(given *hostSeat, artifacts string) map[string]string {
	suite, variables := given.suite, defaultVariables()
	if supervise.Getenv(r.env, cannLogVariable) == "" {
		variables[cannLogVariable] = filepath.Join(artifacts, "ascend")
	}
	maps.Copy(variables, given.variables)
	maps.Copy(variables, r.Catalog.Env)
	maps.Copy(variables, suite.Env)

	maps.Copy(variables, r.request.deviceVariables(given.devices))
	variables[runIDVariable], variables[artifactsVariable] = r.id, artifacts
	if suite.Builtin != "" {
		variables["NPUSMOKE_BACKEND"], variables["NPUSMOKE_IDLE_MB"] = r.request.backend, strconv.Itoa(r.Catalog.IdleMB)
	}
	if r.amend != nil {
		r.amend(variables)
	}
	return variables
}

func defaultVariables() map[string]string {
	return map[string]string{
		"PYTHONUNBUFFERED": "1", // or an abort takes the last lines with it
		"RAY_DEDUP_LOGS":   "0",
		"SPT_NOENV":        "1", // keeps setproctitle from wiping the run's id out of /proc
		"RAY_EXPERIMENTAL_NOSET_ASCEND_RT_VISIBLE_DEVICES": "1",
	}
}

func (r request) deviceVariables(devices []int) map[string]string {
	ids := make([]string, len(devices))
	for index, id := range devices {
		ids[index] = strconv.Itoa(id)
	}
	variables := map[string]string{"NUM_NPUS": strconv.Itoa(len(devices)), r.visibleName(): strings.Join(ids, ","), "DEVICE_NAME": "cpu"}
	switch r.backend {
	case "ascend":
		variables["DEVICE_NAME"] = "npu"
	case "nvidia":
		// By default CUDA numbers the fastest first, and nvidia-smi goes by the bus.
		variables["DEVICE_NAME"], variables["CUDA_DEVICE_ORDER"] = "cuda", "PCI_BUS_ID"
	}
	return variables
}

// overlay returns a copy of env with these variables set.
func overlay(env []string, variables map[string]string) []string {
	entries := make([]string, 0, len(variables))
	for name, value := range variables {
		entries = append(entries, name+"="+value)
	}
	slices.Sort(entries)
	return merged(env, entries)
}

// merged joins two environments, of which the second wins.
func merged(env, over []string) []string {
	replaced := make(map[string]bool, len(over))
	for _, entry := range over {
		replaced[nameOf(entry)] = true
	}
	return append(slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return replaced[nameOf(entry)] }), over...)
}

func nameOf(entry string) string {
	name, _, _ := strings.Cut(entry, "=")
	return name
}

// everyVariable lists all that any suite may see, for the journal to mask the secrets among it.
func (r *run) everyVariable(inherited []string) []string {
	all := slices.Concat(inherited, r.env, overlay(nil, r.Catalog.Env))
	for _, suite := range r.selection.suites {
		all = append(append(all, overlay(nil, suite.Env)...), assignmentsIn(commandLine(&suite))...)
	}
	return append(all, assignmentsIn(strings.Join(r.Catalog.Cleanup.Commands, "\n"))...)
}

// assignmentsIn finds the literal values that a command gives itself: NAME=value, --name=value and --name value.
func assignmentsIn(command string) []string {
	var found []string
	words := strings.FieldsFunc(command, func(char rune) bool { return unicode.IsSpace(char) || char == ';' })
	for index, word := range words {
		name, value, assigns := strings.Cut(strings.Trim(word, `'"`), "=")
		if !assigns && strings.HasPrefix(name, "--") && index+1 < len(words) {
			value = words[index+1]
		}
		if value = strings.Trim(value, `'"`); value != "" && !strings.ContainsAny(value[:1], "$`-") {
			found = append(found, name+"="+value)
		}
	}
	return found
}
