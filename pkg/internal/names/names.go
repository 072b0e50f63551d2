// Package names matches and suggests the names that users type.
package names

import (
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Glob compiles a pattern in which * is any text, slashes included, and ? any one character.
func Glob(pattern string) *regexp.Regexp {
	quoted := regexp.QuoteMeta(strings.ToValidUTF8(pattern, "\ufffd"))
	return regexp.MustCompile(`(?s)^` + strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(quoted) + `$`)
}

// Suggest ends an error about an unknown name: with the nearest known one, else a short list of all, else the fallback.
func Suggest(typed string, known []string, fallback string) string {
	known = slices.Sorted(slices.Values(known))
	best, bestDistance := "", max(2, len(typed)/3)+1
	for _, name := range known {
		lastPart := name[strings.LastIndexAny(name, "/.")+1:]
		if d := min(distance(typed, name), distance(typed, lastPart)); d < bestDistance {
			best, bestDistance = name, d
		}
	}
	switch {
	case best != "":
		return `did you mean "` + best + `"?`
	case len(known) > 0 && len(known) <= 12:
		return "use one of: " + strings.Join(known, ", ")
	}
	return fallback
}

func distance(typed, name string) int {
	const longest = 100
	return levenshtein.ComputeDistance(strings.ToLower(typed[:min(len(typed), longest)]), strings.ToLower(name))
}
