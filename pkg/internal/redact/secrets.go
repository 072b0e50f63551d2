package redact

import (
	"regexp"
	"slices"
	"strings"
)

// Hidden takes the place of a secret in a text that is otherwise kept.
const Hidden = "[redacted]"

const (
	passwordWords = `passw|passphrase|pwd|(?:^|[^a-z])pass(?:$|[^a-z])|admin.?pass`
	secretWords   = passwordWords + `|secret|token|credential|authoriz|psk|user.?data|connection.?string|` +
		`(?:private|api|access|account|auth|client|license|encryption|join|certificate|shared|sas).?key`
	// The quotes may be escaped, because the text is JSON inside JSON, or have Python's letter before them.
	quotedValue = `\\+"[^"]*"|[ub]?"(?:[^"\\]|\\.)*"|[ub]?'(?:[^'\\]|\\.)*'`
)

var (
	secretName   = regexp.MustCompile(`(?i)` + secretWords)
	passwordName = regexp.MustCompile(`(?i)` + passwordWords)
	// phraseName is a key whose value a person chose, so that the value may hold spaces.
	phraseName = regexp.MustCompile(`(?i)` + passwordWords + `|secret|credential|psk`)
	// referenceName is a key that says where a secret is, such as secretName or application_credential_id.
	referenceName = regexp.MustCompile(`(?i)(name|namespace|ref|[-_]id|[-_]file|[-_]path)$`)

	plainWord     = regexp.MustCompile(`^(?:[A-Za-z]?[a-z]*|GET|PUT|POST|EOF)$`)
	wordAfterFlag = regexp.MustCompile(`^(?:and|are|cannot|flag|for|from|in|is|must|not|option|or|to|was|with)\b`)
	// An error chain reads like an assignment: "cannot get token: connection refused". Only these words may go on with one.
	errorWord = regexp.MustCompile(`^(?i:access|an|application|authentication|bad|cannot|connection|context|could|dial|eof|error|expected|expired|failed|forbidden|` +
		`get|invalid|missing|no|not|open|permission|post|put|read|request|resource|rpc|secrets?|the|timed|timeout|tls|unable|unauthorized|unexpected|unknown):?$`)

	// Go's HTTP client puts its error after the address, and the address of every login ends in "tokens".
	failedRequest = regexp.MustCompile(`://[^\s"?]+/tokens\\*"?: $`)

	// clues is a quick test that spares most texts the patterns. Every pattern needs one of these words.
	clues = strings.Fields(`pass pwd secret token credential auth psk data connection key :// bearer basic sig eyj gaaaa akia asia @ -u -p`)

	// In each pattern, the last group is the secret.
	secretForms = []*regexp.Regexp{
		regexp.MustCompile(`(?is)(-----BEGIN[ A-Z0-9]*PRIVATE KEY[ A-Z]*-----.*?(?:-----END[ A-Z0-9]*-----|$))`),
		regexp.MustCompile(`://[^/\s:@]*:(\S+)@[\w\[]`),
		regexp.MustCompile(`://([^/\s:@]{8,})@`),
		regexp.MustCompile(`(?:^|[\s"'=(])[\w.-]+:([^\s/"]\S*)@(?:\w+\(|[a-zA-Z0-9.-]+(?:$|[\s/"',]|:\d{1,5}\b))`),
		regexp.MustCompile(`(?i)://(?:hooks\.[^/\s]+|[^/\s]+(?:/[^/\s]+)*?/(?:web)?hook\w*)/([^\s"']{8,})`),
		regexp.MustCompile(`(?i)[?&;](?:[\w-]*[-_])?(?:sig|signature|key|auth|code)=([^\s"'&;\\]+)`),
		regexp.MustCompile(`(?i)(?:^\s*|authorization\W{1,6})(?:basic|bearer) +([\w.~+/-]+=*)(?:\s*$|["'\\,;\n])`),
		regexp.MustCompile(`(?:[Bb]asic|[Bb]earer) +([\w.~+/-]{3,}[A-Z0-9][\w.~+/-]{3,}=*)`),
		regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|gAAAAA[\w%=.-]+|\bA[KS]IA[A-Z0-9]{16}\b)`),
		// The value stands apart from its key: on the next lines of YAML, or in a pair of name and value.
		regexp.MustCompile(`(?im)^[ \t]*[\w.-]*(?:` + secretWords + `)\w*:[ \t]*([|>][-+]?(?:\n[ \t]+\S.*)+|\n[ \t]+[^\s:]+$)`),
		regexp.MustCompile(`(?i)\b(?:name|key)\W{1,6}[\w.-]*(?:` + secretWords + `)\w*\W{1,8}value\\*"?: ?(` + quotedValue + `|[^\s,}]+)`),
		regexp.MustCompile(`(?s)"auths\\*"\s*:\s*(.+)`),
		regexp.MustCompile(`(?i)(?:^|\s)--?(?:[\w-]*(?:pass(?:word|wd|phrase)?|token|secret|-key)|key|auth)(?:\s+|=)(` + quotedValue + `|[^\s-]\S*)`),
		regexp.MustCompile(`(?:^|\s)(?:-u|--(?:proxy-)?user)[ =]?(?:"[^":]*:|'[^':]*:)([^"']+)`),
		regexp.MustCompile(`(?:^|\s)(?:-u|--(?:proxy-)?user)[ =]?[^\s:"']+:(\S+)`),
		regexp.MustCompile(`\b(?:mysql\w*|mariadb|sshpass|login)\b.*? -p ?(` + quotedValue + `|\S+)`),
		regexp.MustCompile(`(?is)<[\w:.-]*(?:pass|pwd|secret|token|credential|key)[\w.-]*(?:\s[^<>]*)?>(<!\[CDATA\[.*?\]\]>|[^<]+)</`),
		regexp.MustCompile(`(?i)(?:^|[\s(_-])(?:password|passwd|passphrase|token|api.?key|secret.?key)(?: (?:is|was|to))? +(` + quotedValue + `|[^\s=:(\[-]\S*)`),
	}
	// assignment has three groups: the key, the separator and the value's first word.
	assignment = regexp.MustCompile(`(?i)([\w.-]*(?:` + strings.Replace(secretWords, `(?:^|[^a-z])pass(?:$|[^a-z])`, `\bpass\b|_pass\b`, 1) +
		`)[\w.-]*)(\\*["']?\]?\s*(?:=>|:=|[=:])[ \t]*)(` + quotedValue + `|\S+)`)
	quoted = regexp.MustCompile(`(?s)^((?:[ub]|\\*)["']).*?(\\*["'])$`)
)

// SecretName reports whether a key's value is likely a secret.
func SecretName(name string) bool { return hasClue(name) && secretName.MatchString(name) }

// SecretText reports whether free text is likely to hold a secret.
func SecretText(text string) bool { return announcesSecret(text) || maskRandom(text) != text }

func announcesSecret(text string) bool {
	return hasClue(text) && (assignment.MatchString(text) ||
		slices.ContainsFunc(secretForms, func(form *regexp.Regexp) bool { return form.MatchString(text) }))
}

func hasClue(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(lower, clue) })
}

// Mask hides what looks like a secret in a message or description, and keeps the words around it.
func Mask(text string) string {
	if hasClue(text) {
		text = maskAssignments(maskForms(text))
	}
	return maskRandom(text)
}

func maskForms(text string) string {
	for _, form := range secretForms {
		var masked strings.Builder
		copied := 0
		for _, bounds := range form.FindAllStringSubmatchIndex(text, -1) {
			start, end := bounds[2], bounds[3]
			// A plain word after a space is part of a sentence: "--token is required".
			afterFlag := strings.HasPrefix(text[bounds[0]:], " -") || bounds[0] == 0 && text[0] == '-'
			if start > 0 && text[start-1] == ' ' && isWord(text[start:end]) && (!afterFlag || wordAfterFlag.MatchString(text[start:end])) {
				continue
			}
			masked.WriteString(text[copied:start] + hidden(text[start:end]))
			copied = end
		}
		text = masked.String() + text[copied:]
	}
	return text
}

func maskAssignments(text string) string {
	var masked strings.Builder
	for {
		bounds := assignment.FindStringSubmatchIndex(text)
		if bounds == nil {
			return masked.String() + text
		}
		start, end := bounds[6], bounds[7]
		key, separator, value := text[bounds[2]:bounds[3]], text[bounds[4]:bounds[5]], text[start:end]
		switch {
		case referenceName.MatchString(key), isWord(value) && strings.HasPrefix(text[end:], " "+Hidden) && !phraseName.MatchString(key),
			failedRequest.MatchString(text[:start]), separator == ": " && !passwordName.MatchString(key) && errorWord.MatchString(value):
			masked.WriteString(text[:start])
			text = text[start:]
			continue
		case quoted.MatchString(value):
		case phraseName.MatchString(key), isWord(value), strings.ContainsAny(value[:1], `{["'`) && !strings.HasPrefix(value, Hidden):
			// Nothing shows where such a value ends.
			line, _, _ := strings.Cut(text[start:], "\n")
			end = start + max(len(line), len(value))
		}
		masked.WriteString(text[:start] + hidden(text[start:end]))
		text = text[end:]
	}
}

// hidden keeps the quotes of a secret, so that JSON inside a message can still be parsed.
func hidden(secret string) string {
	if quotes := quoted.FindStringSubmatch(secret); quotes != nil {
		return quotes[1] + Hidden + quotes[2]
	}
	return Hidden
}

func isWord(text string) bool {
	word := strings.TrimRight(text, `:.,;)"'`)
	return len(word) < shortestRandom && plainWord.MatchString(word)
}
