package reports

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// shortestSecret is the least length that is searched for. Anything shorter turns up everywhere by chance.
const shortestSecret = 4

// secrets are the texts that no report may hold.
type secrets []string

func findSecrets(env []string) secrets {
	var found secrets
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		if looksSecret(name, value) {
			found = append(found, spellings(value)...)
		}
		for _, credential := range urlCredentials(value) {
			found = append(found, spellings(credential)...)
		}
	}
	found = slices.DeleteFunc(found, func(secret string) bool { return len(secret) < shortestSecret })
	slices.Sort(found)
	return slices.Compact(found)
}

// looksSecret goes by whole words of the name, so that TOKENIZER_PATH and MAX_TOKENS stay readable.
func looksSecret(name, value string) bool {
	words := strings.FieldsFunc(strings.ToUpper(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 || isSwitch(value) {
		return false
	}
	switch words[len(words)-1] {
	case "PATH", "FILE", "DIR", "MODE", "TYPE", "NAME":
		return false // where a secret is, or of what kind
	case "AUTH", "PASS", "PAT", "AK", "SK":
		return true
	case "PWD":
		return len(words) > 1 // alone, it is the shell's current folder
	}
	return slices.ContainsFunc(words, func(word string) bool { return isSecretWord(word, value) })
}

func isSecretWord(word, value string) bool {
	if word == "KEY" || strings.HasSuffix(word, "TOKEN") {
		_, err := strconv.ParseUint(value, 10, 24)
		return err != nil // a small number is a count or an id: MAX_TOKEN_LEN, EOS_TOKEN_ID
	}
	return slices.ContainsFunc([]string{
		"SECRET", "SECRETS", "PASSWORD", "PASSWORDS", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS", "CREDS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "AUTHORIZATION", "COOKIE", "WEBHOOK", "JWT",
	}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isSwitch(value string) bool {
	return slices.Contains([]string{"", "0", "1", "true", "false", "yes", "no", "on", "off", "none"}, strings.ToLower(value))
}

// urlCredentials returns the password of each URL in the value, or the token that stands in place of a user.
func urlCredentials(value string) []string {
	const shortestToken = 16 // "git" in ssh://git@host is none
	var found []string
	for _, rest := range strings.Split(value, "://")[1:] {
		if end := strings.IndexAny(rest, "/ \t\n"); end >= 0 {
			rest = rest[:end]
		}
		user, password, _ := strings.Cut(rest[:max(strings.LastIndexByte(rest, '@'), 0)], ":")
		if len(user) >= shortestToken {
			found = append(found, user)
		}
		if decoded, err := url.PathUnescape(password); err == nil && password != "" {
			found = append(found, decoded)
		}
		found = append(found, password)
	}
	return found
}

// spellings are the forms in which a value reaches a log or a command line.
func spellings(value string) []string {
	quoted := strconv.Quote(value)
	forms := []string{value, quoted[1 : len(quoted)-1], url.QueryEscape(value), strings.ReplaceAll(value, "'", `'"'"'`)}
	for _, line := range strings.FieldsFunc(value, func(r rune) bool { return r == '\n' || r == '\r' }) {
		forms = append(forms, strings.TrimSpace(line))
	}
	if scheme, token, _ := strings.Cut(value, " "); scheme == "Bearer" || scheme == "Basic" {
		forms = append(forms, token)
	}
	return forms
}
