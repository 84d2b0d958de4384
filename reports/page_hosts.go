package reports

import (
	"cmp"
	"maps"
	"slices"
)

func (p *page) putHosts() {
	if len(p.Hosts) == 0 {
		return
	}
	p.heading("hosts", "Hosts")
	p.more(putEach(p, p.Hosts, 64, p.putHostCard), "host")
}

func (p *page) putHostCard(host Host) {
	open := markup(" open")
	troubled := len(host.PassedOver) > 0 || slices.ContainsFunc(host.Checks, func(check Check) bool { return check.Status == "fail" })
	if len(p.Hosts) > 2 && !troubled {
		open = ""
	}
	p.put("\n"+`<details class="card"$><summary><h3>$</h3> <span class="dim">$</span></summary>`,
		open, cmp.Or(host.Node, p.Hostname, "This host"), host.Backend)
	p.more(putEach(p, host.PassedOver, 64, func(device PassedOver) {
		p.put(`<p><span class="badge warn">passed over</span> <b>Device $</b>: $</p>`, device.ID, device.Why)
	}), "passed-over device")
	if len(host.Versions) > 0 {
		p.put(`<h4>Versions</h4><dl class="facts">`)
		left := putEach(p, slices.Sorted(maps.Keys(host.Versions)), 50, func(name string) {
			p.put(`<div><dt>$<dd>$</div>`, name, host.Versions[name])
		})
		p.put(`</dl>`)
		p.more(left, "version")
	}
	p.putChecks(host.Checks)
	if host.Backend != "cpu" { // its devices are only numbered slots
		p.putDevices(host)
	}
	p.put(`</details>`)
}

func (p *page) putChecks(checks []Check) {
	if len(checks) == 0 {
		return
	}
	tones := map[string]markup{"ok": "good", "warn": "warn", "fail": "bad"}
	p.put(`<h4>Checks</h4><table class="checks">`)
	left := putEach(p, checks, 100, func(check Check) {
		p.put(`<tr><td><span class="badge $">$</span><th>$<td>$`, cmp.Or(tones[check.Status], "idle"),
			clipBytes(check.Status, 10), check.Name, check.Detail)
		p.putIf(`<small>Try: $</small>`, check.Remedy)
	})
	p.put(`</table>`)
	p.more(left, "check")
}

func (p *page) putDevices(host Host) {
	if len(host.Devices) == 0 {
		return
	}
	p.put(`<h4>Devices before the run</h4><ul class="devices">`)
	left := putEach(p, host.Devices, 64, func(device Device) {
		tone, use := markup("idle"), "not used"
		if slices.ContainsFunc(host.PassedOver, func(over PassedOver) bool { return over.ID == device.ID }) {
			tone, use = "warn", "passed over"
		} else if slices.Contains(host.Chosen, device.ID) {
			tone, use = "good", "used"
		}
		p.put(`<li class="$"><b>$</b> $, $<small>$, $ °C</small><small>$ of $</small>`, tone, device.ID, device.Name, use,
			device.Health, device.TemperatureC, memoryText(device.MemoryUsedMB), memoryText(device.MemoryTotalMB))
	})
	p.put(`</ul>`)
	p.more(left, "device")
}
