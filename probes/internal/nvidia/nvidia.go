// Package nvidia reads NVIDIA GPUs through nvidia-smi's CSV queries.
package nvidia

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/npusmoke/npusmoke/probes/internal/accel"
	"github.com/npusmoke/npusmoke/probes/internal/finding"
	"github.com/npusmoke/npusmoke/probes/internal/system"
)

const format = "--format=csv,noheader,nounits"

func newTool(sys system.System) *system.Tool {
	return &system.Tool{System: sys, Name: "nvidia-smi", Usual: []string{"/usr/bin", "/usr/local/nvidia/bin"}}
}

// Present reports whether the host has nvidia-smi.
func Present(sys system.System) bool {
	smi := newTool(sys)
	return sys.Find(smi.Name, smi.Usual...) != ""
}

type vendor struct {
	smi *system.Tool

	mutex    sync.Mutex
	optional []string // the optional fields that this driver is not known to refuse
	last     []gpu
}

// New returns the reader of a host's GPUs.
func New(sys system.System) accel.Vendor {
	return &vendor{smi: newTool(sys), optional: optionalFields()}
}

func (v *vendor) Chips(ctx context.Context) ([]accel.Chip, error) {
	var processes map[string][]accel.Process
	var asking sync.WaitGroup
	asking.Go(func() {
		// Without this answer, memory in use still shows that a GPU is busy.
		if answer, err := v.smi.Ask(ctx, "--query-compute-apps="+processFields, format); err == nil {
			processes = parseProcesses(answer.Out)
		}
	})
	gpus, err := v.gpus(ctx)
	asking.Wait()
	if err != nil {
		return nil, &accel.Failure{Cause: err, Remedy: remedy(err)}
	}
	chips := make([]accel.Chip, len(gpus))
	for i, gpu := range gpus {
		chips[i] = gpu.reading()
		chips[i].Processes = processes[gpu["uuid"]]
	}
	return chips, nil
}

// gpus asks for every field that the driver knows. One unknown field fails a whole
// query, so it is made again without the field named, or else with the basic ones alone.
func (v *vendor) gpus(ctx context.Context) ([]gpu, error) {
	v.mutex.Lock()
	optional := slices.Clone(v.optional)
	v.mutex.Unlock()
	for repeated := false; ; {
		fields := append(basicFields(), optional...)
		answer, err := v.smi.Ask(ctx, "--query-gpu="+strings.Join(fields, ","), format)
		gpus := parseGPUs(answer.Out, fields)
		switch {
		case err == nil && len(gpus) > 0:
			v.mutex.Lock()
			v.last = gpus
			v.mutex.Unlock()
			return gpus, nil
		case len(optional) == 0 || ctx.Err() != nil:
			return nil, cmp.Or(err, fmt.Errorf("`nvidia-smi` lists no device: %s", cmp.Or(answer.Said(), "it printed nothing")))
		}
		// A failure that names no field may be a passing one, and the basic fields would show a sick GPU as OK.
		if fewer := v.withoutRefused(optional, answer.Said()); fewer != nil || repeated {
			optional = fewer
		} else {
			repeated = true
		}
	}
}

// withoutRefused drops for good the field that a complaint names. If it names none, no field is
// left for this time only: a passing failure must not blind every later reading to health.
func (v *vendor) withoutRefused(fields []string, complaint string) []string {
	for i, field := range fields {
		if strings.Contains(complaint, `"`+field+`"`) {
			fields = slices.Delete(fields, i, i+1)
			v.mutex.Lock()
			defer v.mutex.Unlock()
			v.optional = slices.Clone(fields)
			return fields
		}
	}
	return nil
}

func (v *vendor) Faults(ctx context.Context, chips []accel.Address) map[int]accel.Faults {
	faults := map[int]accel.Faults{}
	gpus, _ := v.gpus(ctx)
	for _, gpu := range gpus {
		id, _ := gpu.number("index")
		asked := slices.ContainsFunc(chips, func(chip accel.Address) bool { return chip.ID == id })
		if found := gpu.faults(); asked && (found.CodesKnown || found.CountsKnown) {
			faults[id] = found
		}
	}
	return faults
}

func (v *vendor) Describe(chips []accel.Chip) finding.Set {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	var found finding.Set
	if len(v.last) > 0 && v.last[0]["driver_version"] != "" {
		found.Version("driver", v.last[0]["driver_version"])
		found.Version("firmware", v.last[0]["vbios_version"])
		found.Add(finding.Passed("driver", v.last[0]["driver_version"]))
	}
	const visible = "CUDA_VISIBLE_DEVICES"
	if !strings.Contains(v.smi.System.Getenv(visible), "GPU-") { // CUDA also takes UUIDs
		found.Add(accel.CheckVisible(v.smi.System, visible, chips)...)
	}
	return found
}

// Inspect has nothing to add: the one query tells all that is checked.
func (v *vendor) Inspect(context.Context, []accel.Chip) finding.Set {
	return finding.Set{}
}

func remedy(err error) string {
	switch {
	case errors.Is(err, system.ErrMissing):
		return "install the NVIDIA driver and put nvidia-smi on PATH; start a container with its GPUs (--gpus)"
	case errors.Is(err, system.ErrHung):
		return "a failing GPU can hang the driver: look for Xid lines in dmesg, then reset the GPU or reboot"
	case strings.Contains(err.Error(), "version mismatch"):
		return "the driver was updated while its old module is loaded: reboot"
	}
	return "check that the driver is loaded and that a container was given its GPUs; look for Xid lines in dmesg"
}
