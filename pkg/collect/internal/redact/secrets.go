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
	// A value in quotes, which may be escaped because the text is JSON inside JSON, or else one word.
	anyValue = `\\+"[^"]*"|"(?:[^"\\]|\\.)*"|'[^']*'|[^\s"',;&]+`
)

var (
	secretName   = regexp.MustCompile(`(?i)` + secretWords)
	passwordName = regexp.MustCompile(`(?i)` + passwordWords)
	// referenceName is a key that says where a secret is, such as secretName or application_credential_id.
	referenceName = regexp.MustCompile(`(?i)(name|namespace|ref|[-_]id|[-_]file|[-_]path)$`)

	plainWord = regexp.MustCompile(`^(?:[A-Za-z]?[a-z]*|GET|PUT|POST|EOF)$`)

	// clues is a quick test that spares most texts the patterns. Every pattern needs one of these words.
	clues = strings.Fields(`pass pwd secret token credential auth psk data connection key :// bearer basic sig eyj`)

	// In each pattern, the last group is the secret.
	secretForms = []*regexp.Regexp{
		regexp.MustCompile(`(?is)(-----BEGIN[ A-Z0-9]*PRIVATE KEY-----.*?(?:-----END[ A-Z0-9]*-----|$))`),
		regexp.MustCompile(`://[^/\s:@]*:([^/\s]+)@`),
		regexp.MustCompile(`(?i)[?&;](?:[\w-]*[-_])?(?:sig|signature|key)=([^\s"'&;\\]+)`),
		regexp.MustCompile(`(?i)(?:^\s*|authorization\W{1,6})(?:basic|bearer) +([\w.~+/-]+=*)(?:\s*$|["'\\,;\n])`),
		regexp.MustCompile(`(?:[Bb]asic|[Bb]earer) +([\w.~+/-]{3,}[A-Z0-9][\w.~+/-]{3,}=*)`),
		regexp.MustCompile(`(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
		regexp.MustCompile(`(?s)"auths\\*"\s*:\s*(.+)`),
		regexp.MustCompile(`(?i)(?:^|\s)--?[\w-]*(?:password|passwd|token|secret|-key)\s+([^\s-]\S*)`),
	}
	// assignment has three groups: the key, the separator and the value.
	assignment = regexp.MustCompile(`(?i)([\w.-]*(?:` + strings.Replace(secretWords, `(?:^|[^a-z])pass(?:$|[^a-z])`, `\bpass\b|_pass\b`, 1) +
		`)[\w.-]*)(\\*["']?\s*[=:][ \t]*)(` + anyValue + `)`)
)

// SecretName reports whether a key's value is likely a secret.
func SecretName(name string) bool { return hasClue(name) && secretName.MatchString(name) }

// SecretText reports whether free text is likely to hold a secret.
func SecretText(text string) bool {
	return hasClue(text) && (assignment.MatchString(text) ||
		slices.ContainsFunc(secretForms, func(form *regexp.Regexp) bool { return form.MatchString(text) }))
}

func hasClue(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(clues, func(clue string) bool { return strings.Contains(lower, clue) })
}

// Mask hides what looks like a secret in a message or description, and keeps the words around it.
func Mask(text string) string {
	if !hasClue(text) {
		return text
	}
	for _, form := range secretForms {
		// A plain word after a space is part of a sentence: "--token is required".
		text = hide(text, form, func(groups []string) bool { return !isWord(groups[1]) || !strings.Contains(groups[0], " "+groups[1]) })
	}
	return hide(text, assignment, func(groups []string) bool {
		key, separator, value := groups[1], groups[2], groups[3]
		// An error chain reads like an assignment: "cannot get token: connection refused".
		isProse := separator == ": " && !passwordName.MatchString(key) && isWord(value)
		return !isProse && !referenceName.MatchString(key)
	})
}

func isWord(text string) bool {
	word := strings.TrimRight(text, ":.")
	return len(word) < 16 && plainWord.MatchString(word)
}

// hide replaces the last group of each match that isSecret confirms.
func hide(text string, pattern *regexp.Regexp, isSecret func(groups []string) bool) string {
	var masked strings.Builder
	copied := 0
	for _, bounds := range pattern.FindAllStringSubmatchIndex(text, -1) {
		var groups []string
		for group := range slices.Chunk(bounds, 2) {
			groups = append(groups, text[group[0]:group[1]])
		}
		if !isSecret(groups) {
			continue
		}
		// The quotes stay, so that JSON inside a message can still be parsed.
		secret := groups[len(groups)-1]
		opening := len(secret) - len(strings.TrimLeft(secret, `\"'`))
		closing := min(len(secret)-len(strings.TrimRight(secret, `\"'`)), opening, len(secret)-opening)
		masked.WriteString(text[copied:bounds[len(bounds)-2]+opening] + Hidden)
		copied = bounds[len(bounds)-1] - closing
	}
	return masked.String() + text[copied:]
}
