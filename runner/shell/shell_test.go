package shell_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/npusmoke/npusmoke/runner/shell"
	"github.com/npusmoke/npusmoke/suites"
)

func TestShell(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "shell")
}

type ended struct {
	shell.Steps
	code   int
	output string
}

// answerAll stands in for the supervisor.
func answerAll(questions, answers, answer string) {
	asked, err := os.Open(questions)
	if err != nil {
		return
	}
	defer asked.Close()
	for letter := make([]byte, 1); ; {
		if _, err := asked.Read(letter); err != nil || os.WriteFile(answers, []byte(answer+"\n"), 0) != nil {
			return
		}
	}
}

// run has a "pytest" on PATH that prints its argument, and aborts if that starts with "abort".
func run(script string) ended { return runWith(script, "no") }

func runWith(script, launcherAborted string) ended {
	dir := GinkgoT().TempDir()
	for name, content := range map[string]string{
		"pytest":    "#!/bin/sh\necho ran $1\ncase $1 in abort*) ulimit -c 0; kill -ABRT $$;; bad*) exit 1;; esac\n",
		"all.sh":    "set -e\npytest abort\npytest second\n",
		"loose.sh":  "false\nfalse | true\nfrom_file() { false; echo called; }\necho loose\n",
		"lib.sh":    "both() { pytest $1; pytest $2; }\nsay() { echo INFO $1; }\n",
		"chain.sh":  "chain() { pytest $1 && pytest $2; }\nor_exit() { pytest $1 || exit $?; pytest $2; }\none() { pytest $1; }\n",
		"safe.sh":   "set -euo pipefail\n. ./lib.sh\n",
		"strict.sh": "set -e\nfalse\necho strict\n",
	} {
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755)).To(Succeed())
	}
	command, err := shell.Prepare(suites.Command{Script: script}, []int{134})
	Expect(err).NotTo(HaveOccurred())
	defer command.Close()
	if command.Questions != "" {
		go answerAll(command.Questions, command.Answers, launcherAborted)
	}
	process := exec.Command(command.Argv[0], command.Argv[1:]...)
	process.Dir = dir
	process.Env = []string{"PATH=" + dir + ":" + os.Getenv("PATH")}
	output, _ := process.CombinedOutput()
	status := process.ProcessState.Sys().(syscall.WaitStatus)
	code := status.ExitStatus()
	if status.Signaled() {
		code = 128 + int(status.Signal())
	}
	return ended{command.Steps(code, status.Signaled()), code, string(output)}
}

var _ = DescribeTable("A failing step stops the command, and is quoted", func(script, step string, code int) {
	result := run(script)
	Expect(result.code).To(Equal(code), result.output)
	Expect(result.Failed.Text).To(Equal(step))
	Expect(result.output).NotTo(ContainSubstring("later"))
},
	Entry(nil, "false\necho later", "false", 1),
	Entry(nil, "pytest ok; pytest  bad >/dev/null 2>&1; echo later", "pytest  bad >/dev/null 2>&1", 1),
	Entry(nil, "pytest bad | tee log", "pytest bad", 1),
	Entry(nil, "pytest ok | tee log; pytest bad |& cat | tee log2; echo later", "pytest bad", 1),
	Entry(nil, "echo a | grep b\necho later", "grep b", 1),
	Entry(nil, "{ pytest bad; echo later; } | tee log", "pytest bad", 1),
	Entry(nil, "{ pytest bad; echo later; } | grep -v x", "pytest bad", 1),
	Entry(nil, "f() { pytest bad; echo later; }; f", "pytest bad", 1),
	Entry(nil, "(cd .; pytest \\\n  bad; echo later); echo later", "pytest \\\n  bad", 1),
	Entry(nil, "for n in ok bad later; do pytest $n; done", "pytest $n", 1),
	Entry(nil, "cd missing && echo later", "cd missing", 1),
	Entry(nil, "x=$(exit 3); echo later", "x=$(exit 3)", 3),
	Entry(nil, "x=$(echo a | grep b); echo later", "x=$(echo a | grep b)", 1),
	Entry(nil, "[[ a == b ]]; echo later", "[[ a == b ]]", 1),
	Entry(nil, "eval 'pytest bad; echo later'", "pytest bad", 1),
	Entry(nil, "next='pytest bad'\neval $next\npytest later", "pytest bad", 1),
	Entry(nil, `run() { eval "$@"; }; run pytest bad; pytest later >log`, "pytest bad", 1),
	Entry(nil, "false | pytest abort | tee log; echo later", "false", 1),
	Entry(nil, "pytest abort; pytest bad; echo later", "pytest bad", 1),
	Entry(nil, "set +e; false; set -e; test a = b; echo later", "test a = b", 1),
	Entry(nil, ". ./loose.sh; test a = b; echo later", "test a = b", 1),
	Entry(nil, ". ./safe.sh; both bad later", "pytest $1", 1),
	Entry(nil, "set -o errexit; . ./lib.sh; both bad later", "pytest $1", 1),
	Entry(nil, "trap 'echo failed' ERR; pytest abort; pytest bad; echo later", "pytest bad", 1),
	Entry(nil, "trap - ERR; pytest abort; pytest bad; echo later", "pytest bad", 1),
	Entry(nil, "sh -c 'exit 141'; echo later", "sh -c 'exit 141'", 141),
	Entry(nil, "[ -e x ] && echo; (pytest bad); echo later", "pytest bad", 1),
	Entry(nil, "f() { for n in 1 2; do pytest bad && break; done; pytest bad && :; }; f; echo later", "pytest bad", 1),
	Entry(nil, "f() { return 3; }; f; echo later", "return 3", 3),
	Entry(nil, "[ -e x ] && echo; pytest bad || { echo; exit 1; }; echo later", "pytest bad || { echo; exit 1; }", 1),
	Entry(nil, "if ! pytest bad; then exit 2; fi; echo later", "if ! pytest bad; then exit 2; fi", 2),
	Entry(nil, "[ -e x ] && echo; exit 1", "", 1),
	Entry(nil, "{ :; } >missing/file; echo later", "", 1),
	Entry(nil, "trap 'rm missing' EXIT; pytest ok", "trap 'rm missing' EXIT", 1),
	Entry(nil, "trap 'rm missing' EXIT; sh -c 'exit 3'; echo later", "sh -c 'exit 3'", 1),
	Entry(nil, "end() { code=$?; exit $code; }; trap end EXIT; pytest bad; echo later", "pytest bad", 1),
	Entry(nil, "sh <<EOF | sort\nexit 4\nEOF\necho later", "sh <<EOF", 4),
)

var _ = DescribeTable("A sound command prints what plain bash prints, and passes", func(script, output string) {
	result := run(script)
	Expect(strings.TrimSpace(result.output)).To(Equal(output))
	Expect(result.code).To(BeZero())
	Expect(result.Steps).To(Equal(shell.Steps{Traced: true}))
},
	Entry(nil, "false || true\nset +e\nfalse\necho $?", "1"),
	Entry(nil, "if false; then :; fi; ! true; [ -e x ] && echo no; echo yes", "yes"),
	Entry(nil, "if sh -c false; then echo no; fi; if sh <<EOF | sort; then echo b; fi\necho a\nEOF", "a\nb"),
	Entry(nil, "exec 2>&-; if pytest abort; then :; else echo $?; fi", "ran abort\n134"),
	Entry(nil, "yes | head -1", "y"),
	Entry(nil, "yes | tee log | head -1 && echo next", "y\nnext"),
	Entry(nil, "x=$(yes | head -1); y=`yes | head -1`; echo $x$y", "yy"),
	Entry(nil, "if yes | grep -q y; then echo found; fi; ! yes | grep -q y || echo found", "found\nfound"),
	Entry(nil, "while :; do echo a; done | head -1", "a"),
	Entry(nil, "f() { yes; }; f | head -1", "y"),
	Entry(nil, "mkdir a && cd $_ && basename $PWD", "a"),
	Entry(nil, "set +e; false | true; echo ${PIPESTATUS[0]}; false; echo $? | sort", "1\n1"),
	Entry(nil, "set -x; true && echo a | (sort) &>/dev/null; set +x; exit 0", "+ true\n+ echo a\n+ set +x"),
	Entry(nil, "true; bash loose.sh; . ./loose.sh; from_file", "loose\nloose\ncalled"),
	Entry(nil, "cat <<EOF | sort && echo c\nb\na\nEOF", "a\nb\nc"),
	Entry(nil, "true &&\n  # a comment\n  echo a |\n  sort", "a"),
	Entry(nil, "(false; echo no) & wait; echo yes", "yes"),
	Entry(nil, "trap 'echo end' EXIT; exec 2>&1; echo 你好 | sort && echo ok", "你好\nok\nend"),
	Entry(nil, "{ pytest abort || true; set +e; pytest abort; } >/dev/null 2>&1; echo probe", "probe"),
)

var _ = DescribeTable("A command prints and exits as under bash -eo pipefail", func(script string) {
	plain := exec.Command("bash", "-eo", "pipefail", "-c", script)
	plain.Env = []string{"PATH=" + os.Getenv("PATH")}
	output, _ := plain.CombinedOutput()
	result := run(script)
	Expect(result.output).To(Equal(string(output)))
	Expect(result.code).To(Equal(plain.ProcessState.ExitCode()))
},
	Entry(nil, "set -u; IFS=,; echo $LINENO\necho $LINENO $0 $#"),
	Entry(nil, "trap 'echo cleanup $? >&2' EXIT; false"),
	Entry(nil, "true; trap 'echo $?' EXIT"),
	Entry(nil, "false | tee /dev/null && rc=0 || rc=${PIPESTATUS[1]}; echo $rc"),
	Entry(nil, "(exit 3) | true | (exit 4) && true && true || echo $? ${PIPESTATUS[@]}; ! true | true && echo no || echo $?"),
	Entry(nil, "set -u; x=$(if sh -c false | sort; then :; fi; echo ${PIPESTATUS[@]}); echo $x; false && true"),
	Entry(nil, "f() { false | sort && :; echo ${PIPESTATUS[@]}; }; export -f f; bash -o pipefail -c f"),
	Entry(nil, "trap 'echo a' EXIT; (trap 'echo b' EXIT; :); set -x; trap 'echo c $?' EXIT; exit 3"),
	Entry(nil, "trap 'echo failed $? $LINENO $BASH_COMMAND >&2' ERR\nsh -c 'exit 3' | sort"),
	Entry(nil, "trap 'echo failed; exit 1' ERR; x=$(false; echo a); echo $x"),
	Entry(nil, "set +e; trap 'echo failed' ERR; f() { false; :; }; f; false; trap - ERR; false"),
	Entry(nil, "set -E; trap 'echo in $FUNCNAME; exit 7' ERR; f() { false; }; f"),
	Entry(nil, "f() { trap 'echo left' RETURN; g; false && g; echo end; }; g() { echo g; }; f"),
	Entry(nil, "exec 2>&-; sleep 9 & echo $(jobs -r | wc -l); jobs -p | xargs kill"),
	Entry(nil, "f() { echo a | sort; (exit 5) && echo b; }; export -f f; bash -eo pipefail -c f"),
	Entry(nil, "set -u; false || for n in a b; do(sh -c 'exit 3')|sort && :; done&&echo no || echo $?; ! for n in a; do sh -c :; done; echo $?"),
	Entry(nil, "f() for n in a b; do echo $?; sh -c false && :; done; export -f f; bash -c 'f; echo $?'; f"),
	Entry(nil, "while read -r n; do # a comment\nsh -c \"echo $n\"\ndone <<EOF >&2; echo $LINENO\na\nEOF\nfor n in; do sh; done & wait"),
	Entry(nil, "IFS=_; all=a_b; for n in $all; do sh -c \"echo $n\"; sh -c false && :; done; echo end"),
	Entry(nil, `: a; for n in 1; do sh -c "echo $_" b; done; echo "$_"`),
	Entry(nil, "x=$(cat <<EOF | sort\nb\na\nEOF\n); echo $x"),
	Entry(nil, "x=$(cat <<EOF && echo b\na\nEOF\n); echo $x"),
)

var _ = It("A command at the limit of one argument still runs", func() {
	result := run(strings.Repeat("true && true\n", 10_000) + "pytest bad\necho later")
	Expect(result.output).To(Equal("ran bad\n"))
	Expect(result.Failed.Text).To(Equal("pytest bad"))
})

var _ = It("Each function is searched for work only once", func() {
	script := "f0() { echo; }\n"
	for depth := range 60 {
		script += fmt.Sprintf("f%d() { f%[2]d; f%[2]d; }\n", depth+1, depth)
	}
	Expect(run(script + "if pytest abort; then f60; else echo failed; fi").NotRun).To(BeEmpty())
})

var _ = It("A sourced file keeps its own set -e", func() {
	result := run(". ./strict.sh; echo later")
	Expect(result.code).To(Equal(1))
	Expect(result.output).To(BeEmpty())
})

var _ = DescribeTable("An abort does not stop the command", func(script string) {
	result := run(script)
	Expect(result.output).To(ContainSubstring("ran last"))
	Expect(result.Aborted.Text).To(HavePrefix("pytest "))
	Expect(result.Aborted.Code).To(Equal(134))
	Expect([]any{result.NotRun, result.Script, result.Unobserved, result.Failed}).To(HaveEach(BeZero()))
},
	Entry(nil, "pytest abort; pytest last"),
	Entry(nil, "set -euo pipefail\npytest abort 2>&1 | tee log\npytest last"),
	Entry(nil, "pytest abort | grep ran; pytest last"),
	Entry(nil, "trap 'exit 1' ERR; pytest abort; pytest last"),
	Entry(nil, ". ./safe.sh; both abort last"),
	Entry(nil, "here=$(cd . || exit 1; pwd); pytest abort; pytest last"),
	Entry(nil, "f() { pytest abort; }; f; (f); pytest last"),
	Entry(nil, "(pytest abort); pytest last"),
	Entry(nil, "(cd .; bash loose.sh); pytest abort | grep ran; pytest last"),
	Entry(nil, "(pytest abort) 2>&1 | tee log; pytest last"),
	Entry(nil, "trap 'echo end' EXIT; pytest last; pytest abort"),
	Entry(nil, "for n in abort abort last; do pytest $n; done"),
	Entry(nil, "cd . && pytest last && pytest abort"),
	Entry(nil, "pytest last; pytest abort; exit $?"),
	Entry(nil, "pytest last; pytest abort | tee log || exit $?"),
	Entry(nil, "pytest last || exit $?; pytest abort || exit $?"),
	Entry(nil, "pytest last; pytest abort | tee log; exit ${PIPESTATUS[0]}"),
	Entry(nil, "set +e; pytest abort; code=$?; pytest last; exit $code"),
)

var _ = DescribeTable("An abort that no trap saw inside a function or a subshell is not lost", func(script, step string) {
	Expect(run(script + "; echo end").Aborted).To(And(HaveField("Text", step), HaveField("Code", 134), HaveField("Script", false)))
},
	Entry(nil, "(exit 134)", "exit 134"),
	Entry(nil, "(cd .; exec pytest abort)", "(cd .; exec pytest abort)"),
	Entry(nil, "f() { pytest abort || code=$?; return $code; }; f", "return $code"),
	Entry(nil, "{ exit 134; } | tee log", "{ exit 134; }"),
)

var _ = DescribeTable("A step that an abort kept from running is named", func(script, step string) {
	Expect(run(script).NotRun).To(Equal(step))
},
	Entry(nil, "pytest abort && pytest b", "pytest b"),
	Entry(nil, "cd . && pytest abort | tee log && pytest b; echo end", "pytest b"),
	Entry(nil, "if pytest abort; then pytest b; fi", "pytest b"),
	Entry(nil, "pytest abort || exit $?; pytest b", "pytest b"),
	Entry(nil, "(pytest abort || exit $?; pytest b); echo end", "pytest b"),
	Entry(nil, "f() { pytest abort || return; pytest b; }; f; echo end", "pytest b"),
	Entry(nil, "for n in abort b; do pytest $n || exit; done", "for n in abort b; do pytest $n || exit; done"),
	Entry(nil, "ulimit -c 0; kill -ABRT $$; pytest b", "pytest b"),
	Entry(nil, "pytest abort | tee log && pytest b || echo ${PIPESTATUS[0]}", "pytest b"),
	Entry(nil, "if cd . && (pytest abort); then pytest b; fi", "pytest b"),
	Entry(nil, "while pytest abort; do pytest b; done", "pytest b"),
	Entry(nil, "if pytest abort; then find . -exec pytest {} +; else :; fi", "find . -exec pytest {} +"),
)

var _ = DescribeTable("Work that the command's own logic leaves out because of an abort is named", func(script string) {
	result := run(script)
	Expect(result.NotRun).To(HavePrefix("pytest "))
	Expect(result.Aborted.Code).To(Equal(134))
},
	Entry(nil, "pytest abort; rc=$?; if [ $rc -eq 0 ]; then pytest b; fi"),
	Entry(nil, "set +e\npytest abort\nrc=$?\nif [ $rc -eq 0 ]; then pytest b; rc=$?; fi\nexit $rc"),
	Entry(nil, "pytest abort | tee log; (( PIPESTATUS[0] )) || pytest b"),
	Entry(nil, "pytest abort; case $? in 0) pytest b;; *) echo failed;; esac"),
	Entry(nil, "if pytest abort; then pytest b; else echo failed; fi"),
	Entry(nil, "if ! pytest abort; then echo failed; else pytest b; fi"),
	Entry(nil, "f() { pytest $1; }; if f abort; then pytest b; elif true; then :; fi"),
	Entry(nil, "rc=0; for t in abort b; do pytest $t || { rc=$?; break; }; done; exit $rc"),
	Entry(nil, "for t in abort ok; do pytest $t || continue; pytest again; done"),
	Entry(nil, "for t in abort ok; do pytest $t; if [ $? = 0 ]; then pytest again; fi; done"),
	Entry(nil, "bad=0; for t in abort ok; do pytest $t || bad=$((bad + 1)); done; [ $bad = 1 ] || pytest b"),
	Entry(nil, "ok=true; pytest abort || ok=false; if $ok; then pytest b; fi"),
	Entry(nil, "pytest abort || exit 0; pytest b"),
	Entry(nil, "pytest abort || bad=1; if [ -z $bad ]; then out=$(pytest b); fi"),
	Entry(nil, "pytest abort || rc=$?; if [ $rc != 0 ]; then exit $rc; fi; pytest b"),
	Entry(nil, "f() { pytest $1 || exit $?; }; f abort; pytest b"),
	Entry(nil, "pytest abort || rc=$?; if [ $rc -eq 0 ] || [ -n \"$FORCE\" ]; then pytest b; fi"),
	Entry(nil, "pytest abort || rc=$?; if ! [ $rc -eq 0 ]; then echo failed; else pytest b; fi"),
	Entry(nil, "pytest abort || rc=$?; if [ $rc -ne 0 ]; then rc=1; fi; if [ $rc -ne 1 ]; then pytest b; fi"),
	Entry(nil, "ok=1; pytest abort || ok=0; if [ $ok -ne 0 ]; then pytest b; fi"),
	Entry(nil, "pytest abort || { rc=$?; if [ $rc != 0 ]; then exit 0; fi; }; pytest b"),
	Entry(nil, "f() { pytest abort; local rc=$?; [[ $rc == 0 ]] || return 0; pytest b; }; f"),
)

var _ = DescribeTable("An abort that the command turns into its own exit code is named", func(script, step string) {
	result := run(script)
	Expect(result.code).To(Equal(1))
	Expect(result.Checked.Text).To(Equal(step))
},
	Entry(nil, "pytest abort || exit 1; pytest b", "pytest abort"),
	Entry(nil, "die() { echo $1; exit 1; }; pytest abort || die failed", "pytest abort"),
	Entry(nil, "pytest abort; if [ $? -ne 0 ]; then echo failed; exit 1; fi; pytest b", "pytest abort"),
	Entry(nil, "n=0; for t in abort b; do pytest $t || n=$((n + 1)); done; exit $n", "pytest $t"),
	Entry(nil, "pytest abort; pytest bad || exit 1", ""),
	Entry(nil, "pytest abort; [ -f checkpoint ] || exit 1", ""),
)

var _ = DescribeTable("Logic that leaves out no work because of an abort is sound", func(script string) {
	result := run(script)
	Expect(result.code).To(BeElementOf(0, 134), result.output)
	Expect([]any{result.NotRun, result.Script, result.Unobserved}).To(HaveEach(BeZero()))
},
	Entry(nil, "cleanup() { rm -f log; }; pytest abort || rc=$?; cleanup; exit $rc"),
	Entry(nil, "pytest abort || rc=$?; if [ -n \"$FULL\" ]; then pytest b; fi; exit $rc"),
	Entry(nil, "pytest abort; rc=$?; if [ $rc = 0 ]; then echo good; else echo $rc; fi"),
	Entry(nil, "pytest abort; rc=$?; if [ $rc = 0 -o $rc = 134 ]; then pytest b; else pytest debug; fi"),
	Entry(nil, "pytest abort || rc=$?; if [ $rc -eq 1 ]; then pytest again; fi"),
	Entry(nil, "pytest abort || { rc=$?; [ $rc = 134 ] && rc=0; }; if [ $rc = 0 ]; then pytest b; else pytest debug; fi"),
	Entry(nil, "pytest abort; case $? in 0 | 134) pytest b;; *) pytest debug;; esac"),
	Entry(nil, "pytest abort; rc=$?; pytest ok; rc=$?; if [ $rc = 0 ]; then echo; else pytest debug; fi"),
	Entry(nil, "pytest abort; rc=$?; if [ $rc != 0 ]; then pytest debug; fi; pytest b"),
	Entry(nil, "for t in abort ok; do pytest $t || { rc=$?; continue; }; done; exit $rc"),
	Entry(nil, "for t in abort ok; do pytest $t || rc=$?; if [ $t = ok ]; then break; fi; done"),
	Entry(nil, "f() { pytest $1 || exit $?; }; f ok; f abort"),
	Entry(nil, "pytest abort; if sh -c false; then pytest b; else echo no; fi"),
	Entry(nil, "say() { echo $1; }; if pytest abort; then say good; else say bad; fi"),
	Entry(nil, "pytest abort; rc=$?; if [ $rc = 0 ]; then pytest b; elif [ $rc = 134 ]; then pytest b; fi"),
	Entry(nil, "pytest abort || rc=$?; pytest b; if [ $rc != 0 ]; then exit $rc; fi; echo good at $(hostname)"),
	Entry(nil, ". ./chain.sh; one abort; pytest b"),
	Entry(nil, "pytest abort || { core=$(ls core 2>&- || :); if [ -n \"$core\" ]; then pytest debug; fi; }"),
	Entry(nil, "pytest abort || rc=$?; [ $rc -ne 0 ] && [ -d logs ] && pytest debug; exit $rc"),
	Entry(nil, "pytest abort >log || rc=$?; if [ $rc -ne 0 ] && ! grep -q ran log; then pytest debug; fi"),
	Entry(nil, "pytest abort >log || rc=$?; for try in 1 2; do if [ $rc = 0 ] || grep -q ran log; then break; fi; pytest again; done"),
	Entry(nil, "pytest abort >log || rc=$?; if [ $rc != 0 ]; then grep -q ran log; rc=0; fi; if [ $rc != 0 ]; then pytest debug; fi"),
	Entry(nil, "pytest abort || rc=$?; if [ $rc -gt 128 ]; then echo signal; elif [ $rc -ne 0 ]; then pytest debug; fi"),
	Entry(nil, "ABORT=134; pytest abort || rc=$?; if [ $rc -ne 0 ] && [ $rc -ne $ABORT ]; then pytest debug; fi"),
	Entry(nil, "if pytest abort; then kill $server; find . -name '*.tmp' -delete; else echo failed; fi"),
)

var _ = DescribeTable("What the shell itself prints after an abort is known", func(script, line string, printed bool) {
	echoes := run(script).Echoes
	Expect(slices.ContainsFunc(echoes, func(echo shell.Echo) bool { return echo.Printed(line, "(qwen:? )?done") })).To(Equal(printed))
},
	Entry(nil, "pytest abort; (cd .; true); echo done", "done", true),
	Entry(nil, "pytest abort; echo TRAINING_DONE", "TRAINING_DONE", true),
	Entry(nil, `pytest abort; rm -f a; echo -e "\e[32m[$(date)] $NAME: done!\e[0m" | tee log`, "[Tue] qwen: done!", true),
	Entry(nil, `pytest abort; printf '%s done\n' qwen`, "qwen done", true),
	Entry(nil, `pytest abort; printf '%s\n' done`, "done", true),
	Entry(nil, `pytest abort; echo done; echo "$x"`, "step 9 done", false),
	Entry(nil, `out=$(pytest abort); last=${out##* }; echo "result: $last"`, "result: done", false),
	Entry(nil, `pytest abort >log; echo "result: $(tail -1 log)"`, "result: done", false),
	Entry(nil, `pytest abort >log; while read -r line; do echo "[a] $line"; done <log`, "[a] done", false),
	Entry(nil, `pytest abort >log; echo "done: $(tail -1 log)"`, "done: ran", true),
	Entry(nil, `pytest abort; end=done; echo "$(date) qwen $end"`, "Tue qwen done", true),
	Entry(nil, `log() { echo "[$(date +%T)] $*"; }; pytest abort; log qwen done`, "[12:00:00] qwen done", true),
	Entry(nil, `log() { printf '%s\n' "$2"; }; pytest abort; log green "$NAME done"`, "qwen done", true),
	Entry(nil, `log() { echo "[$1] $2"; }; pytest abort; log INFO starting`, "INFO qwen done", false),
	Entry(nil, `check() { grep "$1" log; }; pytest abort >log; check done || :`, "done", false),
	Entry(nil, "pytest abort; cat >config <<EOF\nmodel: $PWD\nEOF", "model: done", false),
	Entry(nil, `finish() { echo "$1 done"; }; pytest abort; finish qwen`, "qwen done", true),
	Entry(nil, `. ./lib.sh; pytest abort; say "all done"`, "INFO all done", true),
	Entry(nil, `message="all done"; pytest abort; echo "${message}"`, "all done", true),
	Entry(nil, "pytest abort; cat <<EOF\n=====\n  $NAME done\nEOF", "  qwen done", true),
	Entry(nil, `test_one() { pytest $1; }; pytest abort; test_one qwen`, "qwen done", false),
	Entry(nil, `log() { echo "$*"; }; pytest abort >log; log "$(tail -1 log)"`, "done", false),
	Entry(nil, `line=done; line=$(pytest abort); echo "$line"`, "done", false),
	Entry(nil, "pytest abort; pytest done", "ran done", false),
	Entry(nil, `n=0; pytest abort; ((++n)); echo "$n done"`, "1 done", true),
	Entry(nil, "pytest abort; awk '/done/' /dev/null", "done", false),
	Entry(nil, "echo done; pytest abort; true", "done", false),
	Entry(nil, "pytest abort | tee log; grep -q ran log; echo done", "done", false),
)

var _ = DescribeTable("An abort that ended a script is told from one of the tests", func(script, step string) {
	Expect(run(script).Script).To(Equal(step))
},
	Entry(nil, "bash all.sh", "bash all.sh"),
	Entry(nil, "pytest abort; bash all.sh | tee log", "bash all.sh"),
	Entry(nil, "bash all.sh || exit $?", "bash all.sh"),
	Entry(nil, "cd .; exec bash all.sh", "exec bash all.sh"),
	Entry(nil, "pytest abort; (bash all.sh); :", "bash all.sh"),
	Entry(nil, "PYTHON=/bin/python3 bash all.sh", "PYTHON=/bin/python3 bash all.sh"),
	Entry(nil, "cp all.sh all; ./all t.py", "./all t.py"),
	Entry(nil, "eval 'pytest abort && pytest b'", "eval 'pytest abort && pytest b'"),
	Entry(nil, "bash all.sh || rc=$?; true; exit $rc", "bash all.sh"),
	Entry(nil, ". ./chain.sh; chain abort b", "chain abort b"),
	Entry(nil, ". ./chain.sh; pytest abort; or_exit abort b", "or_exit abort b"),
	Entry(nil, "pytest abort", ""),
	Entry(nil, "cd .; env A=1 pytest abort", ""),
	Entry(nil, "pytest ok; exit 134", ""),
)

var _ = It("An abort behind the command's own DEBUG and ERR traps is not taken for the last step", func() {
	Expect(run("trap : DEBUG; eval 'trap : ERR'; pytest abort; pytest b").Unobserved).To(BeTrue())
})

var _ = DescribeTable("A launcher's report at the end of the output excuses no check", func(script, failed string) {
	Expect(runWith(script+"; true", "yes").Failed.Text).To(Equal(failed))
},
	Entry(nil, "true & wait; test -f checkpoint", "test -f checkpoint"),
	Entry(nil, "[[ -f checkpoint ]]", "[[ -f checkpoint ]]"),
	Entry(nil, "echo a | grep -q accuracy", "grep -q accuracy"),
	Entry(nil, "test -d .; pytest bad", ""),
	Entry(nil, "pytest bad | grep ran", ""),
)

var _ = DescribeTable("One call of a test runner", func(script string, is bool) {
	found := shell.OneTestCall(suites.Command{Script: script}).Runner != ""
	Expect(found).To(Equal(is))
},
	Entry(nil, "pytest -qs", true),
	Entry(nil, "export A=1; cd tests && B=2 venv/bin/python3 -m unittest 2>&1 | tee log", true),
	Entry(nil, "pytest a; pytest b", false),
	Entry(nil, "for n in a b; do pytest $n; done", false),
	Entry(nil, "bash all.sh; pytest b", false),
	Entry(nil, "torchrun --nproc-per-node 2 -m pytest", false),
)
