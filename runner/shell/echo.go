package shell

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Echo is a message that the command printed after an abort, with no check of the results between them.
type Echo struct {
	Text   string
	words  string // what it prints, with a zero byte for each part that the source does not show
	relays bool   // such a part may be a program's output, so the marker must be in the words
}

// Printed reports whether it can have printed this line, and is itself the origin of the marker in it.
func (e Echo) Printed(line, marker string) bool {
	if isOwn, _ := regexp.MatchString(marker, strings.Trim(e.words, anything)); e.relays && !isOwn {
		return false
	}
	words := strings.FieldsFunc(e.words, func(letter rune) bool { return letter != 0 && !unicode.IsLetter(letter) && !unicode.IsDigit(letter) })
	const gap = `[^\pL\pN]*`
	matches, _ := regexp.MatchString("^"+gap+strings.ReplaceAll(strings.Join(words, gap), anything, ".*")+gap+"$", line)
	return matches
}

const anything = "\x00"

type echoPatterns struct{ fileCheck, option, escape, verb *regexp.Regexp }

var echoWords = sync.OnceValue(func() echoPatterns {
	return echoPatterns{
		fileCheck: regexp.MustCompile(`^(?:grep|cmp|diff) |^(?:\[\[?|test) (?:.* )?-[defs] `),
		option:    regexp.MustCompile(`^-[neE]+$`),
		escape:    regexp.MustCompile(`\\(?:033|e|x1[bB])\[[0-9;]*m|\\[nrt]`),
		verb:      regexp.MustCompile(`%[-0-9.]*[a-z]`),
	}
})

// echoesIn stops at a check of a file, since what the shell prints after that does tell of the work.
func (s *script) echoesIn(trace []traced, functions map[string]bool) (echoes []Echo) {
	captured := s.captured()
	constants := s.constants()
	maps.DeleteFunc(constants, func(name, _ string) bool { return captured[name] })
	seen := map[*simple]bool{}
	for _, next := range trace[skipWhile(trace, func(next traced) bool { return next.code == 0 }):] {
		if next.simple == nil || seen[next.simple] {
			continue
		}
		seen[next.simple] = true
		if echoWords().fileCheck.MatchString(next.text) {
			break
		}
		if next.name() == "" {
			continue
		}
		isHelper := functions[next.name()] && len(s.workIn(s.functions[next.name()])) == 0 // a sourced one has no known body
		relays := isHelper || holdsOutput(next.node, captured)
		// A variable may have changed since it was set.
		for _, words := range slices.Concat(messagesOf(next.simple, isHelper, constants), messagesOf(next.simple, isHelper, nil)) {
			if strings.ContainsFunc(words, unicode.IsLetter) {
				echoes = append(echoes, Echo{Text: next.text, words: words, relays: relays})
			}
		}
	}
	return echoes
}

// messagesOf returns the lines that a call may print from its own words.
func messagesOf(command *simple, isHelper bool, constants map[string]string) (messages []string) {
	stmt := command.node.(*syntax.Stmt)
	call := stmt.Cmd.(*syntax.CallExpr)
	switch name := command.name(); {
	case name == "echo" || name == "printf":
		messages = []string{wordsOf(call, constants)}
	case name == "cat" && !slices.ContainsFunc(stmt.Redirs, writesFile):
		for _, redirect := range stmt.Redirs {
			if redirect.Hdoc != nil {
				messages = append(messages, strings.Split(textIn(redirect.Hdoc, constants), "\n")...)
			}
		}
	case isHelper: // a function such as log may add a time, and leave out a colour's name
		messages = []string{anything + wordsOf(call, constants) + anything}
		for _, argument := range call.Args[1:] {
			messages = append(messages, anything+plain(textIn(argument, constants))+anything)
		}
	}
	return messages
}

func writesFile(redirect *syntax.Redirect) bool {
	return redirect.Op == syntax.RdrOut || redirect.Op == syntax.AppOut
}

// constants returns the text that each variable is given first.
func (s *script) constants() map[string]string {
	texts := map[string]string{}
	for _, command := range s.simples {
		syntax.Walk(command.node, func(node syntax.Node) bool {
			if set, is := node.(*syntax.Assign); is && set.Name != nil && set.Value != nil {
				texts[set.Name.Value] = cmp.Or(texts[set.Name.Value], textIn(set.Value, nil))
			}
			return true
		})
	}
	return texts
}

// captured returns the variables that may hold a program's output.
func (s *script) captured() map[string]bool {
	variables := map[string]bool{}
	for _, command := range s.simples {
		var names []string
		if command.name() == "read" {
			names = strings.Fields(command.text)
		} else if holdsOutput(command.node, variables) {
			names = assigned(command.node)
		}
		for _, name := range names {
			variables[name] = true
		}
	}
	return variables
}

// holdsOutput is true of a command with one of those variables, or with the output of a program other than date.
func holdsOutput(command syntax.Node, captured map[string]bool) (holds bool) {
	syntax.Walk(command, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			holds = holds || node.Param != nil && captured[node.Param.Value]
		case *syntax.CmdSubst:
			holds = holds || len(node.Stmts) > 0 && programOf(node.Stmts[0]) != "date"
		}
		return !holds
	})
	return holds
}

// wordsOf returns what a call prints.
func wordsOf(call *syntax.CallExpr, constants map[string]string) string {
	text := ""
	for _, word := range call.Args[1:] {
		if text == "" && echoWords().option.MatchString(word.Lit()) {
			continue
		}
		text += textIn(word, constants)
		if call.Args[0].Lit() == "printf" && strings.ContainsFunc(plain(text), unicode.IsLetter) {
			break // the other arguments are part of this format
		}
		text += " "
	}
	return strings.TrimSpace(plain(text))
}

// textIn returns a word without its quotes, and with a zero byte for each part that the source does not show.
func textIn(word *syntax.Word, constants map[string]string) (text string) {
	syntax.Walk(word, func(node syntax.Node) bool {
		switch part := node.(type) {
		case *syntax.Word, *syntax.DblQuoted, nil:
			return true
		case *syntax.Lit:
			text += part.Value
		case *syntax.SglQuoted:
			text += part.Value
		case *syntax.ParamExp:
			if part.Param != nil {
				text += cmp.Or(constants[part.Param.Value], anything)
			} else {
				text += anything
			}
		default:
			text += anything
		}
		return false
	})
	return text
}

// plain removes colours and line breaks, and replaces each verb of printf by a zero byte.
func plain(text string) string {
	return echoWords().verb.ReplaceAllString(echoWords().escape.ReplaceAllString(text, ""), anything)
}
