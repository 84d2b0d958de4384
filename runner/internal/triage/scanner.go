package triage

import (
	"bytes"

	"github.com/npusmoke/npusmoke/runner/internal/lines"
)

// longestTraceback is how many lines may lie between a traceback's start and its exception.
const longestTraceback = 150

// scanner turns lines into findings for the ranking.
type scanner struct {
	own     ownRules
	shipped *index

	pytest    pytest
	traceback traceback
	asideFor  int // lines within which the next exception is one that was survived
	recent    recent
	ranking   ranking
}

// statement is a line that is neither quoted nor part of a frame.
type statement struct {
	text, folded []byte // from after any test id
	header
}

// reading is what the rules make of a statement.
type reading struct {
	best *phrase // the strongest that is a finding; of equals the longest, which says most
	at   int
	says [noise]bool // the ranks that are no findings
}

func (s *scanner) block(block *lines.Block) {
	folded := block.Folded()
	ownMatch := s.own.first(block)
	for line := range block.All() {
		if line.Trace {
			continue
		}
		s.recent.add(block, line)
		s.ranking.follow(&s.recent)
		switch {
		case s.ranking.best.rank == own:
		case ownMatch.rule != nil && ownMatch.start == line.Start:
			s.ranking.offer(ownMatch.rule, ownMatch.at, &s.recent)
		default:
			s.line(statement{text: line.Text, folded: folded[line.End-len(line.Text) : line.End]}, block.CutStart)
		}
	}
	s.recent.keep()
}

func (s *scanner) line(said statement, continued bool) {
	s.asideFor = max(0, s.asideFor-1)
	whole := said.text
	if !continued && !s.parse(&said) {
		return
	}
	read := s.read(&said)
	read.at += len(whole) - len(said.text)
	found := s.judge(&said, &read)
	if found != nil && !s.own.excuse(whole) {
		s.weigh(found, &said, &read)
	}
}

// parse finds the line's message and voice, and reports whether the rules should see it.
func (s *scanner) parse(said *statement) bool {
	said.header = parseHeader(said.text)
	if s.banner(said) || s.pytest.section == retold {
		return false
	}
	marked := hasPrefix(said.text[said.size:], "E  ")
	if marked {
		said.advance(said.size + len("E  "))
		said.indented = hasPrefix(said.text, "   ") && s.traceback.open > 0
	} else if s.pytest.section != listing && !s.testLine(said) {
		return false
	}
	message := said.text[said.size:]
	switch {
	case len(message) == 0:
		return said.voice == errored && said.size > len("ERROR")+1 && s.pytest.section != listing
	case s.traceback.frame(message):
		return false
	case chains(message):
		s.ranking.reopen(longestTraceback)
		return false
	case !marked && s.traceback.quotes(message, said.indented):
		return false
	case marked && said.indented:
		return false
	case s.traceback.ends(message) && said.voice != warned, marked:
		said.voice = raised
	case s.pytest.section == listing:
		s.traceback.installed = s.traceback.installed || isInstalled(said.text[:said.size])
		return false
	}
	return true
}

// banner reports whether the line is one of pytest's headings, and passes on what it says.
func (s *scanner) banner(said *statement) bool {
	told := noNews
	if len(said.text) > 0 && digits.has(said.text[0]) {
		told = s.pytest.closing(said.text[skip(said.text, 0, digits):])
	} else {
		told = s.pytest.banner(said.text[said.size:])
	}
	if told != noNews {
		s.traceback = traceback{}
		s.ranking.hear(told)
	}
	return told != noNews
}

// testLine drops a test's id and outcome from the line, and reports whether anything is left.
func (s *scanner) testLine(said *statement) bool {
	outcome, end := verdict(said.text, said.size)
	rest := said.text[end:]
	if hasPrefix(rest, "ERROR") && testID(said.text[said.size:]) > 0 && skip(rest, len("ERROR"), spaces) >= len(rest)-len("[100%]") ||
		said.voice == errored && (end > 0 || string(bytes.TrimSpace(rest)) == "ERROR") {
		outcome = failed
	}
	if outcome == failed && !s.own.excuse(said.text) {
		s.ranking.offer(failedTest, 0, &s.recent)
	}
	s.ranking.hear(outcome)
	if end > 0 {
		said.advance(end)
		if outcome == failed && hasPrefix(rest, "- ") {
			said.voice = raised
		}
	}
	return outcome != passed
}

// advance drops the start of the line, and reads the header of the rest.
func (s *statement) advance(size int) {
	s.text, s.folded = s.text[size:], s.folded[size:]
	s.header = parseHeader(s.text)
}

func (s *scanner) read(said *statement) reading {
	var read reading
	s.shipped.search(said.folded, said.size, func(hit *phrase, at int) {
		found := hit.rule
		if found.Rank < noise {
			read.says[found.Rank] = read.says[found.Rank] || found.allows(said.folded, at)
			return
		}
		if best := read.best; best != nil && (found.Rank < best.rule.Rank || found.Rank == best.rule.Rank && !hit.saysMoreThan(best)) {
			return
		}
		if (!found.Installed || s.traceback.installed) && found.allows(said.folded, at) {
			read.best, read.at = hit, at
		}
	})
	return read
}

// judge returns the rule that the line is a finding of, or else passes on what it says about the earlier ones.
func (s *scanner) judge(said *statement, read *reading) *rule {
	switch {
	case read.says[aside]:
		s.asideFor = longestTraceback
		return nil
	case said.voice == raised && s.asideFor > 0:
		s.asideFor = 0
		return nil
	case said.voice != raised && read.says[harmless]:
		if read.says[progress] {
			s.ranking.step()
		}
	case read.best != nil:
		return read.best.rule
	case said.voice == raised:
		return uncaughtException
	case read.says[success], read.says[recovery]:
		s.ranking.recover(read.says[success])
	case read.says[progress]:
		s.ranking.step()
	case said.voice == errored && said.size < len(said.text):
		return lastError
	case said.voice == informed:
		s.ranking.chatter++
	}
	return nil
}

// weigh gives a finding its full rank, unless the line only talks of a failure.
func (s *scanner) weigh(found *rule, said *statement, read *reading) {
	quiet := said.voice == informed || said.voice == warned
	switch {
	case said.voice == raised, !read.says[recovery] && !found.Raised && (!quiet || found.Warned):
		s.ranking.offer(found, read.at, &s.recent)
		// Only PyTorch's hook for uncaught exceptions puts the rank before one.
		s.ranking.doomed = s.ranking.doomed || said.voice == raised && s.recent.hasPrefix("[rank")
	case found.Rank >= failure && found.category != unknown && said.voice != informed && (!found.Raised || !quiet):
		s.ranking.doubt(found, read.at, &s.recent)
	}
}
