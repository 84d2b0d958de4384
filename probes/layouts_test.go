package probes_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/npusmoke/npusmoke/probes"
)

// without drops the lines that hold any of these texts.
func without(table string, texts ...string) string {
	lines := slices.Collect(strings.Lines(table))
	for _, text := range texts {
		Expect(table).To(ContainSubstring(text))
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, text) })
	}
	return strings.Join(lines, "")
}

// idMap prints `npu-smi info -m` from rows whose cells are separated by commas.
func idMap(rows ...string) string {
	var text strings.Builder
	for _, row := range rows {
		text.WriteString("\t")
		for cell := range strings.SplitSeq(row, ",") {
			fmt.Fprintf(&text, "%-30s ", cell)
		}
		text.WriteString("\n")
	}
	return text.String()
}

const mapHeader = "NPU ID,Chip ID,Chip Logic ID,Chip Name"

func place(d probes.Device) string {
	return fmt.Sprintf("%d=%d.%d %t", d.ID, d.Card, d.Chip, d.Healthy)
}

var _ = Describe("npu-smi's table", func() {
	DescribeTable("is read in every layout, however it is spaced",
		func(name string, want ...string) {
			table := sample(name)
			for _, variant := range []string{
				table,
				strings.ReplaceAll(table, "\n", "\r\n"),
				strings.ReplaceAll(table, "\n", "  \n\n  "),
				strings.ReplaceAll(table, "\n", "\n[ERROR] DRV: a log line\n") + "| a stray | line | of text |\n",
				strings.ReplaceAll(table, "   ", "       "),
				strings.NewReplacer("    ", " ", "/ ", "/").Replace(table),
			} {
				Expect(each(newMachine().shows(variant).devices(), reading)).To(Equal(want), "%s", variant)
			}
		},
		Entry(nil, "a2",
			"0=0.0 910B3 OK 3377/65536 40C 0% [] usable", "1=1.0 910B3 OK 51200/65536 63C 87% [7001 7002] busy",
			"2=2.0 910B3 Warning 3390/65536 42C 0% [] usable", "3=3.0 910B3 Alarm 3385/65536 44C 0% [] sick"),
		Entry(nil, "a2_container", "0=4.0 910B4-1 OK 3190/65536 37C 0% [] usable", "1=6.0 910B4-1 OK 3195/65536 39C 0% [] usable"),
		Entry(nil, "a2_virtual", "0=5.0 910B3vir05_1c_16g OK 1210/16384 36C 0% [] usable"),
		Entry(nil, "910a_driver21", "0=1.0 910A OK 2/32768 51C 0% [] usable", "1=4.0 910A OK 2900/32768 54C 0% [] busy"),
		Entry(nil, "a3_driver26",
			"0=0.0 Ascend910 OK 3140/65536 35C 0% [] usable", "1=0.1 Ascend910 OK 2890/65536 36C 0% [] usable",
			"2=1.0 Ascend910 OK 3150/65536 37C 0% [] usable", "3=1.1 Ascend910 OK 20480/65536 38C 0% [90210] busy"),
		Entry(nil, "310p_duo",
			"0=32.0 310P3 OK 1500/44280 55C 0% [] usable", "1=32.1 310P3 OK 1300/43693 55C 0% [] usable",
			"2=32768.0 310P3 OK 30500/44280 55C 0% [333] busy", "3=32768.1 310P3 OK 1310/43693 55C 0% [] usable"),
		Entry(nil, "310_driver20", "0=2048.0 310 OK 2650/8192 47C 0% [] usable", "1=2048.1 310 OK 2650/8192 48C 0% [] usable"),
		Entry(nil, "310b", "0=0.0 310B1 OK 6100/11577 -4C 0% [] usable"),
		Entry(nil, "310b_memory_na", "0=0.0 310B1 OK 0/11577 55C 0% [] sick"),
		Entry(nil, "950", "0=0.0 Ascend950DT OK 4790/98304 48C 0% [] usable", "1=1.0 Ascend950DT OK 60000/98304 49C 12% [5150] busy"),
	)

	It("is read with columns that are new, moved or empty", func() {
		table := `
| NPU  Name        | Mode | Health       | Fan(%)  Temp(C)  Power(W)               |
| Chip             | ECC  | Bus-Id       | HBM-Usage(MB)  Cache-Usage(MB)  AICore(%) |
| Slot             |      | Serial       | Clock(MHz)                              |
+==================+======+==============+=========================================+
| 3    Ascend 990X | SMP  | OK           |         61       300.0                  |
| 0                | On   | 0000:11:00.0 | 9000 / 196608  7 / 192          5       |
| 12               |      | SN0123       | 1800                                    |
+==================+======+==============+=========================================+
| Process name | NPU  Chip | Process id |
+==============+===========+============+
| Health Process | 3    0  | 77         |`
		Expect(each(newMachine().shows(table).devices(), reading)).To(Equal([]string{"0=3.0 Ascend 990X OK 9000/196608 61C 5% [77] busy"}))
	})

	DescribeTable("never shows an unreadable chip as idle",
		func(name, old, changed, why string) {
			device := newMachine().shows(edited(sample(name), old, changed)).devices()[0]
			Expect(device).To(And(HaveField("Usable", false), HaveField("Healthy", false), HaveField("Why", ContainSubstring(why))))
		},
		Entry("zeroed memory", "a2", "3377 / 65536", "0    / 0    ", "unreadable"),
		Entry("negative memory", "a2", "3377 /", "-1   /", "unreadable"),
		Entry("zeroed HBM beside real DDR", "910a_driver21", "2    / 32768", "0    / 0    ", "unreadable"),
		Entry("no HBM beside real DDR", "910a_driver21", "2    / 32768", "            ", "unreadable"),
		Entry("a row cut short", "a2", "3377 / 65536         |", "3377 / 65", "unreadable"),
		Entry("Critical", "a2", "| OK      ", "| Critical", "health Critical"),
		Entry("UNKNOWN", "a2", "| OK     ", "| UNKNOWN", "health UNKNOWN"),
		Entry("a new word", "a2", "| OK    ", "| Absent", "health Absent"),
		Entry("no word", "a2", "| OK", "|   ", "no health"),
	)

	DescribeTable("keeps the ids of the others when rows are dropped",
		func(name string, dropped, want []string) {
			Expect(each(newMachine().shows(without(sample(name), dropped...)).devices(), place)).To(Equal(want))
		},
		Entry("a first row", "a2_container", []string{"| 4     910"}, []string{"0=4.0 false", "1=6.0 true"}),
		Entry("a second row", "a2_container", []string{"3190"}, []string{"0=4.0 false", "1=6.0 true"}),
		Entry("both", "a2_container", []string{"| 4     910", "3190"}, []string{"0=4.0 false", "1=6.0 true"}),
		Entry("a first row, with no process table", "910a_driver21", []string{"| 1     910A"}, []string{"0=-1.0 false", "1=4.0 true"}),
		Entry("first rows of an A3", "a3_driver26", []string{"170.5       35", "-           38"},
			[]string{"0=0.0 false", "1=0.1 true", "2=1.0 true", "3=1.1 false"}),
		Entry("a whole A3 card", "a3_driver26", []string{"| 0     Ascend910", "3140", "2890"},
			[]string{"0=0.0 false", "1=0.1 false", "2=1.0 true", "3=1.1 true"}),
		Entry("a busy A3 chip", "a3_driver26", []string{"-           38", "20480"},
			[]string{"0=0.0 true", "1=0.1 true", "2=1.0 true", "3=1.1 false"}),
		Entry("a Duo's second row", "310p_duo", []string{"1300 /"},
			[]string{"0=32.0 true", "1=32.1 false", "2=32768.0 true", "3=32768.1 true"}),
		Entry("a 950's first row", "950", []string{"| 0      | Ascend"}, []string{"0=0.0 false", "1=1.0 true"}),
	)

	It("is read with a blank name and an odd bus id", func() {
		devices := newMachine().shows(edited(sample("a2_container"), "4     910B4-1", "4            ", "0000:47:00.0", "unknown     ")).devices()
		Expect(each(devices, place)).To(Equal([]string{"0=4.0 true", "1=6.0 true"}))
	})

	It("counts a process whose id is hidden as a holder", func() {
		device := newMachine().shows(edited(sample("950"), "5150", "NA  ", "60000", "4800 ")).devices()[1]
		Expect(device.PIDs).To(BeEmpty())
		Expect(device.Why).To(Equal("busy: 4800 MB in use, a hidden process (sglangschedul)"))
	})

	It("passes on no control characters", func() {
		device := newMachine().shows(edited(sample("950"), "sglang", "\x1b[2J")).devices()[1]
		Expect(device.Why).To(And(ContainSubstring("schedul"), Not(ContainSubstring("\x1b"))))
	})

	It("lets the user set the idle level", func() {
		m := newMachine().shows(sample("a2_container"))
		m.options.IdleMB = 3192
		Expect(m.devices()).To(HaveExactElements(HaveField("Usable", true), HaveField("Why", ContainSubstring("idle is up to 3192 MB"))))
	})
})

var _ = Describe("Ascend ids", func() {
	DescribeTable("come from the id map",
		func(name, mapped string, want ...string) {
			m := newMachine().shows(sample(name))
			m.answers("npu-smi", "info -m", mapped)
			Expect(each(m.devices(), place)).To(Equal(want))
		},
		Entry("against table order", "a2_container", idMap(mapHeader, "4,0,1,Ascend 910B4", "4,1,-,Mcu", "6,0,0,Ascend 910B4"), "0=6.0 true", "1=4.0 true"),
		Entry("with a chip that the table lacks", "a2_container", idMap(mapHeader, "4,0,0,x", "5,0,1,x", "6,0,2,x"), "0=4.0 true", "1=5.0 false", "2=6.0 true"),
		Entry("with a chip that has none", "a2_container", idMap(mapHeader, "-1,0,0,x", "6,0,1,x"), "1=6.0 true", "2=4.0 false"),
		Entry("of an A3", "a3_driver26", idMap("NPU ID,Chip ID,Chip Logic ID,Chip Phy-ID,Chip Name", "0,0,2,0,x", "0,1,3,1,x", "0,2,-,-,Mcu", "1,0,0,2,x", "1,1,1,3,x"),
			"0=1.0 true", "1=1.1 true", "2=0.0 true", "3=0.1 true"),
		Entry("of a 950", "950", idMap("NPU ID,Slot ID,Chip ID,Chip Phy-ID,Chip Name", "0,7,0,4,x", "1,8,0,5,x", "2,9,0,6,x"), "0=0.0 true", "1=1.0 true", "2=2.0 false"),
		Entry("unless it is about other cards", "a2_container", idMap(mapHeader, "0,0,0,x", "1,0,1,x"), "0=4.0 true", "1=6.0 true"),
	)

	It("come from the Device column of the 310 family without a map", func() {
		m := newMachine().shows(edited(sample("310_driver20"), "| 0       0 ", "| 0       5 "))
		Expect(each(m.devices(), place)).To(Equal([]string{"1=2048.1 true", "5=2048.0 true"}))
	})

	It("cost one query a reading after the first, from any goroutine", func() {
		m := newMachine().shows(sample("a2"))
		prober := m.prober()
		first := devicesOf(prober)
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				defer GinkgoRecover()
				Expect(devicesOf(prober)).To(Equal(first))
			})
		}
		readers.Wait()
		Expect(m.calls()).To(ConsistOf("info -m", "info", "info", "info"))
	})

	It("and keys stay when a chip vanishes", func() {
		m := newMachine().shows(sample("310_driver20"))
		prober := m.prober()
		before := devicesOf(prober)
		m.shows(without(sample("310_driver20"), "12.8        47", "0000:81"))
		after := devicesOf(prober)
		Expect(each(after, place)).To(Equal([]string{"0=2048.0 false", "1=2048.1 true"}))
		Expect(each(after, key)).To(Equal(each(before, key)))
	})

	DescribeTable("give a chip the same key in a container",
		func(name string, index int, others []string, renumbered ...string) {
			keys := each(newMachine().shows(sample(name)).devices(), key)
			Expect(slices.Compact(slices.Sorted(slices.Values(keys)))).To(HaveLen(len(keys)))
			inside := newMachine().shows(edited(without(sample(name), others...), renumbered...)).devices()
			Expect(inside[0]).To(And(HaveField("ID", 0), HaveField("Key", keys[index])))
		},
		Entry("A2", "a2_container", 1, []string{"| 4     910", "3190", "NPU 4"}),
		Entry("half an A3 card", "a3_driver26", 3, []string{"170.5", "-           36", "3140", "2890", "3150", "NPU 0", "90210"}, "| 1     3", "| 0     3"),
		Entry("310P under another card id", "310p_duo", 2, []string{"| 32      310P3", "0000:02", "NPU 32 "}, "32768", "0    ", "| 0       2 ", "| 0       0 "),
	)

	It("give a 950 the same key under another id, if it has a bus address", func() {
		table := edited(sample("950"), "NA            | 12", "0000:61:00.0  | 12")
		inside := edited(without(table, "| 0      | Ascend", "4790", "NPU 0", "5150"), "| 1      | Ascend", "| 0      | Ascend")
		Expect(newMachine().shows(inside).devices()[0].Key).To(Equal(newMachine().shows(table).devices()[1].Key))
	})
})
