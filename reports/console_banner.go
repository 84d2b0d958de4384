package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fatih/color"

	"github.com/npusmoke/npusmoke/reports/internal/words"
)

func (v *consoleView) showRun(run *Run) {
	for _, planned := range run.Planned {
		if planned.Skip == "" {
			v.selected++
		}
	}
	v.screen.Say(v.screen.Paint(words.Join(" ", "npusmoke", Printable(run.Version)), color.Bold) + words.Prefixed(" on ", Printable(run.Hostname)))
	suites := fmt.Sprintf("%d of %d%s", v.selected, len(run.Planned), words.Prefixed(" in ", run.Catalog))
	if run.Jobs > 1 {
		suites += fmt.Sprintf(", up to %d at once", run.Jobs)
	}
	var facts factList
	facts.add("suites", suites)
	facts.add("commit", run.Commit)
	facts.add("run folder", run.Folder)
	v.sayFacts(facts)
}

func (v *consoleView) showHost(host *Host) {
	before, known := v.devices[host.Node]
	now := host.devicesText()
	v.devices[host.Node] = now
	var facts factList
	if now != before {
		facts.add("backend", words.Join(": ", words.Prefixed("node ", host.Node), now))
	}
	if !known {
		var versions string
		for _, name := range slices.Sorted(maps.Keys(host.Versions)) {
			versions = words.Join(", ", versions, words.Prefixed(name+" ", host.Versions[name]))
		}
		facts.add("versions", versions)
	}
	v.sayFacts(facts)
	for _, remark := range host.remarks() {
		v.showNote(remark)
	}
}

// devicesText is "ascend, devices 0-3 (the host has 8 x 910B3)".
func (h *Host) devicesText() string {
	text := h.Backend
	if len(h.Chosen) > 0 {
		text += ", " + words.Devices(h.Chosen)
	}
	if h.Backend == "cpu" {
		return text + " (no accelerator is tested)"
	}
	counts := map[string]int{}
	for _, device := range h.Devices {
		counts[device.Name]++
	}
	var models string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		models = words.Join(", ", models, fmt.Sprintf("%d%s", counts[name], words.Prefixed(" x ", name)))
	}
	if models != "" {
		text += " (the host has " + models + ")"
	}
	return text
}

func (v *consoleView) showNote(note Note) {
	note.Text = Printable(note.Text)
	if note.Progress {
		v.screen.Say(v.screen.Faint(note.Text))
	} else if v.once(note.Text) {
		v.sayRemark(note)
	}
}

func (v *consoleView) sayRemark(note Note) {
	hue := color.FgCyan
	if note.Warning {
		hue = color.FgYellow
	}
	v.screen.Say(v.screen.Paint(note.label()+":", hue, color.Bold) + " " + note.Text)
}
