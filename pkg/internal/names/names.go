// Package names matches and suggests the names that users type.
package names

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Glob compiles a pattern in which * is any text, slashes included, and ? any one character.
func Glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	return regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + `$`)
}

// Nearest returns the known name that the fewest edits lead to. A name's last part alone counts as the name.
func Nearest(typed string, known []string) (nearest string, edits int) {
	edits = math.MaxInt
	for _, name := range slices.Sorted(slices.Values(known)) {
		lastPart := name[strings.LastIndexAny(name, "/.")+1:]
		if d := min(distance(typed, name), distance(typed, lastPart)); d < edits {
			nearest, edits = name, d
		}
	}
	return nearest, edits
}

// Suggest ends an error about an unknown name: with a near one, else a short list of all, else the fallback.
func Suggest(typed string, known []string, fallback string) string {
	switch nearest, edits := Nearest(typed, known); {
	case edits <= max(2, len(typed)/3):
		return "did you mean " + strconv.Quote(nearest) + "?"
	case len(known) > 0 && len(known) <= 12:
		return "use one of: " + strings.ReplaceAll(strings.Join(slices.Compact(slices.Sorted(slices.Values(known))), ", "), "\n", `\n`)
	}
	return fallback
}

func distance(typed, name string) int {
	const longest = 100
	typed, name = strings.ToLower(typed[:min(len(typed), longest)]), strings.ToLower(name)
	edits := levenshtein.ComputeDistance(typed, name)
	// Two swapped letters are one slip.
	if edits == 2 && slices.Equal(slices.Sorted(slices.Values([]rune(typed))), slices.Sorted(slices.Values([]rune(name)))) {
		return 1
	}
	return edits
}
