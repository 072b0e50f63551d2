package diff

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// way is what is the same about a connection in every probe. The pods' addresses are not.
type way struct{ from, to string }

func wayOf(p snapshot.Probe) way {
	target := map[snapshot.ProbeKind]string{
		snapshot.ProbePod: "a pod on " + p.To, snapshot.ProbeAPI: "the API server", snapshot.ProbeDNS: "cluster DNS",
		snapshot.ProbeService:  fmt.Sprintf("%s port %d of Service %s", p.Address, p.Port, p.Service),
		snapshot.ProbeNodePort: fmt.Sprintf("node port %d of %s", p.Port, p.To),
	}[p.Kind]
	return way{p.From, fmt.Sprintf("%s over IPv%d", target, p.Family)}
}

func statusesOf(probes []snapshot.Probe) map[way]snapshot.ProbeStatus {
	statuses := map[way]snapshot.ProbeStatus{}
	for _, probe := range probes {
		if probe.Status != snapshot.ProbeUnknown && !probe.IsWitness() {
			statuses[wayOf(probe)] = probe.Status
		}
	}
	return statuses
}

var statusWords = map[snapshot.ProbeStatus]string{
	snapshot.ProbePassed: "now reaches ", snapshot.ProbeStalled: "now loses large packets from ",
	snapshot.ProbeRefused: "is now refused by ", snapshot.ProbeLost: "no longer reaches ",
}

// compareProbes gives, for each Node, the connections that both probes tried from it with different results.
func compareProbes(before, after []snapshot.Probe) (changes []Change) {
	was, details := statusesOf(before), map[string][]string{}
	for way, is := range statusesOf(after) {
		if cmp.Or(was[way], is) != is {
			details[way.from] = append(details[way.from], statusWords[is]+way.to)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(details)) {
		changes = append(changes, Change{"changed", snapshot.Ref{Kind: "Node", Name: node}, slices.Sorted(slices.Values(details[node]))})
	}
	return changes
}

// wasTriedAgain reports whether the later probe has a result for the finding's Node. Without one, the finding is not shown to be fixed.
func wasTriedAgain(finding policy.Finding, after []snapshot.Probe) bool {
	return slices.ContainsFunc(after, func(p snapshot.Probe) bool {
		isAbout := finding.Subject.Kind != "Node" || p.From == finding.Subject.Name
		return isAbout && p.Status != snapshot.ProbeUnknown
	})
}
