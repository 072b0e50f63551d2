//go:build e2e

package realcluster

import (
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// end is an address of a host, or of a pod on that host.
type end struct{ host, address string }

// flow is a kind of connection, and how often to try it. Port 53 is DNS over UDP, and any other is HTTP.
type flow struct {
	from     end
	to       string
	port     int
	attempts int
}

func (f flow) String() string {
	return fmt.Sprintf("%s (%s) to %s port %d", f.from.address, f.from.host, f.to, f.port)
}

// send tries all flows at once, and returns how many attempts of each got no answer in time.
func send(t *testing.T, patience time.Duration, flows []flow) []int {
	t.Helper()
	byHost, lost := map[string][]int{}, make([]int, len(flows))
	for i, f := range flows {
		byHost[f.from.host] = append(byHost[f.from.host], i)
	}
	var group sync.WaitGroup
	for host, indexes := range byHost {
		group.Go(func() {
			var input strings.Builder
			for _, i := range indexes {
				fmt.Fprintln(&input, flows[i].from.address, flows[i].to, flows[i].port, flows[i].attempts)
			}
			result := execute(input.String(), lab, "host", "exec", host, "python3", "/lab/node/send.py", fmt.Sprint(patience.Seconds()))
			counts := strings.Fields(result.Stdout)
			if result.Code != 0 || len(counts) != len(indexes) {
				t.Errorf("sending from %s: %s%s", host, result.Stdout, result.Stderr)
				return
			}
			for n, i := range indexes {
				answered, _ := strconv.Atoi(counts[n])
				lost[i] = flows[i].attempts - answered
			}
		})
	}
	if group.Wait(); t.Failed() {
		t.FailNow()
	}
	return lost
}

// podsOf gives the addresses of one family, 0 for IPv4 or 1 for IPv6, of the pods that have a label.
func podsOf(t *testing.T, label string, family int) (pods []end) {
	t.Helper()
	for _, pod := range get(t, "pods", "-A", "-l", label, "--sort-by", ".spec.nodeName").Objects("items") {
		pods = append(pods, end{pod.Text("spec.nodeName"), pod.Objects("status.podIPs")[family].Text("ip")})
	}
	return pods
}

// podRequests is the twelve requests from each web pod to each other one, in both families.
func podRequests(t *testing.T) (flows []flow) {
	t.Helper()
	for family := range 2 {
		pods := podsOf(t, "app=web", family)
		for _, from := range pods {
			for _, to := range pods {
				if from != to {
					flows = append(flows, flow{from, to.address, 8080, 1})
				}
			}
		}
	}
	if len(flows) != 12 {
		t.Fatalf("the lab's web pods give these requests: %v", flows)
	}
	return flows
}

// awaitFailures waits until exactly the flows that the function picks fail. OVN takes a moment to follow Neutron.
func awaitFailures(t *testing.T, what string, flows []flow, fails func(flow) bool) {
	t.Helper()
	eventually(t, what, func() (amiss string) {
		for i, lost := range send(t, 3*time.Second, flows) {
			amiss += unless(lost > 0 == fails(flows[i]), flows[i], "lost", lost)
		}
		return amiss
	})
}

func awaitAllPass(t *testing.T, flows []flow) {
	t.Helper()
	awaitFailures(t, "every request to pass", flows, func(flow) bool { return false })
}

// touches picks the flows from or to a range of addresses, given as the text that they start with.
func touches(prefix string) func(flow) bool {
	return func(f flow) bool { return strings.HasPrefix(f.from.address, prefix) || strings.HasPrefix(f.to, prefix) }
}
