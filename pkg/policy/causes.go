package policy

import (
	"errors"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// maxCauses keeps a report linear when thousands of findings explain thousands of others.
const maxCauses = 10

// link is an entry of a finding's `caused_by` or `explains`. It selects findings by rule, by subject, or by both.
type link struct {
	Rule    string       `json:"rule"`
	Subject snapshot.Ref `json:"subject"`
}

func (l link) validate() error {
	switch hasSubject := l.Subject != (snapshot.Ref{}); {
	case !hasSubject && l.Rule == "":
		return errors.New("each entry of caused_by and explains needs a rule, a subject, or both")
	case hasSubject && !isComplete(l.Subject):
		return errors.New("a subject in caused_by or explains needs a kind, and a name or id")
	}
	return nil
}

// linkedFinding is a finding whose links have not been resolved to fingerprints.
type linkedFinding struct {
	Finding
	causedBy, explains []link
	// ruledOut says what each rule has looked at for the cause. The empty key stands for the finding's own rule.
	ruledOut map[string]string
	// key is the JSON of the key that the rule gave.
	key         string
	contradicts []keyedLink
}

// selector is a link together with the rule that gave it. Its subject is a Ref's key, or empty for any subject.
type selector struct{ author, rule, subject string }

func selectorOf(author string, l link) selector {
	if l.Subject == (snapshot.Ref{}) {
		return selector{author: author, rule: l.Rule}
	}
	return selector{author: author, rule: l.Rule, subject: l.Subject.Key()}
}

// causeGraph works on positions in a list of findings that has the worst first.
type causeGraph struct {
	findings []linkedFinding
	// bySubject also lists every finding under the empty key.
	bySubject map[string][]int
	matchers  map[string]func(string) bool
	selected  map[selector][]int
	causes    [][]int
}

// resolveCauses returns the findings with CausedBy set. It names only findings of the list, and never forms a cycle.
func resolveCauses(findings []linkedFinding) []Finding {
	g := &causeGraph{
		findings: findings, bySubject: map[string][]int{}, matchers: map[string]func(string) bool{},
		selected: map[selector][]int{}, causes: make([][]int, len(findings)),
	}
	var claims []selector
	claimants := map[selector][]int{}
	for i, finding := range findings {
		for _, key := range []string{"", finding.Subject.Key()} {
			g.bySubject[key] = append(g.bySubject[key], i)
		}
		for _, entry := range finding.explains {
			claim := selectorOf(finding.Rule, entry)
			if claimants[claim] == nil {
				claims = append(claims, claim)
			}
			claimants[claim] = append(claimants[claim], i)
		}
	}
	for effect, finding := range findings {
		for _, entry := range finding.causedBy {
			g.add(effect, g.selection(selectorOf(finding.Rule, entry)))
		}
	}
	for _, claim := range claims {
		for _, effect := range g.selection(claim) {
			g.add(effect, claimants[claim])
		}
	}

	cycle := components(g.causes)
	resolved := make([]Finding, len(findings))
	for effect, causes := range g.causes {
		resolved[effect] = findings[effect].Finding
		slices.Sort(causes)
		for _, cause := range causes {
			// When findings explain each other, none of them is shown to be the cause.
			if cycle[cause] != cycle[effect] {
				resolved[effect].CausedBy = append(resolved[effect].CausedBy, findings[cause].Fingerprint)
			}
		}
	}
	return resolved
}

// selection leaves out the findings of the author's own rule, unless the link names that rule in full.
func (g *causeGraph) selection(s selector) []int {
	selected, known := g.selected[s]
	if known {
		return selected
	}
	if g.matchers[s.rule] == nil {
		g.matchers[s.rule] = ruleMatcher(s.rule)
	}
	for _, i := range g.bySubject[s.subject] {
		rule := g.findings[i].Rule
		if rule == s.rule || rule != s.author && (s.rule == "" || g.matchers[s.rule](rule)) {
			selected = append(selected, i)
		}
	}
	g.selected[s] = selected
	return selected
}

func (g *causeGraph) add(effect int, causes []int) {
	for _, cause := range causes {
		if len(g.causes[effect]) == maxCauses {
			return
		}
		if cause != effect && g.findings[cause].canExplain(g.findings[effect].Finding) && !slices.Contains(g.causes[effect], cause) {
			g.causes[effect] = append(g.causes[effect], cause)
		}
	}
}

// canExplain is false for a finding that does not count, because an effect must not be hidden or left unrepaired for its sake.
func (f *Finding) canExplain(effect Finding) bool {
	return f.Waiver == nil && effect.Waiver == nil && (f.Transition == "" || effect.Transition != "")
}

// components gives the same number to nodes that can reach each other. It is Tarjan's algorithm.
func components(edges [][]int) []int {
	order, lowest, component := make([]int, len(edges)), make([]int, len(edges)), make([]int, len(edges))
	var open []int
	visited := 0
	var visit func(node int)
	visit = func(node int) {
		visited++
		order[node], lowest[node] = visited, visited
		start := len(open)
		open = append(open, node)
		for _, next := range edges[node] {
			if order[next] == 0 {
				visit(next)
			}
			if component[next] == 0 {
				lowest[node] = min(lowest[node], lowest[next])
			}
		}
		if lowest[node] == order[node] {
			for _, member := range open[start:] {
				component[member] = order[node]
			}
			open = open[:start]
		}
	}
	for node := range edges {
		if order[node] == 0 {
			visit(node)
		}
	}
	return component
}
