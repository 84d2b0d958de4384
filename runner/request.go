package runner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/npusmoke/npusmoke/probes"
	"github.com/npusmoke/npusmoke/runner/internal/lease"
	"github.com/npusmoke/npusmoke/runner/internal/supervise"
)

const (
	mostDevices     = 1024
	defaultCPUSlots = 2
)

// request is which devices a run asks for, from its flags, environment and catalog.
type request struct {
	backend   string
	guessed   bool     // auto chose the backend
	count     int      // 0 means all that are usable
	countFrom string   // who asked for that many; empty if nobody did
	visible   []string // the inherited list: ids, or on nvidia also UUIDs
}

// askedRequest reads the backend and the count, and looks at no host. It leaves the backend empty for auto.
func askedRequest(options *Options, env []string) (request, error) {
	r := request{backend: cmp.Or(options.Backend, options.Catalog.Backend)}
	if !slices.Contains([]string{"auto", "ascend", "nvidia", "cpu"}, r.backend) {
		return r, fmt.Errorf("--backend %q is unknown; use auto, ascend, nvidia or cpu", r.backend)
	}
	if r.guessed = r.backend == "auto"; r.guessed {
		r.backend = ""
	}
	return r, r.readCount(options, env)
}

func newRequest(options *Options, env []string) (request, error) {
	r, err := askedRequest(options, env)
	if r.guessed {
		r.backend = probes.Detect(env)
	}
	if err := errors.Join(err, r.readVisible(env)); err != nil {
		return r, err
	}
	if r.visible != nil && len(r.visible) < r.count {
		return r, fmt.Errorf("%s asks for %s, but %s=%s lists only %d; lower -n, or widen or unset that list",
			r.countFrom, lease.Count(r.count), r.visibleName(), strings.Join(r.visible, ","), len(r.visible))
	}
	if r.backend == "cpu" && r.count == 0 {
		r.count = min(defaultCPUSlots, cmp.Or(len(r.visible), defaultCPUSlots))
	}
	return r, nil
}

func (r *request) readCount(options *Options, env []string) (err error) {
	switch inherited := supervise.Getenv(env, "NUM_NPUS"); {
	case options.NumNPUs > 0:
		r.count, r.countFrom = options.NumNPUs, "-n"
	case inherited != "":
		r.countFrom = "NUM_NPUS"
		if r.count, err = ParseDeviceCount(inherited); err != nil {
			return fmt.Errorf("NUM_NPUS=%s: %w", inherited, err)
		}
	case options.Catalog.NumNPUs > 0:
		r.count, r.countFrom = options.Catalog.NumNPUs, "num_npus in "+options.Catalog.Origin
	}
	return nil
}

// ParseDeviceCount reads a count of devices. It is decimal, also with leading zeros.
func ParseDeviceCount(text string) (int, error) {
	count, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || count < 1 || count > mostDevices {
		return 0, fmt.Errorf("a device count is a whole number from 1 to %d", mostDevices)
	}
	return count, nil
}

func (r *request) readVisible(env []string) error {
	list := supervise.Getenv(env, r.visibleName())
	// For CUDA an empty list is the usual way to hide every GPU. Ascend's scripts take it for no list.
	if list == "" && r.backend == "nvidia" && slices.Contains(env, r.visibleName()+"=") {
		return errors.New("CUDA_VISIBLE_DEVICES is empty, which hides every GPU; unset it, or use --backend cpu")
	}
	for _, entry := range strings.FieldsFunc(list, func(char rune) bool { return char == ',' || char == ' ' }) {
		if id, err := strconv.Atoi(entry); err == nil && id >= 0 {
			entry = strconv.Itoa(id)
		} else if r.backend != "nvidia" || !strings.HasPrefix(entry, "GPU-") {
			return fmt.Errorf("%s=%s: %q is not a device id; write the list like 0,1,2", r.visibleName(), list, entry)
		}
		if !slices.Contains(r.visible, entry) {
			r.visible = append(r.visible, entry)
		}
	}
	return nil
}

func (r request) visibleName() string {
	if r.backend == "nvidia" {
		return "CUDA_VISIBLE_DEVICES"
	}
	return "ASCEND_RT_VISIBLE_DEVICES"
}

// allowed returns the ids of the inherited list, or nil if there is none.
func (r request) allowed(devices []probes.Device) []int {
	if r.visible == nil {
		return nil
	}
	ids := []int{}
	for _, entry := range r.visible {
		if id, err := strconv.Atoi(entry); err == nil {
			ids = append(ids, id)
		} else if at := slices.IndexFunc(devices, func(d probes.Device) bool { return strings.Contains(d.Key, entry) }); at >= 0 {
			ids = append(ids, devices[at].ID)
		}
	}
	slices.Sort(ids)
	return ids
}

// slots stands in for a reading on cpu.
func (r request) slots() []probes.Device {
	ids := r.allowed(nil)
	for id := 0; r.visible == nil && id < r.count; id++ {
		ids = append(ids, id)
	}
	slots := make([]probes.Device, len(ids))
	for index, id := range ids {
		slots[index] = probes.Device{ID: id, Card: id, Usable: true, Healthy: true}
	}
	return slots
}

// noAccelerator keeps a host that lost its driver from passing on the CPU.
func (r request) noAccelerator() error {
	if !r.guessed || r.backend != "cpu" || r.countFrom == "" {
		return nil
	}
	return fmt.Errorf("%s asks for %s, but this host shows no accelerator; --backend cpu rehearses the run without one", r.countFrom, lease.Count(r.count))
}
