package secrets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/npusmoke/npusmoke/reports/text"
)

// form is a way in which a text shows that a part of it is secret.
type form struct {
	needs   []string // one of these must be in the text in upper case, which spares most texts the pattern
	pattern func() *regexp.Regexp
	// secrets returns the places of the secrets, given those of the pattern's groups.
	secrets func(content string, match []int) []span
}

func compiled(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var forms = sync.OnceValue(func() []form {
	return []form{
		// NAME=value, --name value, a header, a URL's parameter, and a key of JSON or YAML
		{append([]string{"SIG"}, hints()...), compiled(`([?&]?[\w.-]+)(\\*["']?[ \t]*[=:][ \t]*|[ \t]+|["'], )`), namedValueIn},
		{[]string{"@"}, compiled(`://([^\s"/:]*)(?::([^\s"]*))?@`), urlLogin},
		{[]string{"-U", "U "}, compiled(`(?:^|[\s'"])(?:-[a-zA-Z]*u|--user|--proxy-user)(?:[ =]|', ')?['"]?([\w.@$-]*):([^\s'"]+)`), userOption},
		// logins that name their secret only by its place
		{[]string{"LOGIN", "SSHPASS"}, compiled(`(?:\b(?:docker|podman|buildah|skopeo|oras|registry) +login(?: +-[\w-]+(?:[ =][^\s-]\S*)?| +\S*[.:/$]\S*)*? +|\bsshpass +)-p *`), valueAfter},
		{[]string{"WANDB"}, compiled(`\bwandb(?: +login(?: +(?:--|http)\S+)* +|\.login\((?:[^)\n]*key *= *)?)["']?([\w-]{40,})`), firstGroup},
		{[]string{"COOKIE"}, compiled(`(?i)\bcookie: +([\w.-]+=[^\r\n'"]+)`), firstGroup},
		// a header of any scheme, which may have a list of parameters
		{[]string{"AUTHORIZATION"}, compiled(`(?i:authorization)\\*["']?[:=] *\\*["']?[A-Z][\w-]* +((?:[\w-]+="[^"\r\n]*"|, |[^\s'";\\]){8,})`), unlessWord},
		{[]string{"BEARER"}, compiled(`\bBearer +([\w.~+/=-]{8,})`), unlessWord},
		{[]string{"ADD-MASK"}, compiled(addMask + `([^\r\n]+)`), firstGroup},
		// the tokens of Hugging Face, GitHub and GitLab
		{[]string{"HF_", "GH", "_PAT_", "GLPAT"}, compiled(`\b(hf_[A-Za-z0-9]{34,}|gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{60,}|glpat-[\w-]{20,})`), firstGroup},
	}
})

var (
	// notLogin matches the programs whose -u is no login.
	notLogin = compiled(`\b(sort|diff|date|docker|podman|python[\d.]*|sudo|rsync|git|env|ps)\s`)
	// code matches a call or a subscript, as in a traceback's token=os.environ["NAME"].
	code = compiled(`^[A-Za-z_][\w.]*[(\[]`)
)

// byForm finds the secrets that a text shows by itself. A script may set one that the
// harness never sees, and print it in a trace or a worker's command line.
func byForm(content string) []span {
	var found []span
	upper := strings.ToUpper(content)
	for _, form := range forms() {
		if !text.ContainsAny(upper, form.needs...) {
			continue
		}
		read := 0 // so that no part of a text is read twice
		for _, match := range form.pattern().FindAllStringSubmatchIndex(content, -1) {
			if match[0] < read {
				continue
			}
			for _, secret := range form.secrets(content, match) {
				if value := content[secret.from:secret.to]; !isMasked(value) && !isReference(value) {
					found = append(found, secret)
					read = secret.to
				}
			}
		}
	}
	return found
}

// isReference is true of $NAME, ${NAME}, $(command), {name} and <name>, which only stand for a secret.
func isReference(value string) bool {
	if rest, expands := strings.CutPrefix(value, "$"); expands {
		return rest == "" || !unicode.IsDigit(rune(rest[0])) || len(rest) == 1 // $2b$... is a password's hash
	}
	return strings.ContainsAny(value[:1], "`{[<")
}

func firstGroup(_ string, match []int) []span { return []span{{match[2], match[3]}} }

func valueAfter(content string, match []int) []span {
	place, _ := valueAt(content, match[1], ";")
	return []span{place}
}

func unlessWord(content string, match []int) []span {
	if isWord(content[match[2]:match[3]]) {
		return nil
	}
	return firstGroup(content, match)
}

// isWord is true of what could be a word of a sentence.
func isWord(value string) bool {
	return !strings.ContainsFunc(strings.TrimRight(value, ".,:!?"), func(char rune) bool { return char <= unicode.MaxASCII && !unicode.IsLetter(char) })
}

// urlLogin returns a URL's password, and a token that stands in place of its user.
// It does not use url.Parse, since people write passwords with a bare "/", "#" or "@".
func urlLogin(content string, match []int) []span {
	const shortestToken = 16 // "git" in ssh://git@host is none
	var found []span
	if match[4] >= 0 {
		password := content[match[4]:match[5]]
		port, _, hasPath := strings.Cut(password, "/")
		if hasPath && isCount(port) || strings.HasPrefix(content[match[1]:], "sha256:") {
			return nil
		}
		found = append(found, span{match[4], match[5]})
	}
	hasPassword := match[5]-match[4] >= shortestSecret && content[match[4]:match[5]] != "x-oauth-basic"
	if match[3]-match[2] >= shortestToken && !hasPassword {
		found = slices.Insert(found, 0, span{match[2], match[3]})
	}
	return found
}

func userOption(content string, match []int) []span {
	const longestCommand = 500
	command := content[max(match[0]-longestCommand, 0):match[2]]
	user := content[match[2]:match[3]]
	password := content[match[4]:match[5]]
	mayBeLogin := len(password) >= shortestSecret && password != user && !notLogin().MatchString(command)
	if strings.HasPrefix(password, "//") || !strings.Contains(command, "curl") && !mayBeLogin {
		return nil
	}
	return []span{{match[4], match[5]}}
}

func namedValueIn(content string, match []int) []span {
	name := content[match[2]:match[3]]
	separator := content[match[4]:match[5]]
	if !strings.HasPrefix(name, "--") && !strings.ContainsAny(separator, "=:") {
		return nil
	}
	isParameter := strings.ContainsAny(name[:1], "?&") && separator == "="
	isSignature := name == "Signature" && separator == "=" || isParameter && isSignatureName(name[1:])
	if !isSignature && !isSecret(name, randomValue, isParameter) {
		return nil
	}
	found := valuesAfter(content, match, isParameter)
	return slices.DeleteFunc(found, func(place span) bool {
		return !isSignature && !isSecret(name, content[place.from:place.to], isParameter)
	})
}

// valuesAfter returns the values that follow a secret-looking name.
func valuesAfter(content string, match []int, isParameter bool) []span {
	name := content[match[2]:match[3]]
	separator := content[match[4]:match[5]]
	if strings.HasPrefix(separator, "= ") { // an empty value, then another word
		return nil
	}
	if strings.HasPrefix(content[match[1]:], `["`) || strings.HasPrefix(content[match[1]:], "['") {
		return listAt(content, match[1]+1)
	}
	ends := ";" // of a shell's command
	if isParameter {
		ends = ";&#<>)"
	} else if strings.Contains(separator, ":") {
		ends = ""
	}
	place, quoted := valueAt(content, match[1], ends)
	if scheme := content[place.from:place.to]; !quoted && isScheme(scheme) && place.to < len(content) && content[place.to] == ' ' {
		place, _ = valueAt(content, place.to+1, ends)
		if token := content[place.from:place.to]; len(token) < shortestSecret && isWord(token) {
			return nil
		}
		return []span{place}
	}
	value := content[place.from:place.to]
	if scheme, token, _ := strings.Cut(value, " "); isScheme(scheme) && token != "" {
		return []span{{place.to - len(token), place.to}}
	}
	if len(value) < shortestWord || !isParameter && isOrdinaryText(name, separator, value, content[place.to:], quoted) {
		return nil
	}
	return []span{place}
}

// listAt returns the quoted values of a list, but not the short ones, which may be a model's tokens.
func listAt(content string, from int) []span {
	var found []span
	for from < len(content) {
		place, quoted := valueAt(content, from, "")
		if !quoted {
			break
		}
		if value := content[place.from:place.to]; len(value) >= shortestSecret && !isWord(value) && !isOfModelOutput(value, "", true) {
			found = append(found, place)
		}
		from = len(content) - len(strings.TrimLeft(content[min(place.to+1, len(content)):], ", "))
	}
	return found
}

func isSignatureName(name string) bool {
	name = strings.ToLower(name)
	return name == "sig" || strings.HasSuffix(name, "signature")
}

// isOrdinaryText tells a sentence, source code and a model's output from a secret after a secret-looking name.
func isOrdinaryText(name, separator, value, rest string, quoted bool) bool {
	isAssigned := separator == "="
	if strings.EqualFold(name, "token") && name != "TOKEN" && isOfModelOutput(value, rest, quoted || isAssigned) {
		return true
	}
	if quoted {
		return false
	}
	isVariable := name == strings.ToUpper(name) || strings.HasPrefix(name, "--")
	isCode := code().MatchString(value) || value == name || strings.HasSuffix(value, "."+name) || strings.HasSuffix(value, "_"+name) && strings.Contains(value, ".")
	if strings.ContainsAny(value[:1], "-=:") || isCode && (!isVariable || !isAssigned) {
		return true
	}
	if isAssigned || !isWord(value) {
		return false
	}
	// "--token must be set" and "password: authentication failed" go on with another word.
	goesOn := len(rest) > 1 && rest[0] == ' ' && unicode.IsLetter(rune(rest[1]))
	return len(value) < shortestSecret || goesOn && (len(value) < longestCommonWord || !strings.HasPrefix(name, "--"))
}

// longestCommonWord is longer than most words that follow the name of an option in a sentence.
const longestCommonWord = 11

// isOfModelOutput judges the value of the bare name "token", as in {"token": " the", "logprob": -0.1}.
func isOfModelOutput(value, rest string, isData bool) bool {
	const nearby = 100
	if len(value) < shortestSecret || value[0] == ' ' || value[0] > unicode.MaxASCII {
		return true
	}
	if !isData {
		return isWord(value) && len(value) < longestCommonWord // "unexpected token: identifier"
	}
	return isWord(value) && text.ContainsAny(rest[:min(len(rest), nearby)], "prob", "score")
}

// valueAt returns what stands between a pair of quotes, or else one word, which may also stop at a character of ends.
func valueAt(content string, from int, ends string) (place span, quoted bool) {
	const longestValue = 8192 // keeps a text of many names and no end from being read many times
	rest := content[from:min(from+longestValue, len(content))]
	opening := len(rest) - len(strings.TrimLeft(rest, `\`)) // JSON inside JSON has \"
	if strings.HasPrefix(rest, "b'") {
		opening = 1
	}
	if opening < len(rest) && (rest[opening] == '"' || rest[opening] == '\'') {
		closing := strings.TrimPrefix(rest[:opening+1], "b")
		end := opening + 1
		for end < len(rest) && rest[end] != '\n' && !strings.HasPrefix(rest[end:], closing) {
			if rest[end] == '\\' && closing == `"` && end+1 < len(rest) {
				end++
			}
			end++
		}
		return span{from + opening + 1, from + end}, true
	}
	if end := strings.IndexAny(rest, " \t\r\n'\""+ends); end >= 0 {
		rest = rest[:end]
	}
	return span{from, from + len(strings.TrimRight(rest, `,;)}]\`))}, false
}
