package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestThePictureStaysSmallAndLosesNothing(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		topology, networks, rules, problems := &views.Topology{}, 1+random.IntN(9), 1+random.IntN(12), 0
		for i := range 1 + random.IntN(120) {
			node := views.Node{Name: fmt.Sprint("node-", i), NetworkID: new(fmt.Sprint(random.IntN(networks)))}
			if node.Checked = true; random.IntN(3) == 0 {
				rule := fmt.Sprint("routes/", random.IntN(rules))
				node.Problems, problems = []views.Problem{{Rule: rule, Severity: policy.Error, Fingerprint: node.Name, CutsTraffic: true}}, problems+1
			}
			topology.Nodes = append(topology.Nodes, node)
		}

		drawings, nodes, marked := draw(topology), 0, 0
		for _, d := range drawings {
			if len(drawings) > mostPanels || len(d.Boxes) > rowSlots {
				t.Fatalf("seed %d: %d panels, one with %d boxes", seed, len(drawings), len(d.Boxes))
			}
			for i, box := range d.Boxes {
				members, broken := 1, len(strings.Fields(box.Findings))
				if box.IsGroup {
					_, _ = fmt.Sscan(box.Name, &members)
				}
				if d.Links[i].IsBroken != (broken > 0) || broken > 0 && broken != members {
					t.Errorf("seed %d: %q has %d broken nodes and the link %+v", seed, box.Name, broken, d.Links[i])
				}
				nodes, marked = nodes+members, marked+broken
			}
		}
		if nodes != len(topology.Nodes) || marked != problems {
			t.Errorf("seed %d: drew %d of %d nodes and %d of %d problems", seed, nodes, len(topology.Nodes), marked, problems)
		}
	}
}
