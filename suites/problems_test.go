package suites

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// refused expects this problem and no other.
func refused(text string, line int, cause string) {
	GinkgoHelper()
	Expect(parseText(text)).Error().To(MatchError(And(
		HavePrefix(fmt.Sprintf("c.toml:%d: ", line)), ContainSubstring(cause), Not(ContainSubstring("\n")))))
}

var _ = Describe("A bad catalog", func() {
	DescribeTable("has a bad key in a suite", func(keys, cause string) {
		refused(sound+keys, 5+strings.Count(keys, "\n"), cause)
	},
		Entry(nil, `timeuot = "5s"`, `unknown key "timeuot"; did you mean "timeout"?`),
		Entry(nil, `TIMEOUT = "5s"`, `did you mean "timeout"?`),
		Entry(nil, `zzzzz = 1`, "choose from id, name"),
		Entry(nil, `"\u001b[2J" = 1`, `unknown key "\x1b[2J"`),
		Entry(nil, `num_npus = 8`, "belongs at the top of the file"),
		Entry(nil, `needs = { file = ["a"] }`, `did you mean "files"?`),
		Entry(nil, `needs.programs = "ray"`, "put it in brackets"),
		Entry(nil, `needs = ["a"]`, "must be a table, not an array"),
		Entry(nil, `timeout = "soon"`, `"soon" is not a duration`),
		Entry(nil, `timeout = 30`, "a duration in quotes"),
		Entry(nil, `timeout = "0s"`, "must be from 1ms"),
		Entry(nil, `grace = "-1s"`, "must be from 0s"),
		Entry(nil, `estimate = "9000h"`, "to 8760h"),
		Entry(nil, `devices = "many"`, "must be a whole number, not a string"),
		Entry(nil, `devices = 1025`, "from 0 to 1024"),
		Entry(nil, `retries = -1`, "from 0 to 100, not -1"),
		Entry(nil, `retries = 99999999999999999999`, "from 0 to 100"),
		Entry(nil, `exclusive = "yes"`, "true or false"),
		Entry(nil, `disabled = true`, "takes the reason"),
		Entry(nil, `disabled = " "`, "is empty"),
		Entry(nil, `format = "pytset"`, `did you mean "pytest"?`),
		Entry(nil, `tolerate = [0]`, "from 1 to 255"),
		Entry(nil, `title = "a\u0000"`, "NUL"),
		Entry(nil, `title = 2026-01-02`, "not a date"),
		Entry(nil, `tags = ["01"]`, "taken for an id"),
		Entry(nil, `tags = ["-q"]`, "taken for a flag"),
		Entry(nil, `tags = ["a "]`, "a space at one end"),
		Entry(nil, `tags = ["`+strings.Repeat("a", 201)+`"]`, "longer than 200 bytes"),
		Entry(nil, `linger = "1m"`, "this suite has none"),
		Entry(nil, `builtin = "burnin"`, "either a command or a builtin"),
		Entry(nil, `with = { url = "x" }`, "settings of a builtin"),
		Entry(nil, `markers = ['(']`, "missing closing )"),
		Entry(nil, `markers = ['(?<=a)b']`, "RE2 has no look-around"),
		Entry(nil, `markers = ['a(?!b)']`, "RE2 has no look-around"),
		Entry(nil, `markers = ["step:1\b"]`, "single quotes"),
		Entry(nil, `markers = ["a\nb"]`, "line break"),
		Entry(nil, `markers = ['done|']`, "matches an empty line"),
		Entry(nil, `forbid = ['']`, "matches an empty line"),
		Entry(nil, `forbid = ['`+strings.Repeat("a", 4097)+`']`, "longer than 4096 bytes"),
		Entry(nil, "markers = [\n  'fine',\n  # a comment\n  '[z-a]']", "invalid character class range"),
		Entry(nil, "markers = [\n  'fine',\n  7]", "must be a string"),
		Entry(nil, `env = { "A=B" = 1 }`, "not a variable's name"),
		Entry(nil, `env.1A = 1`, "not a variable's name"),
		Entry(nil, `env."" = 1`, "not a variable's name"),
		Entry(nil, `env.A = [1]`, "not an array"),
		Entry(nil, `env.A = "\u0000"`, "NUL"),
		Entry(nil, `env.NUM_NPUS = 8`, "use num_npus"),
		Entry(nil, `env.ASCEND_RT_VISIBLE_DEVICES = "0,1"`, "export it before"),
		Entry(nil, `env.DEVICE_NAME = "npu"`, "follows backend"),
		Entry(nil, `env.NPUSMOKE_RUN_ID = "x"`, "sets NPUSMOKE_RUN_ID itself"),
		Entry(nil, `[suite.metric]`, "[[suite.metric]], in double brackets"),
		Entry(nil, `[[metric]]`, `starts with "suite."`),
		Entry(nil, `[[suite.metric]]`, "this metric has no name"),
		Entry(nil, `metric = ["loss"]`, "must be a table"),
		Entry(nil, `metric = [{ name = "loss:" }]`, "ends in its separator"),
		Entry(nil, "metric = [{ name = 'm' },\n{ name = 'm' }]", "already used on line 5"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\nmin = 2\nmax = 1", "below min"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\nmin = nan", "finite"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\nmax = '1'", "must be a number"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\ntolerance = 0.1", "add history"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\nhistory = 'steady'\ntolerance = 5", "write 5% as 0.05"),
		Entry(nil, "[[suite.metric]]\nname = 'm'\ntimeout = '1m'", "belongs right under [[suite]]"),
		Entry("a long title", "title = '"+strings.Repeat("a", maxTitleBytes+1)+"'", "title is longer than 10000 bytes"),
		Entry("a long script", "setup = '"+strings.Repeat("a", maxArgumentBytes+1)+"'", "setup is longer than 131071 bytes"),
		Entry("a long argument", "setup = ['a', '"+strings.Repeat("a", maxArgumentBytes+1)+"']", "put it in a script file"),
		Entry("a long variable", "env.A = '"+strings.Repeat("a", maxArgumentBytes-1)+"'", "put the value in a file"),
		Entry(nil, `min_passed = 3`, `add format = "pytest"`),
		Entry(nil, "format = 'unittest'\nmin_passed = 0", "from 1 to"),
		Entry(nil, `setup = []`, "setup names no program"),
		Entry(nil, `teardown = 1`, "teardown must be a string for bash or an array"),
		Entry(nil, `skip_codes = [0]`, "from 1 to 255"),
		Entry(nil, "tolerate = [5, 134]\nskip_codes = [5]", "exit code 5 is in both"),
		Entry(nil, `known_failure = true`, "takes the reason"),
		Entry(nil, `until = 2027-01-31`, "add known_failure"),
		Entry(nil, "known_failure = 'a bug'\nuntil = '2027-02-30'", "a day of the calendar"),
		Entry(nil, "known_failure = 'a bug'\nuntil = 2027-01-31T10:00:00", "a day of the calendar"),
		Entry(nil, `from_zero = 1`, "true or false"),
		Entry(nil, `metric = [{ name = "m", pattern = 'rate \d+' }]`, "has 0 groups"),
		Entry(nil, `metric = [{ name = "m", pattern = '(a|b) (\d+)' }]`, "has 2 groups"),
		Entry(nil, `metric = [{ name = "m", pattern = '(\d+' }]`, "missing closing )"),
		Entry(nil, `metric = [{ name = "m", file = "a/../../b" }]`, "not a file in the suite's artifacts"),
		Entry(nil, `metric = [{ name = "m", file = "/tmp/b" }]`, "not a file in the suite's artifacts"),
		Entry(nil, `metric = [{ name = "m", file = "$NPUSMOKE_ARTIFACTS/b" }]`, "not a file in the suite's artifacts"),
		Entry(nil, `metric = [{ name = "m", skip = -1 }]`, "from 0 to"),
		Entry(nil, `metric = [{ name = "m", aggregate = "average" }]`, "choose from last, mean"),
		Entry(nil, "[suite.env]\nformat = 'pytest'", "belongs right under [[suite]]"),
		Entry(nil, "[suite.env]\nmarkers = ['done']", "belongs right under [[suite]]"),
		Entry(nil, "[suite.env]\nbackend = 'cpu'", "belongs at the top of the file"),
		Entry(nil, "[suite.env]\nmax = 5", "belongs right under [[suite.metric]]"),
		Entry(nil, `name = "b"`, `"name" is already defined`),
		Entry(nil, `title = echo`, "put a text in quotes"),
		Entry(nil, `after = [0]`, "after takes names, not ids"),
		Entry(nil, `timeout = 5m`, "not valid TOML"),
		Entry(nil, `markers = ["\d"]`, "in 'single quotes'"),
		Entry(nil, "tags = ['a'，'b']", "U+FF0C '，'; retype it"),
		Entry(nil, "title =\u00a0'a'", "U+00A0; retype it"),
		Entry(nil, "title = '\xb2\xe2'", "save the file as UTF-8"),
	)

	DescribeTable("has a bad setting for a built-in suite", func(keys, cause string) {
		refused("[[suite]]\nid = 0\nname = 'a'\n"+keys, 4+strings.Count(keys, "\n"), cause)
	},
		Entry(nil, `builtin = "burn-in"`, `did you mean "burnin"?`),
		Entry(nil, "builtin = 'rollout'\nwith = 1", "must be a table"),
		Entry(nil, "builtin = 'rollout'\n[suite.with]\nmodle = 'm'", `did you mean "model"?`),
		Entry(nil, "builtin = 'rollout'\nwith.URL = 'http://a'", `did you mean "url"?`),
		Entry(nil, "builtin = 'rollout'\nwith.model = 1", "must be a string, not a whole number"),
		Entry(nil, "builtin = 'rollout'\nwith.model = ''", "model is empty"),
		Entry(nil, "builtin = 'scheduler'\nwith.policy = ' '", "policy is empty"),
		Entry(nil, "builtin = 'rollout'\nwith.offline = 'no'", "must be true or false"),
		Entry(nil, "builtin = 'rollout'\nwith.serve = 'vllm'", "must be an array"),
		Entry(nil, "builtin = 'rollout'\nwith.serve = ['vllm', '{port}', 1]", "each element of with.serve must be a string"),
		Entry(nil, "builtin = 'inference'\nwith.budget = 60", "a duration in quotes"),
		Entry(nil, "builtin = 'inference'\nwith.budget = 'soon'", "not a positive duration"),
		Entry(nil, "builtin = 'scheduler'\nwith.seed = 1.5", "must be a whole number"),
		Entry(nil, "builtin = 'scheduler'\nwith.seed = inf", "finite"),
		Entry(nil, "builtin = 'scheduler'\nwith.seed = -1", "with.seed: -1 is negative"),
	)

	DescribeTable("is bad as a whole", refused,
		Entry(nil, "", 1, "no [[suite]]"),
		Entry(nil, sound+"\n# why\ntitle = '''\nopen\nstill", 9, "in the value that starts on line 7"),
		Entry(nil, "[[suite]]\ntags = ['a',\nid = 1", 3, "in the value that starts on line 2"),
		Entry(nil, "backend = 'npu'\n"+sound, 1, `unknown backend "npu"; did you mean "ascend"?`),
		Entry(nil, "backend = 'GPU'\n"+sound, 1, `did you mean "nvidia"?`),
		Entry(nil, "backend = 'acsend'\n"+sound, 1, `did you mean "ascend"?`),
		Entry(nil, "num_npus = 0\n"+sound, 1, "from 1 to 1024"),
		Entry(nil, "cleanup.workers = ['']\n"+sound, 1, "is empty"),
		Entry(nil, "[[rule]]\ncategory = 'config'\n"+sound, 1, "this rule has no pattern"),
		Entry(nil, "[[rule]]\npattern = 'x'\ncategory = 'device_oom'\n"+sound, 3, `did you mean "device-oom"?`),
		Entry(nil, "[[suites]]\nid = 0", 1, `did you mean "suite"?`),
		Entry(nil, "\n[suite]\nid = 0", 2, "[[suite]], in double brackets"),
		Entry(nil, "\n[[suite]]\nname = 'a'\ncommand = 'true'", 2, "this suite has no id"),
		Entry(nil, "\n[[suite]]\nid = 0\nname = 'a'", 2, "this suite has no command"),
		Entry(nil, "[[suite]]\nid = 0\nname = 'a'\ncommand = []", 4, "names no program"),
		Entry(nil, "[[suite]]\nid = 0\nname = 'a'\ncommand = true", 4, "a string for bash or an array"),
		Entry(nil, sound+"[[suite]]\nname = 'b'\ncommand = 'true'\nid = 0", 8, "id 0 is already used on line 2"),
		Entry(nil, sound+"[[suite]]\nid = 1\ncommand = 'true'\nname = 'a'", 8, `name "a" is already used on line 3`),
	)

	It("has all of its problems listed in the file's order, also past a syntax error", func() {
		_, err := parseText("num_npus = 0\n[[suite]]\nid = 5 5\n[[suite]]\nretries = -1\nid = 1\ncommand = 'true'\n")
		Expect(strings.Split(err.Error(), "\n")).To(HaveExactElements("the catalog has 4 problems:",
			HavePrefix("c.toml:1: num_npus"), HavePrefix("c.toml:3: not valid TOML"),
			"c.toml:4: this suite has no name", HavePrefix("c.toml:5: retries")))
	})

	It("is refused unread if it has far too many entries", func() {
		for _, part := range []string{"\n", "1,", "a.", "[", "{"} {
			Expect(parseText(strings.Repeat(part, maxParts+1))).Error().To(MatchError(ContainSubstring("over the limit of 2000000 lines")))
		}
	})

	It("has more suites than the limit", func() {
		refused(strings.Repeat("[[suite]]\n", maxSuites+1), maxSuites+1, "the limit is 50000")
	})

	It("has only its first 200 problems listed", func() {
		_, err := parseText(strings.Repeat(sound, 151))
		Expect(strings.Split(err.Error(), "\n")).To(And(HaveLen(201), ContainElement("the catalog has more than 200 problems:")))
	})
})

func FuzzParse(f *testing.F) {
	fixture, err := os.ReadFile("testdata/format1.toml")
	NewWithT(f).Expect(err).NotTo(HaveOccurred())
	f.Add(string(fixture))
	f.Add(sound + "with.serve = [{a = 1}]\n[[suite]]\nx = '")
	located := regexp.MustCompile(`^(c\.toml:[1-9]\d*: \PC.*|the catalog has (more than )?\d+ problems:)$`)
	f.Fuzz(func(t *testing.T, text string) {
		g := NewWithT(t)
		catalog, err := parseText(text)
		if err == nil {
			g.Expect(catalog.Suites).To(HaveEach(And(
				HaveField("ID", BeNumerically(">=", 0)), HaveField("Name", Not(BeEmpty())), HaveField("Timeout", BeNumerically(">", 0)))))
			return
		}
		for line := range strings.SplitSeq(err.Error(), "\n") {
			if !located.MatchString(line) || strings.ContainsAny(line, "\x1b\r") {
				t.Fatalf("a line without a place, or with a control character: %q", line)
			}
		}
	})
}

// FuzzPattern compares the check, which does not compile a pattern, with what the compiled pattern does.
func FuzzPattern(f *testing.F) {
	for _, seed := range []string{"a", "a*", "^$", `\b`, `\B`, "(a|)+", "a{0,2}", "(b?){2}", "a{1}b?", "(", `(?m)^\z`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if len(pattern) > 200 || strings.ContainsAny(pattern, "\b\r\n") {
			return
		}
		compiled, err := regexp.Compile(pattern)
		if fault := patternFault(pattern); (fault == "") != (err == nil && !compiled.MatchString("")) {
			t.Fatalf("the check says %q, and the compiler %v", fault, err)
		}
	})
}
