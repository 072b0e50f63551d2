package redact

import (
	"regexp"
	"strings"
)

// shortestRandom is the length from which random letters can be told from a name.
const shortestRandom = 16

var (
	// encodedRun is a stretch of base64, in either alphabet, or of a token that has parts.
	encodedRun     = regexp.MustCompile(`(?:cluster )?[\w+/.-]{16,}=*`)
	bootstrapToken = regexp.MustCompile(`^[a-z0-9]{6}\.[a-z]*\d[a-z0-9]*\.?$`)
	// publicKey matches a certificate, also in base64, and the public half of a key.
	publicKey = regexp.MustCompile(`BEGIN (?:CERTIFICATE|[A-Z ]*PUBLIC KEY)|^LS0tLS1CRUdJTiBDRVJUSUZJQ0FUR|^(?:ssh-|ecdsa-sha2-)`)
)

// maskRandom hides keys and tokens that nothing announces, by the look of their letters.
func maskRandom(text string) string {
	if !hasLongWord(text) || publicKey.MatchString(text) {
		return text
	}
	return encodedRun.ReplaceAllStringFunc(text, func(run string) string {
		// Ownership is read from the cluster's name in what controllers write, whatever that name looks like.
		if strings.HasPrefix(run, "kube_") || strings.Contains(strings.ToLower(run), "cluster") {
			return run
		}
		if len(strings.TrimSuffix(run, ".")) == len("abcdef.0123456789abcdef") && bootstrapToken.MatchString(run) {
			return Hidden
		}
		for word := range strings.FieldsFuncSeq(run, isNotAlphanumeric) {
			if looksRandom(word) {
				return Hidden
			}
		}
		return run
	})
}

func isNotAlphanumeric(r rune) bool { return (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }

func hasLongWord(text string) bool {
	for word := range strings.FieldsFuncSeq(text, isNotAlphanumeric) {
		if len(word) >= shortestRandom {
			return true
		}
	}
	return false
}

// looksRandom is false for an ID or a time, which has letters of one case, and for a name in CamelCase, which is mostly runs of small letters.
func looksRandom(word string) bool {
	if len(word) < shortestRandom || word == strings.ToLower(word) || word == strings.ToUpper(word) || strings.Trim(word, "0123456789abcdefABCDEF") == "" {
		return false
	}
	inWords := 0
	for run := range strings.FieldsFuncSeq(word, func(r rune) bool { return r < 'a' }) {
		if len(run) >= 3 && strings.ContainsAny(run, "aeiouy") {
			inWords += len(run)
		}
	}
	return inWords*5 < len(word)*2
}
