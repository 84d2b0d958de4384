package runner_test

import (
	"os"
	"os/exec"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/npusmoke/npusmoke/reports"
	"github.com/npusmoke/npusmoke/runner"
)

const (
	tolerated = reports.Tolerated
	done      = `markers = ["^done"]`
	pytest    = `format = "pytest"`
	aiCore    = "echo 'RuntimeError: ACL stream synchronize failed, error code:507015, AI Core exception'"
	traceback = `printf 'Traceback (most recent call last):\n  File "t.py", line 1, in <module>\nKeyError: 1\n'`
)

// withPrograms has a "pytest" that prints a summary and then runs its argument, and an "abort".
func withPrograms() box {
	b := newBox()
	b.write("bin/abort", "#!/bin/sh\nulimit -c 0\nkill -ABRT $$\n")
	b.write("bin/pytest", "#!/bin/sh\necho '=== test session starts ==='\necho '=== 1 passed in 0.01s ==='\nexec ${1:-true}\n")
	b.write("all.sh", "set -e\npytest abort\npytest\n")
	return b
}

func rounds(scripts string) string { return "for script in " + scripts + `; do sh -c "$script"; done` }

var _ = DescribeTable("A suite is judged by its steps and by what it printed last", func(table string, outcome reports.Outcome, reason string) {
	b := withPrograms()
	result := b.run(runner.Options{Catalog: b.catalog("", table)})
	Expect(result.Suites[0]).To(And(HaveField("Outcome", outcome), HaveField("Reason", ContainSubstring(reason))))
},
	Entry("a failure in a pipe", suite("false | tee log"), failed, "exit 1 in the step `false`; a command stops at its first failing step, so add `|| true`"),
	Entry("a grep that finds nothing", suite("echo a | grep b\necho end"), failed, "`grep b`"),
	Entry("a probe that may fail", suite("echo a | grep b || true\necho end"), passed, ""),
	Entry("an abort, then more work", suite("pytest abort; pytest", pytest), tolerated, "exit 134 in the step `pytest abort`"),
	Entry("an abort in a step, without evidence", suite("abort; true"), failed, "no markers"),
	Entry("an abort before &&", suite("pytest abort && pytest; true", pytest), failed, "kept `pytest` from running"),
	Entry("an abort that chooses a branch", suite("if pytest abort; then pytest; else echo failed; fi", pytest), failed, "kept `pytest` from running"),
	Entry("an abort, then the shell's own marker", suite("abort\necho done", done), failed, "add a marker that the step itself prints"),
	Entry("the same marker before and after an abort", suite("sh -c 'echo done; abort'; echo done", done), tolerated, "after complete evidence"),
	Entry("an abort, then a helper's marker", suite("log() { echo $*; }; abort; log done", done), failed, "the marker came from `log done`"),
	Entry("an abort that the command makes exit 1", suite("echo done; abort || exit 1", done), failed, "because `abort` aborted; remove its test"),
	Entry("a round that aborts before its marker", suite(rounds("'echo done; abort' abort 'echo done'"), done, `setup = "echo up"`), failed, "the loop's round from line 4 aborted"),
	Entry("a round with only the first marker", suite(rounds("'echo a; echo b' 'echo a; abort'"), `markers = ["^a", "^b"]`), failed, "without the marker of the other"),
	Entry("rounds that abort after their markers", suite(rounds("'echo done' 'printf done; exit 134' 'echo done; abort'"), done), tolerated, ""),
	Entry("rounds with markers of their own", suite(rounds("'echo a' 'echo b; abort' 'echo a; abort'"), `markers = ["^a", "^b"]`), tolerated, ""),
	Entry("a first round that aborts", suite("while read s; do sh -c \"$s\"; done <<E\nabort\necho done\necho done\nE", done), failed, "round from line 1"),
	Entry("rounds that prepare the work", suite(rounds("abort abort")+"; sh -c 'echo done'", done), tolerated, ""),
	Entry("inner rounds without markers", suite("for n in 1 2; do sh -c 'echo done'; "+rounds("abort abort")+"; done", done), tolerated, ""),
	Entry("rounds whose markers come in any order", suite(rounds("'echo a; echo b; abort' 'echo b; echo a; abort'"), `markers = ["^a", "^b"]`), tolerated, ""),
	Entry("rounds of which the first prints more", suite(rounds("'echo a; echo b' 'echo b; abort'"), `markers = ["^a", "^b"]`), tolerated, ""),
	Entry("an abort after the rounds", suite(rounds("'echo done' true")+"; abort", done), tolerated, ""),
	Entry("a marker that only the last round prints", suite(rounds("abort abort 'echo done'"), done), tolerated, ""),
	Entry("rounds that wait for jobs", suite("for n in 1 2; do sh -c 'echo done; exit 134' & jobs+=($!); done; for job in ${jobs[@]}; do wait $job; done", done), tolerated, ""),
	Entry("rounds behind a buffer", suite(rounds("'echo done; exit 134' 'echo done; exit 134' true")+" | sort", done), tolerated, ""),
	Entry("a test run that only skips", suite("pytest; sh -c 'echo 1 skipped in 0.1s'", pytest), failed, "if one run may skip all its tests, set min_passed"),
	Entry("the same under min_passed", suite("pytest; sh -c 'echo 1 skipped in 0.1s'", pytest, "min_passed = 1"), passed, ""),
	Entry("a run without tests under min_passed", suite("pytest; sh -c 'echo no tests ran in 0.1s'", pytest, "min_passed = 1"), failed, "passed no test"),
	Entry("an abort, then a program's marker", suite("abort; sh -c 'echo done'", done), tolerated, "went on to complete evidence"),
	Entry("an echo after an abort in a script", suite("bash all.sh; echo done", pytest, done), failed, "proves nothing"),
	Entry("an echo after an abort of pytest", suite("pytest abort; echo done", pytest, done), tolerated, ""),
	Entry("a Python writer whose reader stops", suite("pytest false | grep -q passed"), failed, "BrokenPipeError because `grep -q passed`"),
	Entry("a test run that may fail", suite(`pytest 'echo 1 failed in 0.1s' || true`), failed, "the command lets `pytest"),
	Entry("an abort in a script", suite("bash all.sh", pytest), failed, "add min_passed or markers"),
	Entry("an abort in a script that did enough", suite("bash all.sh", pytest, "min_passed = 1"), tolerated, ""),
	Entry("an abort behind the command's own trap", suite("trap : ERR; pytest abort; pytest", pytest), tolerated, "in the step `pytest abort`"),
	Entry("an abort that the command's own traps hide", suite("trap : DEBUG; eval trap : ERR; pytest abort; pytest", pytest), failed, "own ERR trap"),
	Entry("a device fault before the abort", suite("echo done; "+aiCore+"; abort", done), failed, "line 2 shows a fault"),
	Entry("a device fault in a step before the evidence", suite(aiCore+"; abort; echo done", done), failed, "line 1 shows a fault"),
	Entry("an exception before the abort", suite("echo done; "+traceback+"; abort", done), failed, "KeyError"),
	Entry("an exception before the evidence", suite(traceback+"; echo done; abort", done), tolerated, ""),
	Entry("an exception of teardown", suite("echo done; echo 'Exception ignored in: <function Engine.__del__>'; "+traceback+"; abort", done), tolerated, ""),
	Entry("a log that ends on an exception", suite(traceback), failed, "lost an exit code"),
	Entry("an expected exception, with evidence", suite("echo done; "+traceback, done), passed, ""),
	Entry("a failure in its JUnit file", suite(`echo '<testsuite><testcase name="b"><failure/></testcase></testsuite>' >$NPUSMOKE_ARTIFACTS/j.xml`), failed, "says that b failed"),
	Entry("a skip in its JUnit file", suite(`echo '<testsuite><testcase name="b"><skipped/></testcase></testsuite>' >$NPUSMOKE_ARTIFACTS/j.xml`), passed, ""),
	Entry("a whole command in one element", "command = ['bash all.sh']", failed, "give each word as its own element"),
	Entry("a skip code", suite("exit 5", "skip_codes = [5]", done), reports.Skipped, "exit 5"),
	Entry("a skip code after a forbidden line", suite("echo nan; exit 5", "skip_codes = [5]", `forbid = ["nan"]`), failed, "forbidden"),
	Entry("a setup that fails", suite("touch ran", `setup = "false; true"`), failed, "its setup did not succeed: exit 1 in the step `false`"),
	Entry("a setup that prints the marker", suite("true", `setup = ["echo", "done"]`, done), failed, "no line matched"),
	Entry("a setup that writes the metric", suite("true", `setup = 'echo a: 1 >"$NPUSMOKE_ARTIFACTS/m"'`, `metric = [{name = "a", file = "m"}]`), failed, "never written"),
	Entry("a setup that hangs", suite("true", `setup = "sleep 99"`, `timeout = "200ms"`), reports.TimedOut, "its setup"),
	Entry("a teardown that fails", suite("true", `teardown = "exit 3"`), failed, "its teardown did not succeed: exit 3"),
	Entry("a teardown that prints a forbidden line", suite("true", `teardown = "echo nan"`, `forbid = ["nan"]`), passed, ""),
	Entry("a variable that names itself", suite(`[[ $PATH == /b:/a:/* && $X == \$HOME ]]`, `env = { PATH = "/b:/a:$PATH", X = "$HOME" }`), passed, ""),
)

var _ = It("A tolerated abort quotes what followed its evidence", func() {
	b := withPrograms()
	result := b.run(runner.Options{Catalog: b.catalog("", suite("echo done; echo 'corrupted size'; exit 134", done, `setup = "echo up"`))})
	Expect(result.Suites[0].AttemptDetails[0].AfterEvidence).To(Equal([]reports.Line{{Number: 3, Text: "corrupted size"}}))
})

var _ = It("A run is exit 4 if every suite was skipped or waived", func() {
	b := newBox()
	const known = `known_failure = "a driver bug"`
	catalog := b.catalog("", suite("exit 5", "skip_codes = [5]"), suite("false", known), suite("true", known))
	Expect(b.run(runner.Options{Catalog: catalog, Selectors: []string{"0", "1"}})).To(endWith(4, reports.Skipped, reports.Waived, reports.Skipped))
	result := b.run(runner.Options{Catalog: catalog, FailFast: true})
	Expect(result).To(endWith(0, reports.Skipped, reports.Waived, passed))
	Expect(result.Suites[2].AttemptDetails[0].Notes).To(ConsistOf(ContainSubstring("remove that key")))
})

var _ = It("A suite that ends just before the run's signal is canceled", func() {
	b := newBox()
	signals := make(chan os.Signal, 1)
	ended := b.start(runner.Options{Catalog: b.catalog("", suite("echo up >up; kill -TERM $$", "retries = 1")), Signals: signals})
	Eventually(b.read).WithArguments("up").ShouldNot(BeEmpty())
	signals <- syscall.SIGTERM
	Eventually(ended).Should(Receive(endWith(143, canceled)))
})

var _ = It("What a source file writes to standard error is a warning", func() {
	b := newBox()
	b.write("env.sh", "echo loading; export A_TOKEN=made-up-value; echo no driver for $A_TOKEN >&2")
	result := b.run(runner.Options{Catalog: b.catalog(`source = ["env.sh"]`, suite("true"))})
	Expect(result.Notes).To(ContainElement(And(HaveField("Warning", true), HaveField("Text", HaveSuffix("standard error: no driver for ***")))))
})

var _ = It("A secret reaches no file of the run folder", func() {
	b := newBox()
	GinkgoT().Setenv("HF_TOKEN", "made-up-one")
	b.write("value", "made-up-two")
	result := b.run(runner.Options{Catalog: b.catalog("",
		suite(`set -x; v=$(cat value); echo "::add-mask::$v"; echo $HF_TOKEN $v | tee $NPUSMOKE_ARTIFACTS/out.txt; false`),
		suite("cat value; false", `markers = ["made.up.two"]`))})
	Expect(result).To(endWith(1, failed, failed))
	found, _ := exec.Command("grep", "-r", "made-up", result.Folder).Output()
	Expect(string(found)).To(BeEmpty())
})

var _ = It("a value of the catalog that a suite names as a secret is in no report", func() {
	b := newBox()
	result := b.run(runner.Options{Catalog: b.catalog("", suite("true made-up-three"), suite(`v=made-up-three; echo "::add-mask::$v"; false`))})
	Expect(result).To(endWith(1, passed, failed))
	found, _ := exec.Command("grep", "-r", "made-up", result.Folder).Output()
	Expect(string(found)).To(BeEmpty())
	Expect(fileOf(result, "events.jsonl")).To(And(ContainSubstring("true ***"), ContainSubstring("run_ended")))
})

var _ = It("a launcher's abort is excused in a subshell or a function, and excuses no later step", func() {
	b := newBox()
	b.write("launch", `printf 'done\nChildFailedError:\n=====\n  exitcode : -6 (pid: 9)\n=====\n'; exit 1`)
	var all []string
	for _, command := range []string{
		"(sh launch); echo end", "(cd . && sh launch); echo end", "f() { sh launch; }; f; echo end",
		"sh launch; (sh -c false); echo end", "(sh launch); sh -c false; echo end", "(sh launch; sh -c false); echo end",
		"if sh launch; then sh -c true; else echo failed; fi",
	} {
		all = append(all, suite(command, done))
	}
	result := b.run(runner.Options{Catalog: b.catalog("", all...)})
	Expect(result).To(endWith(1, tolerated, tolerated, tolerated, failed, failed, failed, failed))
})

var _ = It("latest names the last run that had a suite, wherever its folder is", func() {
	b := newBox()
	catalog := b.catalog("", suite("true"))
	first := b.run(runner.Options{Catalog: catalog})
	b.run(runner.Options{Catalog: catalog, RerunFailed: first.Folder})
	Expect(os.Readlink("logs/npu_smoke/latest")).To(Equal(first.Folder))
})
