//go:build e2e

package realcluster

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

const (
	nodePort = 30080
	// A balanced flow takes one of up to nine paths. With this many attempts, a lost path shows.
	balancedAttempts = 24
)

// publish makes a LoadBalancer Service for the web pods, and waits until the cloud controller has given it an address.
func publish(t *testing.T, context string) (service object) {
	t.Helper()
	feed(t, fmt.Sprintf(`{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web"}, "spec": {"type": "LoadBalancer",
		"selector": {"app": "web"}, "ports": [{"port": 80, "targetPort": 8080, "nodePort": %d}]}}`, nodePort), "kubectl", "create", "--context", context, "-f", "-")
	eventually(t, "the Service's address", func() string {
		service = get(t, "--context", context, "service", "web")
		return unless(service.Text("status.loadBalancer.ingress.0.ip") != "", run(t, "kubectl", "--context", context, "events", "--for", "service/web"))
	})
	return service
}

// question is a flow, with what `trace` is told of its destination.
type question struct {
	flow
	target string
}

func questions(t *testing.T, service object, vip string) (all []question) {
	ask := func(from end, to string, port, attempts int) {
		all = append(all, question{flow{from, to, port, attempts}, to})
	}
	for _, f := range podRequests(t) {
		ask(f.from, f.to, f.port, 1)
	}
	outside, floating := end{"outside", "198.51.100.7"}, service.Text("status.loadBalancer.ingress.0.ip")
	pods, dns := podsOf(t, "app=web", 0), podsOf(t, "k8s-app=kube-dns", 0)[0]
	for n, pod := range pods {
		next := (n + 1) % len(pods)
		node, nextNode := end{pod.host, fmt.Sprint("10.0.1.1", n+1)}, fmt.Sprint("10.0.1.1", next+1)
		ask(pod, pods[next].address, 9090, 1)
		ask(pod, nextNode, 10250, 1)
		ask(node, pods[next].address, 8080, 1)
		ask(node, nextNode, 10250, 1)
		if pod.host != dns.host {
			ask(pod, dns.address, 53, 1)
		}
	}
	node, pod := end{"alpha-2", "10.0.1.12"}, pods[1]
	for _, from := range []end{node, pod} {
		ask(from, vip, 80, balancedAttempts)
		ask(from, floating, 80, balancedAttempts)
		ask(from, "10.0.1.13", nodePort, balancedAttempts)
		ask(from, "203.0.113.1", 5000, 1)
	}
	ask(pod, service.Text("spec.clusterIP"), 80, balancedAttempts)
	ask(outside, floating, 80, balancedAttempts)
	ask(outside, floating, 81, 1)
	for _, from := range []end{outside, pods[2]} {
		all = append(all, question{flow{from, floating, 80, balancedAttempts}, "service/default/web"})
	}
	return all
}

var traceStates = []struct {
	name string
	make func(w *scenario.World, floating string)
}{
	{"healthy", func(*scenario.World, string) {}},
	{"no route", func(w *scenario.World, _ string) {
		w.RemoveRoute("alpha", "10.244.2.0/24")
		w.RemoveRoute("alpha", "fd00:244:0:1::/64")
	}},
	{"no pair", func(w *scenario.World, _ string) {
		w.RemovePair("alpha-3", "10.244.3.0/24")
		w.RemovePair("alpha-2", "fd00:244:0:2::/64")
	}},
	{"one port open between pods", func(w *scenario.World, _ string) {
		w.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
		w.AddRule("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16", "protocol": "tcp", "port_range_min": 9090, "port_range_max": 9090})
	}},
	{"a wrong next hop and a detached floating IP", func(w *scenario.World, floating string) {
		w.RemoveRoute("alpha", "10.244.3.0/24")
		w.AddRoute("alpha", "10.244.3.0/24", "10.0.1.250")
		w.Do(http.MethodPut, "network/floatingips/"+w.Find("floatingip", floating).Text("id"), object{"floatingip": object{"port_id": nil}})
	}},
	{"stateless groups", func(w *scenario.World, _ string) {
		group := w.Create("group", object{"name": "stateless", "stateful": false})
		w.AddRule("stateless", object{"remote_ip_prefix": "0.0.0.0/0"})
		w.AddRule("stateless", object{"remote_ip_prefix": "::/0"})
		for _, port := range alphaNodes {
			w.Update("port", port, object{"security_groups": []any{group["id"]}})
		}
	}},
}

func TestTraceAgreesWithRealFlows(t *testing.T) {
	startController(t, "cloud", "alpha", "alpha", "--controllers=service-lb-controller", "--configure-cloud-routes=false")
	t.Cleanup(func() { run(t, "kubectl", "delete", "service", "web", "--ignore-not-found", "--timeout", "5m") })
	service, counts := publish(t, "alpha"), map[string]int{}
	for _, state := range traceStates {
		t.Run(state.name, func(t *testing.T) {
			w := scenario.Lab(t)
			asked := questions(t, service, w.Find("loadbalancer", "kube_service_alpha_default_web").Text("vip_address"))
			awaitAllPass(t, podRequests(t))
			state.make(w, service.Text("status.loadBalancer.ingress.0.ip"))
			compare(t, asked, traceAll(t, w, asked), counts)
		})
	}
	t.Log(counts)
	if !t.Failed() && (counts["delivered"]+counts["blocked"] < 200 || counts["blocked"] < 30 || counts["balanced"] < 20) {
		t.Error("too few flows got a verdict")
	}
}

func traceAll(t *testing.T, w *scenario.World, asked []question) []scenario.Result {
	file, answers := filepath.Join(t.ArtifactDir(), "snapshot.json"), make([]scenario.Result, len(asked))
	wantExit(t, 0, w.Run("snapshot", "--out", file))
	var group errgroup.Group
	group.SetLimit(2)
	for i, q := range asked {
		group.Go(func() error {
			protocol := map[bool]string{false: "tcp", true: "udp"}[q.port == 53]
			answers[i] = w.Run("trace", "--snapshot", file, q.from.address, q.target, "--port", strconv.Itoa(q.port), "--protocol", protocol)
			return nil
		})
	}
	_ = group.Wait()
	return answers
}

// compare wants no loss where `trace` says delivered, and some loss where it says blocked.
// A flow that disagrees is sent again with more patience, since a busy machine or a lucky run can mislead once.
func compare(t *testing.T, asked []question, answers []scenario.Result, counts map[string]int) {
	var open []int
	for i, answer := range answers {
		verdict, known := map[int]string{0: "delivered", 3: "blocked", 4: "unknown"}[answer.Code]
		if counts[verdict]++; !known {
			t.Errorf("%s: exit %d\n%s", asked[i], answer.Code, answer.Stderr)
		} else if verdict != "unknown" {
			open = append(open, i)
			counts["balanced"] += asked[i].attempts / balancedAttempts
		}
	}
	lost := map[int]int{}
	for _, patience := range []time.Duration{4 * time.Second, 8 * time.Second, 20 * time.Second} {
		flows := make([]flow, len(open))
		for n, i := range open {
			flows[n] = asked[i].flow
		}
		var disagree []int
		for n, count := range send(t, patience, flows) {
			if lost[open[n]] = count; count > 0 != (answers[open[n]].Code == 3) {
				disagree = append(disagree, open[n])
			}
		}
		open = disagree
	}
	for _, i := range open {
		t.Errorf("%s: %d of %d attempts were lost, and trace to %s says:\n%s", asked[i].flow, lost[i], asked[i].attempts, asked[i].target, answers[i].Stdout)
	}
}
