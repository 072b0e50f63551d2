package policy

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// reads is the sources that some Rego can reach.
type reads struct {
	// all is what must be collected, and needed what must be known for the result to be trusted.
	all, needed sourceSet
	// strict also holds what only the built-in library claims to do without. The library then
	// gives less than the truth; built-in rules allow for that, and an organisation's may not.
	strict sourceSet
}

type sourceSet map[string]bool

func (s sourceSet) sorted() []string { return slices.Sorted(maps.Keys(s)) }

// unknown says why the first unknown source is so, and is empty if there is none.
func (s sourceSet) unknown(state *snapshot.Snapshot) string {
	for _, name := range s.sorted() {
		if source := state.Source(name); !source.State.Known() {
			reason := name + " is " + string(source.State)
			if source.Detail != "" {
				reason += " (" + source.Detail + ")"
			}
			return reason
		}
	}
	return ""
}

func newReads() reads { return reads{all: sourceSet{}, needed: sourceSet{}, strict: sourceSet{}} }

func (r reads) include(other reads) {
	maps.Copy(r.all, other.all)
	maps.Copy(r.needed, other.needed)
	maps.Copy(r.strict, other.strict)
}

func (r reads) add(source string) {
	r.all[source], r.needed[source], r.strict[source] = true, true, true
}

// readGraph follows references to `input` through the compiler's dependency graph.
type readGraph struct {
	compiler *ast.Compiler
	own      map[string]bool
	sources  []string

	mutex sync.Mutex
	known map[*ast.Rule]reads
	// matches holds the sources that each pattern stands for.
	matches map[string][]string
}

func newReadGraph(compiler *ast.Compiler, own map[string]bool, sources []string) *readGraph {
	return &readGraph{compiler: compiler, own: own, sources: sources, known: map[*ast.Rule]reads{}, matches: map[string][]string{}}
}

// of returns what the documents at and below the references read.
func (g *readGraph) of(refs ...ast.Ref) reads {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	total := newReads()
	for _, ref := range refs {
		for _, rule := range g.compiler.GetRulesWithPrefix(ref) {
			total.include(g.ofRule(rule))
		}
	}
	return total
}

func (g *readGraph) ofRule(rule *ast.Rule) reads {
	if known, ok := g.known[rule]; ok {
		return known
	}
	total := newReads()
	g.known[rule] = total
	for branch := rule; branch != nil; branch = branch.Else {
		g.addDirect(total, branch.Head)
		g.addDirect(total, branch.Body)
		for dependency := range g.compiler.Graph.Dependencies(branch) {
			if reached, ok := dependency.(*ast.Rule); ok && !isElse(reached) {
				total.include(g.ofRule(reached))
			}
		}
	}
	for _, pattern := range g.optional(rule) {
		for _, source := range g.matching(pattern) {
			delete(total.needed, source)
			if g.own[rule.Location.File] {
				delete(total.strict, source)
			}
		}
	}
	return total
}

func (g *readGraph) matching(pattern string) []string {
	if _, ok := g.matches[pattern]; !ok {
		glob := names.Glob(pattern)
		g.matches[pattern] = slices.DeleteFunc(slices.Clone(g.sources), func(source string) bool { return !glob.MatchString(source) })
	}
	return g.matches[pattern]
}

// isElse reports whether the rule is a later branch, which is counted with its first and shares that one's METADATA.
func isElse(rule *ast.Rule) bool { return !slices.Contains(rule.Module.Rules, rule) }

// addDirect takes a reference that stops short of one list as reading every list below it.
func (g *readGraph) addDirect(total reads, node any) {
	ast.WalkRefs(node, func(ref ast.Ref) bool {
		if !ref.HasPrefix(ast.InputRootRef) {
			return false
		}
		keys := segments(ref)
		path := strings.Join(keys[:min(len(keys), 2)], ".")
		for _, source := range g.sources {
			if path == "" || source == path || strings.HasPrefix(source, path+".") {
				total.add(source)
			}
		}
		return false
	})
}

func (g *readGraph) optional(rule *ast.Rule) []string {
	var patterns []string
	for _, link := range g.compiler.GetAnnotationSet().Chain(rule) {
		if link.Annotations == nil {
			continue
		}
		listed, _ := link.Annotations.Custom["optional"].([]any)
		for _, entry := range listed {
			if pattern, ok := entry.(string); ok {
				patterns = append(patterns, pattern)
			}
		}
	}
	return patterns
}
