package anonymize

import (
	_ "embed"
	"io/fs"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

// vocabulary is the list of what is kept: the text that the built-in policies hold. That text is public, so it identifies nobody.
// It is taken from the policies themselves, so that a new rule cannot be forgotten here.
type vocabulary struct {
	// literals holds field names and whole values.
	literals sets.Set[string]
	// phrases holds the literals that have a separator, such as "kube_service_". They are kept wherever they stand, in any case.
	phrases, phraseStarts sets.Set[string]
	// constants holds the values that the APIs define.
	constants sets.Set[string]
}

//go:embed constants.txt
var constants string

var readVocabulary = sync.OnceValues(func() (*vocabulary, error) {
	v := &vocabulary{sets.New("id", "name", "kind", "apiVersion", "metadata", "namespace", "uid"), sets.New[string](), sets.New[string](), sets.New[string]()}
	for line := range strings.Lines(constants) {
		if !strings.HasPrefix(line, "#") {
			v.constants.Insert(strings.Fields(line)...)
		}
	}
	for _, collection := range shapes.Collections {
		v.constants.Insert(collection.Kind, collection.From.Service)
	}
	return v, fs.WalkDir(policies.Files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".rego") || strings.HasSuffix(path, "_test.rego") || strings.Contains(path, "/fixture/") {
			return err
		}
		text, err := policies.Files.ReadFile(path)
		if err != nil {
			return err
		}
		module, err := ast.ParseModule(path, string(text))
		if err != nil {
			return err
		}
		for _, rule := range module.Rules {
			ast.WalkTerms(rule, v.addTerm)
		}
		return nil
	})
})

func (v *vocabulary) addTerm(term *ast.Term) (stop bool) {
	literal, isString := term.Value.(ast.String)
	if !isString {
		return false
	}
	texts := []string{string(literal)}
	if pattern, err := syntax.Parse(string(literal), syntax.Perl); err == nil && strings.ContainsAny(string(literal), `^$\|(`) {
		for _, spelling := range spellings(pattern) {
			texts = append(texts, strings.Split(spelling, anything)...)
		}
	}
	for _, text := range texts {
		lower := strings.ToLower(text)
		v.literals.Insert(text, lower)
		if len(text) > 3 && strings.ContainsAny(lower, letters) && strings.ContainsFunc(text, isSeparator) {
			v.phrases.Insert(lower)
			for end := range lower {
				v.phraseStarts.Insert(lower[:end])
			}
		}
	}
	return false
}

// anything stands for a part of a pattern that is not fixed text.
const anything = "\x00"

// spellings lists the texts that a regular expression matches.
func spellings(pattern *syntax.Regexp) (texts []string) {
	switch pattern.Op { //nolint:exhaustive // no other operator is fixed text
	case syntax.OpLiteral:
		return []string{string(pattern.Rune)}
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpCapture:
		return spellings(pattern.Sub[0])
	case syntax.OpQuest:
		return append(spellings(pattern.Sub[0]), "")
	case syntax.OpAlternate:
		for _, choice := range pattern.Sub {
			texts = append(texts, spellings(choice)...)
		}
		return texts
	case syntax.OpConcat:
		texts = []string{""}
		for _, part := range pattern.Sub {
			var longer []string
			for _, ending := range spellings(part) {
				for _, start := range texts {
					longer = append(longer, start+ending)
				}
			}
			texts = slices.Compact(longer)
		}
		return texts
	}
	return []string{anything}
}

// phraseAt returns the length of the longest phrase that starts the text and does not end inside a word.
func (v *vocabulary) phraseAt(text string) (length int) {
	for end := 1; end <= len(text); end++ {
		start := strings.ToLower(text[:end])
		if v.phrases.Has(start) && (end == len(text) || isSeparator(rune(text[end])) || isSeparator(rune(text[end-1]))) {
			length = end
		}
		if !v.phraseStarts.Has(start) {
			break
		}
	}
	return length
}

const letters = "abcdefghijklmnopqrstuvwxyz"

// isSeparator is false for everything beyond ASCII, which therefore always gets a pseudonym.
func isSeparator(r rune) bool {
	return r < 0x80 && (r < '0' || r > '9') && !strings.ContainsRune(letters, r|0x20)
}
