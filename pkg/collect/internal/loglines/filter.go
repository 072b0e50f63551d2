package loglines

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
)

// wordList has the usual words of the controllers' errors, in small letters.
//
//go:embed words.txt
var wordList string

const (
	separators = " \t\r\n\"'`()[]{}<>,;:=/\\&?@"
	// gap names the groups around those parts of a signature that match any text.
	gap = "anyText"
)

var (
	usualWords = sync.OnceValue(func() map[string]bool { return addWords(map[string]bool{}, []byte(wordList)) })
	word       = regexp.MustCompile(`[^` + regexp.QuoteMeta(separators) + `]+`)
	// plainValue is an ID, an IPv4 address, a small quantity or a version.
	plainValue = regexp.MustCompile(`^(?:(?:pvc-|req-)?[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[v-]?\d{1,6}(?:\.\d{1,3}){0,3}(?:Gi?B?|m?s|-|(?:alpha|beta)\d)?|\*)$`)
	host       = regexp.MustCompile(`(?:://|\]@)[a-z0-9.-]+(?::\d+)?[/"]|\[[0-9a-f]*:[0-9a-f:]+\]:\d`)
	query      = regexp.MustCompile(`\?[^\s"]+`)
	hiddenRun  = regexp.MustCompile(regexp.QuoteMeta(redact.Hidden) + `(?:[^\w\n]*` + regexp.QuoteMeta(redact.Hidden) + `)+`)
	// A structured line quotes its error, and the signatures are for the error itself.
	unescaped = strings.NewReplacer(`\"`, `"`, `\n`, " ", `\t`, " ")
)

// Filter keeps the lines that have a signature, and of those only what is known to be no secret.
type Filter struct {
	signatures []*regexp.Regexp
	held       func() map[string]bool
}

// NewFilter takes the signatures as regular expressions, and the lists that the snapshot already holds, whose words give nothing away.
func NewFilter(signatures []string, lists map[string][]json.RawMessage) Filter {
	f := Filter{held: sync.OnceValue(func() map[string]bool {
		words := map[string]bool{}
		for _, list := range lists {
			for _, object := range list {
				addWords(words, object)
			}
		}
		return words
	})}
	for _, signature := range signatures {
		// The policies refuse a signature that does not compile.
		if tree, err := syntax.Parse(signature, syntax.Perl); err == nil {
			if pattern, err := regexp.Compile(withGaps(tree).String()); err == nil {
				f.signatures = append(f.signatures, pattern)
			}
		}
	}
	return f
}

func addWords(words map[string]bool, text []byte) map[string]bool {
	for each := range bytes.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if !words[string(each)] {
			words[string(each)] = true
		}
	}
	return words
}

func withGaps(tree *syntax.Regexp) *syntax.Regexp {
	if repeats := tree.Op == syntax.OpStar || tree.Op == syntax.OpPlus || tree.Op == syntax.OpRepeat; repeats && hasDot(tree) {
		return &syntax.Regexp{Op: syntax.OpCapture, Name: gap, Sub: []*syntax.Regexp{tree}}
	}
	for i, sub := range tree.Sub {
		tree.Sub[i] = withGaps(sub)
	}
	return tree
}

func hasDot(tree *syntax.Regexp) bool {
	return tree.Op == syntax.OpAnyChar || tree.Op == syntax.OpAnyCharNotNL || slices.ContainsFunc(tree.Sub, hasDot)
}

// safeText reports whether a message has a signature, and returns it with everything unknown hidden.
func (f Filter) safeText(message string) (string, bool) {
	// What announces itself as a secret goes first, since it may look harmless. The first pass sees where a value with an escaped quote ends.
	text := redact.Mask(unescaped.Replace(redact.Mask(message)))
	safe, matched := f.spelledOut(text)
	if !matched {
		return "", false
	}
	for _, span := range query.FindAllStringIndex(text, -1) {
		clear(safe[span[0]:span[1]])
	}
	for _, span := range host.FindAllStringIndex(text, -1) {
		mark(safe[span[0]:span[1]])
	}
	var kept strings.Builder
	copied := 0
	for _, span := range word.FindAllStringIndex(text, -1) {
		if !slices.Contains(safe[span[0]:span[1]], true) && !f.isKnown(strings.TrimRight(text[span[0]:span[1]], ".")) {
			kept.WriteString(text[copied:span[0]] + redact.Hidden)
			copied = span[1]
		}
	}
	return strings.ToValidUTF8(hiddenRun.ReplaceAllLiteralString(kept.String()+text[copied:], redact.Hidden), "?"), true
}

func (f Filter) isKnown(each string) bool {
	parts := strings.FieldsFunc(strings.ToLower(each), func(r rune) bool { return strings.ContainsRune("._-", r) })
	return !slices.ContainsFunc(parts, func(part string) bool { return !usualWords()[part] }) || plainValue.MatchString(each) || f.held()[each]
}

// spelledOut marks the bytes that a signature matches, apart from its gaps.
func (f Filter) spelledOut(text string) (safe []bool, matched bool) {
	safe = make([]bool, len(text))
	for _, signature := range f.signatures {
		bounds := signature.FindStringSubmatchIndex(text)
		if bounds == nil {
			continue
		}
		from := bounds[0]
		for group, name := range signature.SubexpNames() {
			if name == gap && bounds[2*group] >= from {
				mark(safe[from:bounds[2*group]])
				from = bounds[2*group+1]
			}
		}
		mark(safe[from:bounds[1]])
		matched = true
	}
	return safe, matched
}

func mark(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}
