package policy

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func node(name string) snapshot.Ref { return snapshot.Ref{Kind: "Node", Name: name} }

// on makes a finding whose fingerprint is RULE@NODE.
func on(rule, name string, causedBy, explains []link) linkedFinding {
	return linkedFinding{Finding: Finding{Rule: rule, Subject: node(name), Fingerprint: rule + "@" + name}, causedBy: causedBy, explains: explains}
}

func TestCauses(t *testing.T) {
	onX, ofA := []link{{Subject: node("x")}}, []link{{Rule: "a"}}
	waived, joining := on("a/1", "x", nil, onX), on("a/1", "x", nil, onX)
	waived.Waiver, joining.Transition = &Waiver{}, "it is joining"
	for name, c := range map[string]struct {
		findings []linkedFinding
		want     string
	}{
		"by subject":         {[]linkedFinding{on("a/1", "x", nil, nil), on("a/1", "y", nil, nil), on("b/1", "z", onX, nil)}, "b/1@z<a/1@x"},
		"by category":        {[]linkedFinding{on("a/1", "x", nil, nil), on("a/2", "y", nil, nil), on("b/1", "z", ofA, nil)}, "b/1@z<a/1@x,a/2@y"},
		"by both":            {[]linkedFinding{on("a/1", "x", nil, nil), on("a/2", "x", nil, nil), on("b/1", "z", []link{{"*/2", node("x")}}, nil)}, "b/1@z<a/2@x"},
		"from both ends":     {[]linkedFinding{on("a/1", "x", nil, onX), on("b/1", "x", ofA, nil)}, "b/1@x<a/1@x"},
		"a cause not chosen": {[]linkedFinding{on("b/1", "x", ofA, nil)}, ""},
		"not its own rule":   {[]linkedFinding{on("a/1", "x", ofA, nil), on("a/1", "y", nil, nil)}, ""},
		"its own rule named": {[]linkedFinding{on("a/1", "x", []link{{Rule: "a/1"}}, nil), on("a/1", "y", nil, nil)}, "a/1@x<a/1@y"},
		"each other":         {[]linkedFinding{on("a/1", "x", nil, onX), on("a/2", "x", nil, onX), on("b/1", "x", nil, nil)}, "b/1@x<a/1@x,a/2@x"},
		"a waived cause":     {[]linkedFinding{waived, on("b/1", "x", nil, nil)}, ""},
		"in transition":      {[]linkedFinding{joining, on("b/1", "x", nil, nil)}, ""},
	} {
		var got []string
		for _, finding := range resolveCauses(c.findings) {
			if finding.CausedBy != nil {
				got = append(got, finding.Fingerprint+"<"+strings.Join(finding.CausedBy, ","))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCausesFormNoCycleAndStayFew(t *testing.T) {
	random, linked := rand.New(rand.NewPCG(1, 1)), 0
	links := func() []link {
		choices := [][]link{nil, nil, nil, {{Rule: fmt.Sprint("r/", random.IntN(5))}}, {{Subject: node(fmt.Sprint(random.IntN(15)))}}}
		return choices[random.IntN(len(choices))]
	}
	for range 200 {
		var findings []linkedFinding
		for i := range random.IntN(75) {
			findings = append(findings, on(fmt.Sprint("r/", i%5), fmt.Sprint(i/5), links(), links()))
		}
		causes := map[string][]string{}
		for _, finding := range resolveCauses(findings) {
			causes[finding.Fingerprint] = finding.CausedBy
			linked += len(finding.CausedBy)
			if len(finding.CausedBy) > maxCauses {
				t.Fatalf("%s has %d causes", finding.Fingerprint, len(finding.CausedBy))
			}
		}
		// Without a cycle, taking away the findings that have no cause left ends with nothing.
		for left := -1; left != len(causes); {
			left = len(causes)
			for effect, its := range causes {
				if !containsAny(causes, its) {
					delete(causes, effect)
				}
			}
		}
		if len(causes) > 0 {
			t.Fatalf("a cycle is among %v", causes)
		}
	}
	if linked < 1000 {
		t.Errorf("only %d links were made", linked)
	}
}

func containsAny(set map[string][]string, keys []string) bool {
	for _, key := range keys {
		if _, ok := set[key]; ok {
			return true
		}
	}
	return false
}
