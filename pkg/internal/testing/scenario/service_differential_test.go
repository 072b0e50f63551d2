//go:build e2e

package scenario

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

var serviceChanges = flag.Int("service-changes", 3, "how many changes the Service differential tries")

// published is Service default/web behind an ovn load balancer and a floating IP, with alpha-2 as its one member.
type published struct {
	*World
	balancer, floating object
}

func publish(w *World) published {
	w.AddRule(nodeGroup, rule("0.0.0.0/0", "tcp", 30080, 30080))
	member := object{"address": "10.0.1.12", "protocol_port": 30080, "subnet_id": "{subnet:alpha-v4}"}
	pool := object{"name": "pool", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT", "members": []object{member}}
	balancer := w.Create("loadbalancer", object{
		"name": "kube_service_alpha_default_web", "provider": "ovn", "vip_subnet_id": "{subnet:alpha-v4}",
		"listeners": []object{{"name": "listener", "protocol": "TCP", "protocol_port": 80, "default_pool": pool}},
	})
	floating := w.Create("floatingip", object{"floating_network_id": "{network:public}", "port_id": balancer.Text("vip_port_id")})
	w.Apply("alpha", object{
		"apiVersion": "v1", "kind": "Service",
		"metadata": object{"name": "web", "annotations": object{"loadbalancer.openstack.org/load-balancer-id": balancer.Text("id")}},
		"spec":     object{"type": "LoadBalancer", "ports": []object{{"port": 80, "nodePort": 30080}}},
		"status":   object{"loadBalancer": object{"ingress": []object{{"ip": floating.Text("floating_ip_address")}}}},
	})
	for _, name := range []string{"alpha-1", "alpha-3"} {
		labels := object{"node.kubernetes.io/exclude-from-external-load-balancers": ""}
		w.Apply("alpha", object{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": name, "labels": labels}})
	}
	return published{w, balancer, floating}
}

// disable switches off a part of the load balancer, whose path is below load-balancer/.
func (p published) disable(key, path string) { p.setAdminState(key, path, false) }

func (p published) setAdminState(key, path string, up bool) {
	p.Do(http.MethodPut, "load-balancer/"+path, object{key: object{"admin_state_up": up}})
	p.Await("the load balancer to settle", func() bool {
		return p.Get("load-balancer/loadbalancers/"+p.balancer.Text("id")).Text("loadbalancer.provisioning_status") == "ACTIVE"
	})
}

// delivers sends a packet from a node to the floating IP, through the router. A trace from another router would end at its ARP request.
func (p published) delivers() bool {
	return p.Trace(Flow{Sender: "alpha-1", Source: "10.0.1.11", Destination: p.floating.Text("floating_ip_address")})[0] == "alpha-2"
}

var serviceFaults = []struct {
	name string
	make func(p published)
}{
	{"floating IP detached", func(p published) {
		p.Do(http.MethodPut, "network/floatingips/"+p.floating.Text("id"), object{"floatingip": object{"port_id": nil}})
	}},
	{"router disabled", func(p published) { p.Update("router", "alpha", object{"admin_state_up": false}) }},
	{"router's port disabled", func(p published) { site{World: p.World, family: families[0]}.disableRouterPort() }},
	{"listener disabled", func(p published) { p.disable("listener", "listeners/"+p.balancer.Text("listeners.0.id")) }},
	{"pool disabled", func(p published) { p.disable("pool", "pools/"+p.balancer.Text("pools.0.id")) }},
	{"member disabled", func(p published) {
		members := "pools/" + p.balancer.Text("pools.0.id") + "/members"
		p.disable("member", members+"/"+p.List("load-balancer/" + members)[0].Text("id"))
	}},
}

// Each fault must drop the packet, block the trace and fail the check, and its repair must bring the packet back.
func TestLabServiceDifferential(t *testing.T) {
	p := publish(Lab(t))
	if check := p.Run("check", "--grace", "0s"); !p.delivers() || check.Code != 0 {
		t.Fatalf("the Service is not healthy to begin with:\n%s%s", check.Stdout, check.Stderr)
	}
	order := rand.New(rand.NewPCG(uint64(*firstSeed), 2)).Perm(len(serviceFaults))
	for _, i := range order[:min(*serviceChanges, len(order))] {
		fault := serviceFaults[i]
		t.Log(fault.name)
		fault.make(p)
		delivers, traced, check := p.delivers(), p.Run("trace", "internet", "service/default/web"), p.Run("check", "--grace", "0s")
		// Zed's ovn provider still sends to a disabled member.
		ignored := fault.name == "member disabled" && labRelease() == "zed"
		if delivers != ignored || traced.Code != 3 || check.Code != 3 {
			t.Errorf("%s: delivered is %t, trace exits %d and check %d:\n%s%s", fault.name, delivers, traced.Code, check.Code, traced.Stdout, check.Stdout)
		}
		if apply := p.Run("reconcile", "--grace", "0s", "--apply", "--allow", "disruptive"); apply.Code != 0 || !p.delivers() {
			t.Fatalf("%s is not repaired: apply exits %d\n%s%s", fault.name, apply.Code, apply.Stdout, apply.Stderr)
		}
	}
	p.enableAsAdvised(t)
}

// The ovn provider applies a load balancer's former admin state, so the plugin gives advice in place of an action.
func (p published) enableAsAdvised(t *testing.T) {
	balancer, listener := "loadbalancers/"+p.balancer.Text("id"), "listeners/"+p.balancer.Text("listeners.0.id")
	p.disable("loadbalancer", balancer)
	p.ResetLog()
	apply := p.Run("reconcile", "--grace", "0s", "--apply", "--allow", "disruptive")
	if apply.Code != 3 || len(p.Writes()) > 0 || !strings.Contains(apply.Stdout, "openstack loadbalancer listener set --disable") {
		t.Errorf("a disabled load balancer: apply exits %d after %v\n%s", apply.Code, p.Writes(), apply.Stdout)
	}
	p.setAdminState("loadbalancer", balancer, true)
	p.disable("listener", listener)
	p.setAdminState("listener", listener, true)
	if !p.delivers() {
		t.Error("the advice for a disabled load balancer does not bring the packet back")
	}
}
