package probes

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/npusmoke/npusmoke/probes/internal/accel"
)

// Device is one reading of a chip.
type Device struct {
	ID     int    `json:"id"`   // logical: what the visible-devices variable takes
	Card   int    `json:"card"` // with Chip, what the vendor's tool takes
	Chip   int    `json:"chip"`
	Name   string `json:"name"`
	Health string `json:"health"` // OK, Warning, Alarm, Critical or UNKNOWN

	Usable  bool   `json:"usable"`        // healthy and idle
	Healthy bool   `json:"healthy"`       // readable, and OK or Warning: if it is not usable, it is only busy
	Why     string `json:"why,omitempty"` // why it is not usable, in one line
	Key     string `json:"key"`           // names the physical chip in every container; safe as a file name

	MemoryUsedMB  int `json:"memory_used_mb"`
	MemoryTotalMB int `json:"memory_total_mb"`
	IdleMB        int `json:"idle_mb"` // the most memory in use that still counts as idle
	TemperatureC  int `json:"temperature_c"`
	Utilisation   int `json:"utilisation"` // percent

	// PIDs may belong to another PID namespace: never signal one.
	PIDs      []int     `json:"pids"`
	Processes []Process `json:"processes,omitempty"`
}

// Process is a holder of a device, as the vendor's tool lists it.
type Process struct {
	PID      int    `json:"pid"` // 0 where the tool hides it
	Name     string `json:"name"`
	MemoryMB int    `json:"memory_mb"`
}

// Faults are a device's error codes and memory-error counters.
type Faults struct {
	Codes         []string
	Uncorrectable int  // ECC errors since the last reset
	IsolatedPages int  // retired for good
	PendingPages  int  // to be retired at the next reset
	CodesKnown    bool // the query for Codes answered
	CountsKnown   bool // the query for the counters answered; without it they are 0 and mean nothing
}

func (p *Prober) judge(chips []accel.Chip) []Device {
	devices := make([]Device, len(chips))
	for i, chip := range chips {
		device := Device{
			ID: chip.ID, Card: chip.Card, Chip: chip.Chip, Name: chip.Name, Health: chip.Health, Key: chip.Key,
			MemoryUsedMB: chip.UsedMB, MemoryTotalMB: chip.TotalMB, IdleMB: cmp.Or(p.options.IdleMB, chip.IdleMB),
			TemperatureC: chip.TemperatureC, Utilisation: chip.Utilisation, PIDs: []int{},
		}
		for _, process := range chip.Processes {
			device.Processes = append(device.Processes, Process(process))
			if process.PID > 0 {
				device.PIDs = append(device.PIDs, process.PID)
			}
		}
		sick := sickness(chip)
		device.Why = cmp.Or(sick, device.business())
		device.Healthy, device.Usable = sick == "", device.Why == ""
		devices[i] = device
	}
	return devices
}

// sickness says why a chip is not healthy. A health word that we do not know is not a good one.
func sickness(chip accel.Chip) string {
	var reasons []string
	if !strings.EqualFold(chip.Health, accel.HealthOK) && !strings.EqualFold(chip.Health, accel.HealthWarning) {
		reasons = append(reasons, "health "+chip.Health)
		if chip.Ailment != "" {
			reasons = append(reasons, chip.Ailment)
		}
	}
	if chip.Unreadable != "" {
		reasons = append(reasons, "unreadable: "+chip.Unreadable)
	}
	return strings.Join(reasons, ", ")
}

// business says why a device is not idle.
func (d Device) business() string {
	const named = 3
	if len(d.Processes) == 0 {
		if d.MemoryUsedMB <= d.IdleMB {
			return ""
		}
		return fmt.Sprintf("busy: %d MB in use, no process listed (idle is up to %d MB)", d.MemoryUsedMB, d.IdleMB)
	}
	parts := []string{fmt.Sprintf("busy: %d MB in use", d.MemoryUsedMB)}
	for _, process := range d.Processes[:min(len(d.Processes), named)] {
		holder := "a hidden process"
		if process.PID > 0 {
			holder = fmt.Sprint("pid ", process.PID)
		}
		if process.Name != "" {
			holder += " (" + process.Name + ")"
		}
		parts = append(parts, holder)
	}
	if more := len(d.Processes) - named; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}
