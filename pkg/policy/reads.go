package policy

import (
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
	// outsideCleanup is all, without the optional sources that are read only through a document whose METADATA says `cleanup: only`.
	outsideCleanup sourceSet
}

// sourceSet is sorted, and never changed in place.
type sourceSet []string

func (s sourceSet) sorted() []string { return slices.Clone(s) }

func (s sourceSet) with(sources ...string) sourceSet {
	return union(s, slices.Compact(slices.Sorted(slices.Values(sources))))
}

func (s sourceSet) without(other sourceSet) sourceSet {
	return slices.DeleteFunc(slices.Clone(s), func(source string) bool { return slices.Contains(other, source) })
}

// unknown says why the first unknown source is so, and is empty if there is none.
func (s sourceSet) unknown(state *snapshot.Snapshot) string {
	for _, name := range s {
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

func (r *reads) include(other reads) {
	r.all, r.needed, r.strict = union(r.all, other.all), union(r.needed, other.needed), union(r.strict, other.strict)
	r.outsideCleanup = union(r.outsideCleanup, other.outsideCleanup)
}

// collect adds sources that must be collected, but need not be known.
func (r *reads) collect(sources sourceSet) { r.include(reads{all: sources, outsideCleanup: sources}) }

// under returns what a run with these options must collect.
func (r reads) under(options Options) sourceSet {
	if options.Cleanup != nil {
		return r.all
	}
	return r.outsideCleanup
}

// readGraph follows references to `input` through the compiler's dependency graph.
type readGraph struct {
	*definitions
	own     map[string]bool
	sources sourceSet

	mutex sync.Mutex
	known map[*ast.Rule]reads
	// matches holds the sources that each glob under custom.optional stands for.
	matches map[string]sourceSet
}

func newReadGraph(definitions *definitions, own map[string]bool, sources []string) *readGraph {
	return &readGraph{
		definitions: definitions, own: own, sources: sourceSet{}.with(sources...),
		known: map[*ast.Rule]reads{}, matches: map[string]sourceSet{},
	}
}

// of returns what the documents at and below the references read.
func (g *readGraph) of(refs ...ast.Ref) reads {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	var total reads
	for _, ref := range refs {
		for _, rule := range g.compiler.GetRulesWithPrefix(ref) {
			total.include(g.readsOf(rule))
		}
	}
	return total
}

func (g *readGraph) readsOf(rule *ast.Rule) reads {
	total, ok := g.known[rule]
	if ok {
		return total
	}
	g.known[rule] = total
	for branch := rule; branch != nil; branch = branch.Else {
		for _, path := range g.notes[branch].Inputs {
			direct := g.below(path)
			total.include(reads{direct, direct, direct, direct})
		}
		for _, reached := range g.notes[branch].Dependencies {
			if !isElse(reached) {
				total.include(g.readsOf(reached))
			}
		}
	}
	if optional := g.optional(rule); len(optional) > 0 {
		total.needed = total.needed.without(optional)
		if g.own[rule.Location.File] {
			total.strict = total.strict.without(optional)
		}
	}
	if slices.ContainsFunc(rule.Annotations, func(a *ast.Annotations) bool { return a.Custom["cleanup"] == "only" }) {
		total.outsideCleanup = total.needed
	}
	g.known[rule] = total
	return total
}

// isElse reports whether the rule is a later branch, which is counted with its first and shares that one's METADATA.
func isElse(rule *ast.Rule) bool { return !slices.Contains(rule.Module.Rules, rule) }

// below takes a reference that stops short of one list as reading every list below it. Few snapshots have probes, so those must be named.
func (g *readGraph) below(path string) sourceSet {
	return slices.DeleteFunc(slices.Clone(g.sources), func(source string) bool {
		return (path != "" || source == snapshot.ProbesSource) && source != path && !strings.HasPrefix(source, path+".")
	})
}

func (g *readGraph) optional(rule *ast.Rule) sourceSet {
	var total sourceSet
	for _, link := range g.compiler.GetAnnotationSet().Chain(rule) {
		if link.Annotations == nil {
			continue
		}
		listed, _ := link.Annotations.Custom["optional"].([]any)
		for _, entry := range listed {
			if pattern, ok := entry.(string); ok {
				total = union(total, g.matching(pattern))
			}
		}
	}
	return total
}

func (g *readGraph) matching(pattern string) sourceSet {
	sources, known := g.matches[pattern]
	if !known {
		glob := names.Glob(pattern)
		sources = slices.DeleteFunc(slices.Clone(g.sources), func(source string) bool { return !glob.MatchString(source) })
		g.matches[pattern] = sources
	}
	return sources
}
