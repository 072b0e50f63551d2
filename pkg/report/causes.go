package report

import (
	"cmp"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// causeLinks arranges findings by Finding.CausedBy. A cause that is not among the findings is ignored.
type causeLinks struct {
	findings []policy.Finding
	position map[string]int
	// roots are the findings that nothing explains. Each ranks as the worst of itself and its effects,
	// and a root that explains something comes before one that does not.
	roots []policy.Finding
	// effects holds the positions of the findings that each finding directly causes.
	effects map[string][]int
}

func linkCauses(findings []policy.Finding) causeLinks {
	links := causeLinks{findings: findings, position: map[string]int{}, effects: map[string][]int{}}
	for i, finding := range findings {
		links.position[finding.Fingerprint] = i
	}
	for i, finding := range findings {
		causes := links.causesOf(finding)
		for _, cause := range causes {
			links.effects[cause.Fingerprint] = append(links.effects[cause.Fingerprint], i)
		}
		if len(causes) == 0 {
			links.roots = append(links.roots, finding)
		}
	}
	rank := map[string]int{}
	for _, root := range links.roots {
		worst, explainsNothing := urgency(root), 1
		for _, effect := range links.effectsOf([]policy.Finding{root}) {
			worst, explainsNothing = min(worst, urgency(effect)), 0
		}
		rank[root.Fingerprint] = 2*worst + explainsNothing
	}
	slices.SortStableFunc(links.roots, func(a, b policy.Finding) int { return cmp.Compare(rank[a.Fingerprint], rank[b.Fingerprint]) })
	return links
}

// causesOf returns the findings that directly explain one.
func (l causeLinks) causesOf(finding policy.Finding) []policy.Finding {
	var causes []policy.Finding
	for _, fingerprint := range finding.CausedBy {
		if i, ok := l.position[fingerprint]; ok {
			causes = append(causes, l.findings[i])
		}
	}
	return causes
}

// effectsOf returns all that follows from the causes, each finding once, and the nearest first.
func (l causeLinks) effectsOf(causes []policy.Finding) []policy.Finding {
	queue, seen := slices.Clone(causes), map[int]bool{}
	for next := 0; next < len(queue); next++ {
		for _, i := range l.effects[queue[next].Fingerprint] {
			if !seen[i] {
				queue, seen[i] = append(queue, l.findings[i]), true
			}
		}
	}
	return queue[len(causes):]
}

// causeLines has a line for each finding that explains one, for the formats that cannot nest.
func (l causeLinks) causeLines(finding policy.Finding) []string {
	var lines []string
	for _, cause := range l.causesOf(finding) {
		lines = append(lines, "Caused by "+cause.Subject.String()+": "+cause.Message+" ["+cause.Rule+"]")
	}
	return lines
}
