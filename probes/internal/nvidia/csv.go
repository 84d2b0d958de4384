package nvidia

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/npusmoke/npusmoke/probes/internal/accel"
	"github.com/npusmoke/npusmoke/probes/internal/system"
)

const (
	processFields = "gpu_uuid,pid,process_name,used_gpu_memory"

	uncorrected    = "ecc.errors.uncorrected.volatile.total"
	remapped       = "remapped_rows.uncorrectable"
	remapPending   = "remapped_rows.pending"
	remapFailure   = "remapped_rows.failure"
	recoveryAction = "gpu_recovery_action"

	// needsReset is printed in place of some values, also by drivers that lack recoveryAction.
	needsReset = "[GPU requires reset]"

	// idleMB leaves room for drivers that count their own reserve as used.
	idleMB = 1024
)

func basicFields() []string {
	return []string{"index", "uuid", "name", "memory.used", "memory.total", "temperature.gpu"}
}

func optionalFields() []string {
	return []string{"utilization.gpu", "driver_version", "vbios_version", uncorrected, remapped, remapPending, remapFailure, recoveryAction}
}

// gpu is one row of the query, by field. An absent value is "".
type gpu map[string]string

// parseGPUs returns the rows by index, which counts in PCI order as CUDA does under CUDA_DEVICE_ORDER=PCI_BUS_ID.
func parseGPUs(text string, fields []string) []gpu {
	byIndex := map[int]gpu{}
	var indexes []int
	for line := range strings.Lines(text) {
		values := split(line, len(fields), slices.Index(fields, "name"))
		row := gpu{}
		for i, value := range values {
			row[fields[i]] = value
		}
		if strings.Contains(line, needsReset) {
			row[recoveryAction] = cmp.Or(row.recovery(), "Reset")
		}
		if index, known := row.number("index"); known && byIndex[index] == nil {
			byIndex[index], indexes = row, append(indexes, index)
		}
	}
	slices.Sort(indexes)
	gpus := make([]gpu, len(indexes))
	for i, index := range indexes {
		gpus[i] = byIndex[index]
	}
	return gpus
}

// split cuts a line into count values, or none if it has too few. nvidia-smi
// quotes nothing, so any commas too many belong to the free text at position name.
func split(line string, count, name int) []string {
	values := strings.Split(line, ",")
	extra := len(values) - count
	if extra < 0 {
		return nil
	}
	values = slices.Replace(values, name, name+extra+1, strings.Join(values[name:name+extra+1], ","))
	for i, value := range values {
		if value = system.Quote(value); value == "N/A" || strings.HasPrefix(value, "[") {
			value = ""
		}
		values[i] = value
	}
	return values
}

// parseProcesses returns the processes by their GPU's UUID.
func parseProcesses(text string) map[string][]accel.Process {
	processes := map[string][]accel.Process{}
	for line := range strings.Lines(text) {
		if values := split(line, 4, 2); values != nil && values[0] != "" {
			pid, _ := number(values[1])
			processes[values[0]] = append(processes[values[0]], accel.Process{PID: pid, Name: values[2]})
		}
	}
	return processes
}

func number(text string) (int, bool) {
	value, err := strconv.ParseInt(text, 10, 32)
	if err != nil || value < 0 {
		return 0, false
	}
	return int(value), true
}

func (g gpu) number(field string) (int, bool) {
	return number(g[field])
}

// flag reads a field that some drivers print as Yes or No, and others as a count.
func (g gpu) flag(field string) bool {
	count, _ := g.number(field)
	return count > 0 || strings.EqualFold(g[field], "yes")
}

func (g gpu) reading() accel.Chip {
	index, _ := g.number("index")
	used, usedKnown := g.number("memory.used")
	chip := accel.Chip{
		Address:  accel.Address{ID: index, Card: index},
		Physical: -1, Key: g.key(), Name: g["name"], UsedMB: used, IdleMB: idleMB,
	}
	chip.Health, chip.Ailment = g.health()
	chip.TotalMB, _ = g.number("memory.total")
	chip.TemperatureC, _ = g.number("temperature.gpu")
	chip.Utilisation, _ = g.number("utilization.gpu")
	if !usedKnown || chip.TotalMB == 0 {
		chip.Unreadable = "nvidia-smi could not read its memory"
	}
	return chip
}

// key is the UUID, as a container renumbers the indexes.
func (g gpu) key() string {
	uuid := g["uuid"]
	unsafe := func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
	}
	if uuid == "" || len(uuid) > 64 || strings.ContainsFunc(uuid, unsafe) {
		index, _ := g.number("index")
		return "nvidia-index" + strconv.Itoa(index)
	}
	return "nvidia-" + uuid
}

// recovery is what the driver asks for, if anything.
func (g gpu) recovery() string {
	if g[recoveryAction] == "None" {
		return ""
	}
	return g[recoveryAction]
}

func (g gpu) health() (health, ailment string) {
	switch action := g.recovery(); {
	case g.flag(remapFailure):
		return accel.HealthCritical, "a memory row could not be remapped"
	case action != "":
		return accel.HealthAlarm, "the driver asks for: " + action
	case g.flag(uncorrected):
		return accel.HealthAlarm, "uncorrectable ECC errors since the driver was loaded"
	case g.flag(remapPending):
		return accel.HealthWarning, "a memory row waits for a reset to be remapped"
	}
	return accel.HealthOK, ""
}

func (g gpu) faults() accel.Faults {
	found := accel.Faults{CodesKnown: g[recoveryAction] != "" || g[remapFailure] != ""}
	found.Uncorrectable, found.CountsKnown = g.number(uncorrected)
	found.IsolatedPages, _ = g.number(remapped)
	if g.flag(remapPending) {
		found.PendingPages = 1
	}
	if g.flag(remapFailure) {
		found.Codes = append(found.Codes, remapFailure)
	}
	if action := g.recovery(); action != "" {
		found.Codes = append(found.Codes, recoveryAction+"="+action)
	}
	return found
}
