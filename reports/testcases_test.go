package reports

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
)

const ownJUnit = `<?xml version="1.0" encoding="utf-8"?>
<testsuites><testsuite name="outer"><testsuite name="inner">
<testcase classname="a" name="passes" time="1.5"><system-out>noise</system-out></testcase>
<testcase classname="a" name="fails" time="NaN"><failure message="3 != 4">trace</failure></testcase>
<testcase name="breaks"><error><![CDATA[ 找不到 ]]></error></testcase>
<testcase name="waits"><skipped message="later"/></testcase>
</testsuite></testsuite></testsuites>`

var _ = Describe("a suite's own test cases", func() {
	var dir string
	BeforeEach(func() { dir = GinkgoT().TempDir() })
	all := []TestCase{
		{Class: "a", Name: "fails", Outcome: Failed, Message: "3 != 4"},
		{Name: "breaks", Outcome: Failed, Message: "找不到"},
		{Class: "a", Name: "passes", Seconds: 1.5, Outcome: Passed},
		{Name: "waits", Outcome: Skipped, Message: "later"},
	}

	It("come from a real pytest", func() {
		if _, err := exec.LookPath("pytest"); err != nil {
			Expect(os.Getenv("NPUSMOKE_TEST_STRICT")).To(BeEmpty(), "pytest is not on PATH")
			Skip("needs pytest")
		}
		putText(dir, "test_it.py", "import pytest\ndef test_good(): pass\ndef test_bad(): assert 3 == 4\ndef test_off(): pytest.skip('later')\n")
		pytest := exec.Command("pytest", "--junitxml=reports/junit.xml")
		pytest.Dir, pytest.Env = dir, append(os.Environ(), "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
		Expect(pytest.Run()).To(MatchError("exit status 1"))
		Expect(ReadTestCases(dir)).To(HaveExactElements(
			And(HaveField("Name", "test_bad"), HaveField("Outcome", Failed), HaveField("Message", "assert 3 == 4")),
			And(HaveField("Class", "test_it"), HaveField("Outcome", Passed)), HaveField("Outcome", Skipped)))
	})

	DescribeTable("are read, failures first, from a file", func(change func(string) string) {
		putText(dir, "deep/er/TEST-a.XML", change(ownJUnit))
		Expect(ReadTestCases(dir)).To(Equal(all))
	},
		Entry("as it is", strings.Clone),
		Entry("with colour codes and stray bytes", strings.NewReplacer("noise", "\x1b[31m\x00\xff").Replace),
		Entry("that was cut short", func(text string) string { return strings.TrimSuffix(text, "suite></testsuite></testsuites>") }),
		Entry("in UTF-16", func(text string) string {
			encoded, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "utf-8", "UTF-16", 1))
			Expect(err).NotTo(HaveOccurred())
			return encoded
		}),
	)

	It("come from nothing else", func() {
		outside := GinkgoT().TempDir()
		putText(outside, "junit.xml", ownJUnit)
		Expect(os.Symlink(filepath.Join(outside, "junit.xml"), filepath.Join(dir, "link.xml"))).To(Succeed())
		Expect(syscall.Mkfifo(filepath.Join(dir, "pipe.xml"), 0o600)).To(Succeed())
		putText(dir, "coverage.xml", `<coverage><testcase name="no"/></coverage>`)
		putText(dir, "junit.txt", ownJUnit)
		Expect(ReadTestCases(dir)).To(BeEmpty())
		Expect(ReadTestCases(filepath.Join(dir, "absent"))).To(BeEmpty())
	})

	It("are bounded, and the last file's failure is among them", func() {
		putText(dir, "a.xml", "<testsuite>"+strings.Repeat(`<testcase name="good"/>`, 3*mostTestCases)+"</testsuite>")
		putText(dir, "b.xml", fmt.Sprintf(`<testsuite><testcase name="bad"><failure message="%s"/></testcase></testsuite>`, strings.Repeat("x", 1<<16)))
		cases := ReadTestCases(dir)
		Expect(cases).To(HaveLen(mostTestCases))
		Expect(cases[0].Message).To(Equal(strings.Repeat("x", longestCaseMessage) + clipMark))
	})
})

func FuzzTestCases(f *testing.F) {
	f.Add(ownJUnit)
	f.Fuzz(func(t *testing.T, text string) {
		var reader caseReader
		reader.read(strings.NewReader(text))
		if _, err := json.Marshal(append(reader.failed, reader.others...)); err != nil {
			t.Errorf("the journal could not hold the cases: %v", err)
		}
	})
}
