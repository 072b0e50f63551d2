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
	ipAddress     = regexp.MustCompile(`^(?i)(\d{1,3}(\.\d{1,3}){3}|[0-9a-f]{0,4}(:[0-9a-f]{0,4}){2,7})(/\d{1,3})?`)
	dashedAddress = regexp.MustCompile(`^\d{1,3}(-\d{1,3}){3}`)
)

// Each pattern is for a whole word.
var (
	hexWord = regexp.MustCompile(`^(?i)[0-9a-f]{8,}$`)
	// A small number, a quantity, a duration or a version says nothing about its owner.
	measure    = regexp.MustCompile(`^(\d{1,5}([KMGT]i?|m|ms|s|h)?|v\d{1,2}((alpha|beta)\d)?)$`)
	longNumber = regexp.MustCompile(`^\d{9,31}$`)
)

// everywhere holds the words that rules compare names with, and that no user has chosen.
var everywhere = []string{"default", "kubernetes", "openstack", "true", "false", "null"}

// text replaces each ID, address and word by itself, so that a name which is made of other names still holds them.
func (a *anonymizer) text(original string) string {
	if known, ok := a.texts[original]; ok {
		return known
	}
	var out strings.Builder
	for position := 0; position < len(original); {
		length, replacement := a.token(original[:position], original[position:])
		out.WriteString(replacement)
		position += length
	}
	a.texts[original] = out.String()
	return out.String()
}

func (a *anonymizer) token(before, rest string) (length int, replacement string) {
	if found := timestamp.FindString(rest); found != "" {
		return len(found), found
	}
	if found := uuid.FindString(rest); found != "" {
		return len(found), a.id(found)
	}
	found := ipAddress.FindString(rest)
	if address, ok := a.addressText(found); ok {
		return len(found), address
	}
	if found := macAddress.FindString(rest); found != "" {
		return len(found), a.mac(found)
	}
	found = dashedAddress.FindString(rest)
	if address, ok := a.addressText(strings.ReplaceAll(found, "-", ".")); ok {
		return len(found), strings.ReplaceAll(address, ".", "-")
	}
	if length := a.phraseAt(rest); length > 0 {
		return length, rest[:length]
	}

	if length = strings.IndexFunc(rest+" ", isSeparator); length == 0 {
		return 1, rest[:1]
	}
	isPart := strings.TrimRight(before, "-_.") != before || strings.IndexAny(rest[length:], "-_.") == 0
	return length, a.replaceWord(rest[:length], isPart)
}

func (a *anonymizer) replaceWord(word string, isPartOfName bool) string {
	lower := strings.ToLower(word)
	switch {
	case measure.MatchString(word), slices.Contains(everywhere, lower), !isPartOfName && a.literals.Has(lower) && !a.names.Has(lower):
		return word
	case hexWord.MatchString(word) && !longNumber.MatchString(word):
		return a.id(word)
	}
	return a.word(word)
}

// description keeps the form of what a controller writes, and drops what a person writes.
func (a *anonymizer) description(original string) string {
	const shortestFormat = 12
	for start := range original {
		if (start == 0 || original[start-1] == ' ') && a.phraseAt(original[start:]) >= shortestFormat {
			return a.text(original)
		}
	}
	// A description that is one name or ID is how some installers mark what they make.
	if !strings.Contains(original, " ") {
		return a.text(original)
	}
	return ""
}
