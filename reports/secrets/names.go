package secrets

import (
	"strings"
	"sync"

	"github.com/npusmoke/npusmoke/reports/text"
)

// The lists of words, in upper case.
const (
	// secretEndings also match the end of a word, as in PGPASSWORD.
	secretEndings = "SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY ACCESSKEY SECRETKEY PRIVATEKEY AUTHORIZATION COOKIE WEBHOOK JWT"
	// lastWords make a variable secret only at the end of its name.
	lastWords = "AUTH PASS SSHPASS PW PAT AK SK SECRETS PASSWORDS CREDS"
	// describingWords at the end of a name say where a secret is or what it is like.
	describingWords = "PATH FILE DIR MODE TYPE NAME LEN LENGTH SIZE COUNT BUDGET LIMIT TTL TIMEOUT EXPIRY ENDPOINT HELPER PROVIDER"
	// accessWords before KEY or TOKEN leave no doubt.
	accessWords = "API ACCESS ACCOUNT AUTH SECRET PRIVATE SSH LICENSE SIGNING ENCRYPTION DEPLOY WANDB OPENAI"
	// modelWords before KEY or TOKEN suggest a tokenizer's token or a data set's column, so the value decides.
	modelWords = "BOS EOS EOT PAD UNK SEP CLS MASK START END STOP SPECIAL FIRST NEXT LAST NEW PER MAX MIN NUM UNEXPECTED " +
		"PROMPT RESPONSE IMAGE VIDEO AUDIO VISION TEXT INPUT OUTPUT LABEL REWARD FN SCORE METRIC ANSWER QUESTION MESSAGES CACHE SORT"
	// placeholders are values that stand for a choice or for no value.
	placeholders = "0 1 TRUE FALSE YES NO ON OFF NONE NULL NIL EMPTY UNSET ENABLED DISABLED REQUIRED OPTIONAL MISSING UNDEFINED REDACTED"
	schemes      = "BEARER BASIC TOKEN NEGOTIATE"
)

// Words are split at signs, digits and the capitals of camelCase.
var (
	wordPattern = compiled(`[A-Z]*[a-z]+|[A-Z]+`)
	hints       = sync.OnceValue(func() []string { return strings.Fields("KEY TOKEN PWD " + lastWords + " " + secretEndings) })
)

func among(list, word string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}

func isScheme(word string) bool { return among(schemes, strings.ToUpper(word)) }

// nameWords returns a name's words in upper case, or nothing if no word can make it secret.
func nameWords(name string) []string {
	if !mayNameSecret(name) {
		return nil
	}
	return strings.Fields(strings.ToUpper(strings.Join(wordPattern().FindAllString(name, -1), " ")))
}

// mayNameSecret is a quick test that spares most texts a closer look.
func mayNameSecret(content string) bool {
	return text.ContainsAny(strings.ToUpper(content), hints()...)
}

// isSecretVariable judges a variable of an environment. It goes by whole words, so that TOKENIZER_PATH and MAX_TOKENS stay readable.
func isSecretVariable(name, value string) bool { return isSecret(name, value, true) }

// isSecretSetting judges a name in a command or a log. These are full of keys and tokens that grant
// no access, so a bare KEY is not enough, and a name in lower case must end in its secret word.
func isSecretSetting(name, value string) bool { return isSecret(name, value, false) }

func isSecret(name, value string, inEnv bool) bool {
	words := nameWords(name)
	if len(words) == 0 || isMasked(value) || among(placeholders, strings.ToUpper(value)) {
		return false
	}
	last := words[len(words)-1]
	isVariable := inEnv || name == strings.ToUpper(name)
	switch {
	case among(describingWords, last):
		return false
	case words[0] == "NO" && (len(words) == 2 || strings.HasPrefix(name, "-")) && isPlain(value): // a switch, unlike NO_REPLY_PASSWORD
		return false
	case isVariable && last == "TOKENS" || inEnv && last == "KEYS": // mostly a count, or a list of columns
		if !isOfModel(value) && !isModelValue(last, value, inEnv) {
			return true
		}
	case isVariable && among(lastWords, last) && (inEnv || len(words) > 1) && (last != "PASS" || !isCount(value) || len(value) >= shortestWord):
		return true
	case !isVariable && (among("AUTH AK SK PW CREDS", last) || strings.HasSuffix(strings.ToLower(name), "db_pass")):
		return len(value) >= shortestSecret && !isWord(value) && !isOfModel(value)
	case last == "PWD":
		return len(words) > 1 && !strings.HasPrefix(value, "/") // else it is a shell's current folder
	}
	before := ""
	for position, word := range words {
		if (isVariable || position == len(words)-1) && isSecretWord(before, word, value, inEnv) {
			return true
		}
		before = word
	}
	return false
}

func isSecretWord(before, word, value string, inEnv bool) bool {
	switch {
	case word == "HEADER":
		return before == "AUTH"
	case word == "PASS":
		return inEnv && before != "" && !isCount(value)
	case among("KEY KEYS TOKEN TOKENS", word) && among(accessWords, before):
		return true
	case word == "KEY" && (!inEnv || len(value) < shortestSecret || before == "PUBLIC"):
		return false
	case word == "KEY", strings.HasSuffix(word, "TOKEN"):
		return !isOfModel(value) && (!among(modelWords, before) || !isModelValue(word, value, inEnv))
	}
	for ending := range strings.FieldsSeq(secretEndings) {
		if strings.HasSuffix(word, ending) {
			return true
		}
	}
	return false
}

// isModelValue reports whether a value looks like a tokenizer's token or a data set's column.
// Outside an environment, a token may also be code of several words, such as tokenizer.eos_token.
func isModelValue(word, value string, inEnv bool) bool {
	return isPlain(value) && (!inEnv || strings.HasPrefix(word, "KEY") || !isPassphrase(value))
}
