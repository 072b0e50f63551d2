package anonymize

import (
	"regexp"
	"slices"
	"strings"
)

// Each pattern is for the start of a text.
var (
	timestamp     = regexp.MustCompile(`^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?|^\d{8}T\d{6}Z`)
	uuid          = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	macAddress    = regexp.MustCompile(`^(?i)[0-9a-f]{2}(:[0-9a-f]{2}){5}`)
	ipAddress     = regexp.MustCompile(`^(?i)(\d{1,3}(\.\d{1,3}){3}|[0-9a-f]{0,4}(:[0-9a-f]{0,4}){1,6}:(\d{1,3}(\.\d{1,3}){3}|[0-9a-f]{0,4}))(/\d{1,3})?`)
	dashedAddress = regexp.MustCompile(`^\d{1,3}(-\d{1,3}){3}`)
	// A figure is a small number, a range of ports, a quantity, a duration or a version. It must not go on as a name or an address.
	figure = regexp.MustCompile(`^(v\d{1,2}(?:(?:alpha|beta)\d|(?:\.\d{1,3}){1,2})?)(?:$|[^\w.])|` +
		`^(\d{1,5}(?:-\d{1,5}|[KMGT]i?)?|(?:\d{1,5}(?:h|ms|m|s))+|\d{1,2}\.\d{1,2}(?:\.\d{1,2})?)(?:$|[^\w.-])`)
)

// telephone finds figures that together are a longer number.
var telephone = regexp.MustCompile(`\+\d|\d\)? +\(?\d|\d{3}/\d{3}`)

// everywhere holds the words that rules compare names with, and that no user has chosen.
var everywhere = []string{"default", "kubernetes", "openstack", "true", "false", "null"}

type treatedText struct {
	original string
	how      treatment
}

func (a *anonymizer) name(original string) string { return a.keep(original, asName) }

// keep returns what is kept of a string.
func (a *anonymizer) keep(original string, how treatment) string {
	kept, known := a.texts[treatedText{original, how}]
	if known {
		return kept
	}
	switch {
	case how == asMessage:
		kept = a.message(original)
	case how == asDescription:
		kept = a.description(original)
	case how == asConstant && (a.constants.Has(original) || a.literals.Has(original)):
		kept = original
	case how != asName && how != asSetting && original != "" && figureAt(original) == original:
		kept = original
	default:
		kept = a.text(original, how == asSetting && !telephone.MatchString(original))
	}
	a.texts[treatedText{original, how}] = kept
	return kept
}

func figureAt(text string) string {
	if text[0] != 'v' && !isDigit(text[0]) {
		return ""
	}
	if found := figure.FindStringSubmatch(text); found != nil {
		return found[1] + found[2]
	}
	return ""
}

// text replaces each ID, address and word by itself, so that a name which is made of other names still holds them.
func (a *anonymizer) text(original string, keepsFigures bool) string {
	var out strings.Builder
	for position := 0; position < len(original); {
		length, replacement := a.token(original[:position], original[position:], keepsFigures)
		out.WriteString(replacement)
		position += length
	}
	return out.String()
}

func (a *anonymizer) token(before, rest string, keepsFigures bool) (length int, replacement string) {
	if length, replacement = a.identifier(rest); length > 0 {
		return length, replacement
	}
	if length := a.phraseAt(rest); length > 0 {
		return length, rest[:length]
	}
	continuesName := before != "" && strings.ContainsAny(before[len(before)-1:], "-_.")
	if keepsFigures && !continuesName {
		if found := figureAt(rest); found != "" {
			return len(found), found
		}
	}
	switch length = strings.IndexFunc(rest, isSeparator); length {
	case 0:
		return 1, rest[:1]
	case -1:
		length = len(rest)
	}
	return length, a.replaceWord(rest[:length], continuesName || length < len(rest) && strings.ContainsAny(rest[length:length+1], "-_."))
}

// identifier replaces the time, ID or address that starts a text. Each pattern is tried only where its first separator stands.
func (a *anonymizer) identifier(text string) (length int, replacement string) {
	rest := strings.TrimLeft(text, hexadecimal)
	if rest == "" {
		return 0, ""
	}
	switch digits := len(text) - len(rest); {
	case digits == 8 && rest[0] == '-':
		if found := uuid.FindString(text); found != "" {
			return len(found), a.id(found)
		}
	case digits == 8 && rest[0] == 'T', digits == 4 && rest[0] == '-':
		found := timestamp.FindString(text)
		return len(found), found
	case digits <= 4 && (rest[0] == '.' || rest[0] == ':'):
		found := ipAddress.FindString(text)
		if address, ok := a.addressText(found); ok {
			return len(found), address
		}
		if found := macAddress.FindString(text); found != "" {
			return len(found), a.mac(found)
		}
	case digits > 0 && digits <= 3 && rest[0] == '-':
		found := dashedAddress.FindString(text)
		if address, ok := a.addressText(strings.ReplaceAll(found, "-", ".")); ok {
			return len(found), strings.ReplaceAll(address, ".", "-")
		}
	}
	return 0, ""
}

const hexadecimal = "0123456789abcdefABCDEF"

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// apiVersion is a word such as v1beta2.
var apiVersion = regexp.MustCompile(`^v\d((alpha|beta)\d)?$`)

func (a *anonymizer) replaceWord(word string, isPartOfName bool) string {
	lower, isNumber := strings.ToLower(word), strings.Trim(word, "0123456789") == ""
	switch {
	case isNumber && len(word) == 1, word[0] == 'v' && apiVersion.MatchString(word), slices.Contains(everywhere, lower),
		!isNumber && !isPartOfName && a.literals.Has(lower) && !a.names.Has(lower):
		return word
	// A number of 8 or 32 digits may be an ID, or its start.
	case len(word) >= 8 && strings.Trim(word, hexadecimal) == "" && (!isNumber || len(word) == 8 || len(word) >= 32):
		return a.id(word)
	}
	return a.word(word)
}

// shortestFormat is the length from which a phrase is taken for a part of a program's sentence.
const shortestFormat = 12

func (a *anonymizer) hasFormat(text string) bool {
	for start := range text {
		if (start == 0 || text[start-1] == ' ') && a.phraseAt(text[start:]) >= shortestFormat {
			return true
		}
	}
	return false
}

// description keeps the form of what a controller writes, and drops what a person writes.
// A description that is one name or ID is how some installers mark what they make.
func (a *anonymizer) description(original string) string {
	if a.hasFormat(original) || !strings.Contains(original, " ") {
		return a.name(original)
	}
	return ""
}

// message keeps the form of a message that a rule may recognise, and drops any other.
func (a *anonymizer) message(original string) string {
	if a.hasFormat(original) {
		return a.name(original)
	}
	return ""
}
