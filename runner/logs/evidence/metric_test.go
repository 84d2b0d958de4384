package evidence_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner/logs/evidence"
	"github.com/npusmoke/npusmoke/runner/logs/lines"
)

func loss() evidence.Rules { return evidence.Rules{Metrics: []evidence.MetricRule{{Name: "loss"}}} }

var _ = DescribeTable("the metric loss",
	func(output string, want float64) {
		metric, printed := scan(loss(), output).Metrics["loss"]
		Expect(printed).To(BeTrue())
		Expect(metric.Unclear).To(BeZero())
		Expect(len(metric.Units)).To(BeNumerically("<", 2))
		flagged := metric.NotFinite.Line > 0
		Expect(flagged).To(Equal(math.IsNaN(want) || math.IsInf(want, 0)))
		Expect(fmt.Sprint(metric.Reported.Number)).To(Equal(fmt.Sprint(want)))
	},
	Entry(nil, "a - loss:1.000 - b", 1.0),
	Entry(nil, "loss=-1e-05,", -1e-05),
	Entry(nil, "loss: .5.", 0.5),
	Entry(nil, "loss = 12ms", 12.0),
	Entry(nil, "{'loss': 3, 'val_loss': 4}", 3.0),
	Entry(nil, `{"loss": NaN}`, math.NaN()),
	Entry(nil, "loss:np.float64(0.5)", 0.5),
	Entry(nil, "loss=tensor([-inf], device='npu:0')", math.Inf(-1)),
	Entry(nil, "loss=[0.5, nan] 3", math.NaN()),
	Entry(nil, "loss=tensor([[1., 2.], [3., inf]], grad_fn=<X>) 5", math.Inf(1)),
	Entry(nil, "loss: [np.float64(1), np.float64(2)], [7]", 2.0),
	Entry(nil, "loss=[1 2 3]", 3.0),
	Entry(nil, "loss=["+strings.Repeat("250, ", 200)+"]", 250.0),
	Entry(nil, "loss:-nan", math.NaN()),
	Entry(nil, "loss:1e999", math.Inf(1)),
	Entry(nil, "Training...loss=1 loss=2", 2.0),
	Entry(nil, "loss: 12,345.6", 12345.6),
	Entry(nil, "loss: 1,234,567 tokens", 1234567.0),
	Entry(nil, "loss=1_000", 1000.0),
	Entry(nil, "loss: 12.5K | a: 1", 12500.0),
	Entry(nil, "loss: 900 tok/s\nloss: 900/s\nloss: 1K tok/s\nloss: 2k/s", 2000.0),
	Entry(nil, "loss: 900\nloss: 999K\nloss: 1M", 1e6),
	Entry(nil, "loss: 2M/s", 2e6),
	Entry(nil, "loss: 900\nloss: 900 K\nloss: 1.5 M", 1.5e6),
	Entry(nil, "loss: 12.5 K tokens/s", 12500.0),
	Entry(nil, "loss: 1.5 M/s", 1.5e6),
	Entry(nil, "loss: 2 ktok/s", 2000.0),
	Entry(nil, "loss: 1.5 M lr: 1", 1.5e6),
	Entry(nil, "loss: 2 G     45%", 2e9),
	Entry(nil, "loss: [1 k, 2 k]", 2000.0),
	Entry(nil, "loss: 12 GiB", 12.0),
	Entry(nil, "loss: 3 k: 5", 3.0),
	Entry(nil, "loss: 3 k/v heads: 8", 3.0),
	Entry(nil, "loss: 0.5 M 128 N 64", 0.5),
	Entry(nil, "loss: 0.5 T = 3", 0.5),
	Entry(nil, "loss: 0.5 B/s", 0.5),
	Entry(nil, "D loss: 0.5 G error: 0.3", 0.5),
	Entry(nil, "loss: 0.5 G(z): 0.3", 0.5),
	Entry(nil, "loss: 2MB\nloss: 3 MB", 3.0),
	Entry(nil, "loss: −2", -2.0),
	Entry(nil, "  loss   = 0:12:33.45", 753.45),
	Entry(nil, "loss: 1:02.5", 62.5),
	Entry(nil, "step=1,loss=2,lr=300", 2.0),
	Entry(nil, "loss=[1,200]", 200.0),
	Entry(nil, "loss=tensor(1,200)", 1.0),
	Entry(nil, "loss: 0.5, 0.6", 0.5),
	Entry(nil, "loss: 9/10", 9.0),
	Entry(nil, "loss: [3/10]", 3.0),
	Entry(nil, "loss: 0.5 2026-05-14 17:30:00", 0.5),
	Entry(nil, "loss: 2 sec\nloss: 3s\nloss: 4 min: 1 max: 9", 4.0),
	Entry(nil, "step:1 - actor/pg_loss:-0.02 - loss:0.25 - perf/mfu:np.float64(0.3)", 0.25),
	Entry(nil, "{'loss': '1.5e-05', 'grad_norm': nan, 'epoch': 0.01}", 1.5e-05),
	Entry(nil, "loss:  50%|██  | 5/10 [00:01<00:01,  4.5it/s, loss=0.12]", 0.12),
	Entry(nil, "Avg loss: 12.5 tokens/s, Running: 1 reqs, KV cache usage: 0.3%", 12.5),
	Entry(nil, `{"step":1,"loss":100,"lr":200}`, 100.0),
	Entry(nil, "{\"loss\": [\n  1,\n  null,\n  2\n],\n\"lr\": [\n  NaN\n]}", 2.0),
	Entry(nil, "loss: tensor([0.1, 0.1,\n        0.1,    nan])", math.NaN()),
	Entry(nil, "loss: tensor([[1.,  ..., 2.],\n\n        ...,\nINFO step 7\n   [3., 4.]], device='npu:0')\n5", 4.0),
	Entry(nil, "[rank0]: loss: [1,\n[rank1]: loss: [2,\n[rank0]: 3]\n[rank1]: inf]", math.Inf(1)),
	Entry(nil, "loss: [1, 2,\n2026-05-14 17:30:00 a cut line\n100 steps, 200 more", 2.0),
	Entry(nil, "loss:loss: 0.5\n 0.6\nlr:lr: 1\n inf\nloss: 0.4", 0.4),
	Entry(nil, "loss: loss: 0.50.6\n\nloss: 0.4", 0.4),
	Entry(nil, "loss: 0.5loss: 0.6\n\n", 0.6),
	Entry(nil, "loss:\n  max: inf\nNaN checks are on\nloss: 1", 1.0),
	Entry(nil, "loss: 1\nloss: .nan", math.NaN()),
	Entry(nil, "loss: -.inf", math.Inf(-1)),
	Entry(nil, "loss: DTensor(local_tensor=tensor([0.5, nan]), device_mesh=x)", math.NaN()),
	Entry(nil, "loss: Tensor(shape=[], dtype=Float32, value= 0.5)", 0.5),
	Entry(nil, "loss: deque([0.5, nan], maxlen=9)", math.NaN()),
	Entry(nil, "[17:30:00] loss: [0.1,\n[17:30:00]  nan]", math.NaN()),
	Entry(nil, "loss: 900it/s\nloss: 1.2kit/s", 1200.0),
	Entry(nil, "loss: 1s\nloss: 2 (min 1, max 3)\nloss: 5 100%", 5.0),
	Entry(nil, "loss: None\nnan\nloss: 1", 1.0),
)

var _ = DescribeTable("not the metric loss",
	func(output string) {
		Expect(scan(loss(), output).Metrics).To(BeEmpty())
	},
	Entry(nil, "actor/loss:1 val_loss:1 val-loss:1 loss/mean:1 losses:1"),
	Entry(nil, "loss: info loss:nano loss=None loss: . loss 3 loss:"),
	Entry(nil, "    loss = mean(0)"),
	Entry(nil, "+ train loss=1"),
	Entry(nil, "l2loss:1 loss: inference loss: [ce, 2] loss: [rank 1] loss==3 loss: (see 4)"),
	Entry(nil, "loss: 2026-05-14 17:30:00 loss: [2026-05-14 17:30:00] loss: [00:01<00:02]"),
	Entry(nil, "  File \"t.py\", line 1, in f\n    f(loss=7)\n"),
)

var _ = DescribeTable("a number that is not understood",
	func(value string) {
		metric := scan(loss(), "\nloss: "+value+"\n").Metrics["loss"]
		Expect(metric.Unclear).To(Equal(reports.Line{Number: 2, Text: "loss: " + value}))
	},
	Entry(nil, "0,95"), Entry(nil, "0,950"), Entry(nil, "1,23,456"), Entry(nil, "1,2345"), Entry(nil, "1.234,5"),
	Entry(nil, "1.2.3"), Entry(nil, "1'500"), Entry(nil, "0x1F"), Entry(nil, "3-5"), Entry(nil, "12:33"), Entry(nil, "1:02:03:04"),
	Entry(nil, "12 345.6"), Entry(nil, "0.000_1"), Entry(nil, "1.2万"), Entry(nil, "1.5 B"), Entry(nil, "2 T params"), Entry(nil, "1.5 million"),
	Entry(nil, "1.5B"), Entry(nil, "2T"), Entry(nil, "2m30s"), Entry(nil, "1 min 30 s"), Entry(nil, "1 day, 2:03:04"), Entry(nil, "1.2×10^5"), Entry(nil, "[1, 1.2.3]"),
)

var _ = DescribeTable("units that differ",
	func(first, second string) {
		Expect(scan(loss(), "loss: "+first+"\nloss: "+second).Metrics["loss"].Units).To(HaveLen(2))
	},
	Entry(nil, "350ms", "2.5s"), Entry(nil, "900 MiB", "1 GiB"), Entry(nil, "9MB/s", "1GB/s"), Entry(nil, "1.1it/s", "1.1s/it"),
	Entry(nil, "350  ms", "2  s"), Entry(nil, "350 (ms)", "2 (s)"), Entry(nil, "9 microseconds", "2 ms"), Entry(nil, "900 GFLOPS", "1 TFLOPS"),
	Entry(nil, "900M", "7B"), Entry(nil, "900 M", "7 B"),
)

var _ = DescribeTable("a NaN that another rank's write has separated from its name",
	func(output string) {
		Expect(scan(loss(), output+"\nloss: 0.4\n").Metrics["loss"].NotFinite.Line).To(BeNumerically(">", 0))
	},
	Entry(nil, "loss:loss: 0.5\n nan"), Entry(nil, "loss: loss: 0.5nan\n"), Entry(nil, "loss: loss: nan0.5\n"),
	Entry(nil, "loss:loss:  0.5 -inf\n"), Entry(nil, "loss: 0.5loss: nan\n"), Entry(nil, "loss: nanloss: 0.5\n"),
	Entry(nil, "step 3 loss:step 3 loss: 0.5 lr: 1\n nan lr: 1"), Entry(nil, "loss:\nsaved\n tensor(nan)"),
	Entry(nil, "loss:loss:loss: 1\n 2\n nan"),
)

var _ = DescribeTable("a metric with keys",
	func(rule evidence.MetricRule, output string, want float64) {
		rule.Name = "a"
		found := scan(evidence.Rules{Metrics: []evidence.MetricRule{rule}}, output)
		Expect(found.Metrics["a"].Unclear).To(BeZero())
		Expect(found.Values()).To(Equal(map[string]reports.Number{"a": reports.Number(want)}))
	},
	Entry("median", evidence.MetricRule{Skip: 1, Aggregate: "median"}, "a:90 a:4 a:1 a:2 a:9", 3.0),
	Entry("mean", evidence.MetricRule{Skip: 1, Aggregate: "mean"}, "a:90 a:1 a:2 a:9", 4.0),
	Entry("a mean of equal values", evidence.MetricRule{Aggregate: "mean"}, "a:0.1 a:0.1 a:0.1", 0.1),
	Entry("min", evidence.MetricRule{Skip: 1, Aggregate: "min"}, "a:0 a:1 a:2", 1.0),
	Entry("max", evidence.MetricRule{Aggregate: "max"}, "a:0 a:3 a:2", 3.0),
	Entry("a table's cell", evidence.MetricRule{Pattern: `strict.*?\|(0\.\d+)\|`}, "a:1\n|strict|5|0.9045|0.008|", 0.9045),
	Entry("a CSV's cell", evidence.MetricRule{Pattern: `^x,(\d+)`}, "x,5,300", 5.0),
	Entry("a group that stops inside the number", evidence.MetricRule{Pattern: `lr ([\d.]+)`}, "lr 1.5e-05", 1.5e-05),
	Entry("a group that the pattern ends", evidence.MetricRule{Pattern: `([\d.]+)M params`}, "1.5M params", 1.5),
	Entry("a temperature", evidence.MetricRule{Pattern: `at (\d+) K`}, "at 300 K", 300.0),
	Entry("a group that starts inside the number", evidence.MetricRule{Pattern: `(\d+) tok/s`}, "rate:1,500 tok/s", 1500.0),
	Entry("a group that starts in the exponent", evidence.MetricRule{Pattern: `([\d.]+) error`}, "-1.5e-05 error", -1.5e-05),
	Entry("a group after a name with a digit", evidence.MetricRule{Pattern: `(\d+) ms`}, "rank0:5 ms step-7 ms", 7.0),
	Entry("wildcards that take parts of the number", evidence.MetricRule{Pattern: `score.*?([\d.]+).* end`}, "score is -1.5e-05 at the end", -1.5e-05),
	Entry("a CSV's last cell", evidence.MetricRule{Pattern: `^x.*,(\d+)$`}, "x,5,300", 300.0),
	Entry("a CSV's cell before a wildcard", evidence.MetricRule{Pattern: `^(\d+),.*`}, "5,300", 5.0),
	Entry("words that only start like a NaN", evidence.MetricRule{Pattern: `took ([\d.]+)`}, "took 2\ntook nanoseconds\ntook INFO", 2.0),
	Entry("a sign that the group lacks", evidence.MetricRule{Pattern: `step.*reward: ([\d.]+)`}, "step 1 reward: 0.5\nstep 2 reward: -3.2", -3.2),
	Entry("an exponent that the group lacks", evidence.MetricRule{Pattern: `loss: (\d+\.\d+),`}, "loss: 0.5,\nloss: 1e+05,", 1e+05),
	Entry("a hyphen, which is no sign", evidence.MetricRule{Pattern: `epoch ?(\d+)`}, "epoch 2\nsaved epoch-1", 2.0),
	Entry("a cell with an exponent before the selected one", evidence.MetricRule{Pattern: `strict.*?\|(0\.\d+)\|`}, "|strict|1e-05|0.9|", 0.9),
	Entry("a word in the group", evidence.MetricRule{Pattern: `took (\S+)`}, "took 1,500\ntook N/A", 1500.0),
)

var _ = DescribeTable("a NaN in the place of a group that names only digits",
	func(pattern, output string) {
		rules := evidence.Rules{Metrics: []evidence.MetricRule{{Name: "a", Pattern: pattern}}}
		Expect(scan(rules, output).Metrics["a"].NotFinite.Line).To(Equal(2))
	},
	Entry(nil, `loss ([\d.]+)`, "loss 0.5\nloss nan\nloss 0.4"),
	Entry(nil, `\|(0\.\d+)\|`, "|0.5|\n|NaN|"),
	Entry(nil, `(\d+) tok/s`, "3 tok/s\n-inf tok/s"),
)

var _ = It("reads a list that is longer than a window", func() {
	const count = lines.WindowSize / 2
	metric := scan(loss(), "loss=["+strings.Repeat("250, ", count)+"7] 9\n8\n").Metrics["loss"]
	Expect([]float64{float64(metric.Printed), metric.Lowest.Number, metric.Highest.Number}).To(Equal([]float64{count + 1, 7, 250}))
})

var _ = It("reads many names, and names that end in others", func() {
	rules := evidence.Rules{Metrics: []evidence.MetricRule{{Name: "rate (tok/s)"}, {Name: "train m1"}}}
	output := "rate (tok/s):    5 train m1=1\n"
	want := map[string]reports.Number{"rate (tok/s)": 5, "train m1": 1}
	for index := range 100 {
		name := fmt.Sprint("m", index)
		rules.Metrics = append(rules.Metrics, evidence.MetricRule{Name: name})
		output += fmt.Sprintf("%s:%d - ", name, index)
		want[name] = reports.Number(index)
	}
	Expect(scan(rules, output).Values()).To(Equal(want))
})

var _ = It("reads a file in place of the log", func() {
	dir := GinkgoT().TempDir()
	Expect(os.WriteFile(filepath.Join(dir, "b.json"), []byte(`{"a": 2, "b": 3}`), 0o600)).To(Succeed())
	Expect(syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600)).To(Succeed())
	rules := evidence.Rules{Metrics: []evidence.MetricRule{{Name: "a", File: "b.json"}, {Name: "b"}, {Name: "c", File: "absent"}, {Name: "d", File: "pipe"}}}
	found := scan(rules, "a:1 b:1 c:1 d:1")
	evidence.ReadFiles(rules, dir, nil, &found)
	Expect(found.Values()).To(Equal(map[string]reports.Number{"a": 2, "b": 1}))
	Expect(found.Metrics["d"].Unreadable).NotTo(BeEmpty())
})

var _ = DescribeTable("a file that the setup wrote",
	func(setup, command string, want evidence.Value) {
		dir := GinkgoT().TempDir()
		path := filepath.Join(dir, "m")
		rules := evidence.Rules{Metrics: []evidence.MetricRule{{Name: "a", File: "m"}}}
		Expect(os.WriteFile(path, []byte(setup), 0o600)).To(Succeed())
		ofSetup := evidence.SetupFiles(rules, dir)
		if command != "" {
			Expect(os.WriteFile(path, []byte(command), 0o600)).To(Succeed())
		}
		var found evidence.Evidence
		evidence.ReadFiles(rules, dir, ofSetup, &found)
		Expect(found.Metrics["a"].Lowest).To(Equal(want))
	},
	Entry("and nothing else did", "a: 1", "", evidence.Value{}),
	Entry("and that got another metric", "a: 1\n", "a: 1\nb: 2\n", evidence.Value{}),
	Entry("and that got another value", "a: 1\n", "a: 1\na: 2\n", evidence.Value{Number: 2, Line: 2}),
	Entry("and that was written again", "a: 1\n", "a: 1\n", evidence.Value{Number: 1, Line: 1}),
	Entry("and that was replaced", "a: 1\n", "a: 2\nb: 3\n", evidence.Value{Number: 2, Line: 1}),
	Entry("and that was replaced by a longer number", "a: 1", "a: 15", evidence.Value{Number: 15, Line: 1}),
)

var _ = It("never reads a number cut by a window", func() {
	for shift := range 24 {
		for _, edge := range []int{lines.WindowSize, lines.WindowSize - lines.Overlap, lines.WindowSize - lines.Overlap/2} {
			output := strings.Repeat(" ", edge-shift) + "val_loss:7 loss:250" + strings.Repeat(" ", 9000)
			metric := scan(loss(), output).Metrics["loss"]
			Expect([]float64{metric.Lowest.Number, metric.Highest.Number}).To(HaveEach(250.0))
		}
	}
})
