//go:build e2e

package terraform_test

import (
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// A story is a series of configurations, each planned and applied on top of the one before it.
type story struct {
	name    string
	prepare func(*scenario.World)
	plans   []plan
}

type plan struct {
	name, configuration string
	// culprits names the resources that cause new errors or warnings. It is empty for a harmless plan.
	culprits      string
	updatesRouter bool
	// doubted marks a plan that breaks no rule, but takes away what another client may need.
	doubted bool
}

// block writes one resource, whose type lacks "openstack_".
func block(kind, name string, lines ...string) string {
	text := fmt.Sprintf("resource %s %s {\n", kind, name)
	for _, line := range lines {
		text += line + "\n"
	}
	return text + "}\n"
}

func imported(address, id string) string {
	return fmt.Sprintf("import {\nto = openstack_%s\nid = %q\n}\n", address, id)
}

func pair(address string) string {
	return fmt.Sprintf("allowed_address_pairs {\nip_address = %q\n}", address)
}

func port(lines ...string) string {
	return block("networking_port_v2", "node", append(lines, `name = "alpha-2"`, `network_id = "{network:alpha}"`)...)
}

func rule(name, group, prefix string, lines ...string) string {
	return block("networking_secgroup_rule_v2", name, append(lines, `direction = "ingress"`, `ethertype = "IPv4"`,
		"security_group_id = "+group, fmt.Sprintf("remote_ip_prefix = %q", prefix))...)
}

func route(name, destination, hop string) string {
	return block("networking_router_route_v2", name, `router_id = "{router:alpha}"`, fmt.Sprintf("destination_cidr = %q\nnext_hop = %q", destination, hop))
}

func groups(enforce bool, id string) string {
	return block("networking_port_secgroup_associate_v2", "node", `port_id = "{port:alpha-3}"`, fmt.Sprintf("enforce = %t\nsecurity_group_ids = [%s]", enforce, id))
}

func router(lines ...string) string {
	return block("networking_router_v2", "alpha", append(lines, `name = "alpha"`, `external_network_id = "{network:public}"`)...)
}

func listener(lines ...string) string {
	return block("lb_listener_v2", "web", append(lines, `name = "web"`, `protocol = "TCP"`, "protocol_port = 80", `loadbalancer_id = "{loadbalancer:web}"`)...)
}

func member(n int) string {
	return block("lb_member_v2", fmt.Sprint("node", n), `pool_id = "{pool:web}"`, `subnet_id = "{subnet:alpha-v4}"`,
		fmt.Sprintf("address = \"10.0.1.1%d\"\nprotocol_port = 30080", n))
}

const nodes = `"{group:alpha-nodes}"`

var (
	podPairs   = []string{pair("10.244.2.0/24"), pair("fd00:244:0:2::/64")}
	extraGroup = block("networking_secgroup_v2", "extra", `name = "extra"`)
	extraID    = "openstack_networking_secgroup_v2.extra.id"
	network    = block("networking_network_v2", "more", `name = "more"`) +
		block("networking_subnet_v2", "more", "network_id = openstack_networking_network_v2.more.id", `cidr = "10.9.0.0/24"`)
	joined = block("networking_router_interface_v2", "more", `router_id = "{router:alpha}"`, "subnet_id = openstack_networking_subnet_v2.more.id")
	server = block("compute_instance_v2", "node", `name = "alpha-3"`, "power_state = %q", "lifecycle {\nignore_changes = [security_groups, network]\n}")
)

var stories = []story{
	{name: "port", plans: []plan{
		{name: "import a port", configuration: port(podPairs...) + imported("networking_port_v2.node", "{port:alpha-2}")},
		{name: "leave out a controller's pairs", configuration: port(pair("10.0.1.200")), culprits: "networking_port_v2.node"},
		{name: "put the pairs back", configuration: port(append(podPairs, pair("10.0.1.200"))...)},
		{name: "replace the port's groups", configuration: port(append(podPairs, `security_group_ids = ["{group:default}"]`)...), culprits: "networking_port_v2.node"},
	}},
	{
		name: "rules",
		prepare: func(w *scenario.World) {
			w.RemoveRules("alpha-nodes", testcloud.Object{"remote_ip_prefix": "10.244.0.0/16"})
		},
		plans: []plan{
			{name: "admit the pods", configuration: rule("pods", nodes, "10.244.0.0/16")},
			{name: "widen the rule", configuration: rule("pods", nodes, "10.244.0.0/15")},
			{name: "narrow the rule", configuration: rule("pods", nodes, "10.244.1.0/24"), culprits: "networking_secgroup_rule_v2.pods"},
			{
				name: "open the kubelet to the world", culprits: "networking_secgroup_rule_v2.kubelet",
				configuration: rule("pods", nodes, "10.244.0.0/16") + rule("kubelet", nodes, "0.0.0.0/0", `protocol = "tcp"`, "port_range_min = 10250", "port_range_max = 10250"),
			},
			{name: "delete both rules", culprits: "networking_secgroup_rule_v2.pods"},
		},
	},
	{name: "groups", plans: []plan{
		{name: "make a group with a rule", configuration: extraGroup + rule("ssh", extraID, "10.0.1.0/24", `protocol = "tcp"`, "port_range_min = 22", "port_range_max = 22")},
		{name: "add the group to a port", configuration: extraGroup + groups(false, extraID)},
		{name: "enforce the group", configuration: extraGroup + groups(true, extraID), culprits: "networking_port_secgroup_associate_v2.node"},
		{name: "enforce the nodes' group", configuration: groups(true, nodes) + extraGroup, doubted: true},
		{name: "delete the association and the group", culprits: "networking_port_secgroup_associate_v2.node"},
	}},
	{
		name:    "routes",
		prepare: func(w *scenario.World) { w.RemoveRoute("alpha", "10.244.2.0/24") },
		plans: []plan{
			{name: "add a route", configuration: route("pods", "10.244.2.0/24", "10.0.1.12")},
			{name: "change its next hop", configuration: route("pods", "10.244.2.0/24", "10.0.1.13"), culprits: "networking_router_route_v2.pods"},
			{name: "change it back, and add a network", configuration: route("pods", "10.244.2.0/24", "10.0.1.12") + network + joined, doubted: true},
			{name: "delete the route and the network", culprits: "networking_router_route_v2.pods"},
		},
	},
	{name: "router", plans: []plan{
		{name: "import the router", configuration: router() + imported("networking_router_v2.alpha", "{router:alpha}")},
		{
			name: "add a host route to a dead address", culprits: "networking_subnet_route_v2.pods",
			configuration: router() + block("networking_subnet_route_v2", "pods", `subnet_id = "{subnet:alpha-v4}"`, `destination_cidr = "10.244.0.0/16"`, `next_hop = "10.0.1.99"`),
		},
		{name: "disable the router", configuration: router("admin_state_up = false"), culprits: "networking_router_v2.alpha", updatesRouter: true},
	}},
	{name: "server", plans: []plan{
		{name: "import a server", configuration: fmt.Sprintf(server, "active") + imported("compute_instance_v2.node", "{server:alpha-3}")},
		{name: "stop the server", configuration: fmt.Sprintf(server, "shutoff"), culprits: "compute_instance_v2.node"},
	}},
	{name: "load balancer", prepare: serviceWithLoadBalancer, plans: []plan{
		{name: "add the members and the floating IP", configuration: member(1) + member(2) + member(3) + association + listener() + imported("lb_listener_v2.web", "{listener:web}")},
		{name: "delete a member", configuration: member(1) + member(2) + association + listener(), culprits: "lb_member_v2.node3"},
		{name: "detach the floating IP", configuration: member(1) + member(2) + member(3) + listener(), culprits: "networking_floatingip_associate_v2.web"},
		{name: "disable the listener", configuration: member(1) + member(2) + member(3) + association + listener("admin_state_up = false"), culprits: "lb_listener_v2.web"},
		// The ovn provider cannot delete a load balancer while its listener is disabled.
		{name: "enable the listener", configuration: member(1) + member(2) + member(3) + association + listener("admin_state_up = true")},
	}},
}

var association = "data openstack_networking_floatingip_v2 web {\ndescription = \"web\"\n}\n" +
	block("networking_floatingip_associate_v2", "web", `floating_ip = data.openstack_networking_floatingip_v2.web.address`, `port_id = "{loadbalancer:web:vip_port_id}"`)

func serviceWithLoadBalancer(w *scenario.World) {
	type object = testcloud.Object
	lb := w.Create("loadbalancer", object{"name": "web", "provider": "ovn", "vip_subnet_id": w.Expand("{subnet:alpha-v4}")})
	listener := w.Create("listener", object{"name": "web", "protocol": "TCP", "protocol_port": 80, "loadbalancer_id": lb["id"]})
	w.Create("pool", object{"name": "web", "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT", "listener_id": listener["id"]})
	address := w.Create("floatingip", object{"floating_network_id": w.Expand("{network:public}"), "description": "web"})
	w.AddRule("alpha-nodes", object{"protocol": "tcp", "port_range_min": 30080, "port_range_max": 30080, "remote_ip_prefix": "0.0.0.0/0"})
	w.Apply("alpha", object{
		"apiVersion": "v1", "kind": "Service",
		"metadata": object{"name": "web", "annotations": object{"loadbalancer.openstack.org/load-balancer-id": lb["id"]}},
		"spec":     object{"type": "LoadBalancer", "ports": []object{{"port": 80, "nodePort": 30080}}},
		"status":   object{"loadBalancer": object{"ingress": []object{{"ip": address["floating_ip_address"]}}}},
	})
}
