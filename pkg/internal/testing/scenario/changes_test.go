package scenario

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// family holds cluster alpha's addresses in one IP family. %d is a node's number.
type family struct {
	ethertype, everyone, dead, vip, elsewhere string
	node, pods, podsRespelt, podsHostBits     string
	subnet, gateway                           string
	podHalves, podHosts                       [2]string
	podSource, nodeSource                     source
}

// source is a range that the seeded group admits, in several spellings. narrow leaves out nodes 2 and 3.
type source struct {
	exact, wider, hostBits, narrow string
	halves                         [2]string
}

var families = []family{{
	ethertype: "IPv4", everyone: "0.0.0.0/0", dead: "10.0.1.99", vip: "10.0.1.200", elsewhere: "192.168.7.0/24", subnet: "alpha-v4", gateway: "10.0.1.1",
	node: "10.0.1.1%d", pods: "10.244.%d.0/24", podsRespelt: "10.244.%d.0/24", podsHostBits: "10.244.%d.7/24",
	podHalves: [2]string{"10.244.%d.0/25", "10.244.%d.128/25"}, podHosts: [2]string{"10.244.%d.5", "10.244.%d.200"},
	podSource:  source{"10.244.0.0/16", "10.240.0.0/12", "10.244.9.9/16", "10.244.0.0/23", [2]string{"10.244.0.0/23", "10.244.2.0/23"}},
	nodeSource: source{"10.0.1.0/24", "10.0.0.0/16", "10.0.1.77/24", "10.0.1.8/30", [2]string{"10.0.1.8/30", "10.0.1.12/30"}},
}, {
	ethertype: "IPv6", everyone: "::/0", dead: "fd00:1::99", vip: "fd00:1::200", elsewhere: "fd00:7::/64", subnet: "alpha-v6", gateway: "fd00:1::",
	node: "fd00:1::1%d", pods: "fd00:244:0:%d::/64", podsRespelt: "FD00:0244:0000:000%d:0:0:0:0/64", podsHostBits: "fd00:244:0:%d::7/64",
	podHalves: [2]string{"fd00:244:0:%d::/65", "fd00:244:0:%d:8000::/65"}, podHosts: [2]string{"fd00:244:0:%d::5", "fd00:244:0:%d:c800::9"},
	podSource:  source{"fd00:244::/56", "fd00:244::/32", "fd00:244:0:9::9/56", "fd00:244::/63", [2]string{"fd00:244::/63", "fd00:244:0:2::/63"}},
	nodeSource: source{"fd00:1::/64", "fd00:1::/48", "fd00:1::77/64", "fd00:1::10/127", [2]string{"fd00:1::10/127", "fd00:1::12/127"}},
}}

const (
	alphaNodes = 3
	nodeGroup  = "alpha-nodes"
	// gapPort is the one port that a rule with a gap leaves out.
	gapPort = 8443
)

// site is where a change is made: one node, one family, and one of the group's two sources.
type site struct {
	*World
	family
	n      int
	source source
}

func (s site) own(format string) string   { return fmt.Sprintf(format, s.n) }
func (s site) other(format string) string { return fmt.Sprintf(format, s.n%alphaNodes+1) }
func (s site) port() string               { return s.own("alpha-%d") }

// addRoutes takes destinations and next hops in turn. The atomic call stores any spelling.
func (s site) addRoutes(words ...string) {
	var routes []object
	for route := range slices.Chunk(words, 2) {
		routes = append(routes, object{"destination": route[0], "nexthop": route[1]})
	}
	s.Do(http.MethodPut, "network/routers/{router:alpha}/add_extraroutes", object{"router": object{"routes": routes}})
}

func (s site) replaceRoute(words ...string) {
	s.Do(http.MethodPut, "network/routers/{router:alpha}/remove_extraroutes",
		object{"router": object{"routes": []object{{"destination": s.own(s.pods), "nexthop": s.own(s.node)}}}})
	if len(words) > 0 {
		s.addRoutes(words...)
	}
}

func (s site) replacePair(with ...object) {
	pairs := slices.DeleteFunc(s.Find("port", s.port()).Objects("allowed_address_pairs"), func(pair object) bool { return pair["ip_address"] == s.own(s.pods) })
	s.Update("port", s.port(), object{"allowed_address_pairs": append(pairs, with...)})
}

func pair(address string) object { return object{"ip_address": address} }

// rule is for a prefix, or for anyone if that is empty. The rest is a protocol and a port range.
func rule(prefix string, rest ...any) object {
	fields := object{}
	if prefix != "" {
		fields["remote_ip_prefix"] = prefix
	}
	for i, value := range rest {
		fields[[]string{"protocol", "port_range_min", "port_range_max"}[i]] = value
	}
	return fields
}

func (s site) addRules(group, direction string, rules ...object) {
	for _, fields := range rules {
		fields["ethertype"], fields["direction"], fields["security_group_id"] = s.ethertype, direction, "{group:"+group+"}"
	}
	if len(rules) > 0 {
		s.Do(http.MethodPost, "network/security-group-rules", object{"security_group_rules": rules})
	}
}

func (s site) replaceIngress(with ...object) {
	s.RemoveRules(nodeGroup, object{"direction": "ingress", "remote_ip_prefix": s.source.exact})
	s.addRules(nodeGroup, "ingress", with...)
}

func (s site) replaceEgress(with ...object) {
	s.RemoveRules(nodeGroup, object{"direction": "egress", "ethertype": s.ethertype})
	s.addRules(nodeGroup, "egress", with...)
}

// moveIngress moves a rule to a new group, on the first so many nodes.
func (s site) moveIngress(nodes int) {
	name := "moved-" + strings.NewReplacer(":", "-", "/", "-").Replace(s.source.exact)
	s.Create("group", object{"name": name})
	s.RemoveRules(name, object{"direction": "egress"})
	s.addRules(name, "ingress", rule(s.source.exact))
	s.replaceIngress()
	for n := range nodes {
		s.AttachGroup(fmt.Sprint("alpha-", n+1), name)
	}
}

// addHostRoute has the subnet's DHCP tell the nodes to send a range to another next hop than the gateway.
func (s site) addHostRoute(destination, nexthop string) {
	s.Update("subnet", s.subnet, object{"host_routes": []object{{"destination": destination, "nexthop": nexthop}}})
}

func (s site) disableRouterPort() {
	for _, port := range s.List("network/ports?device_id={router:alpha}&fixed_ips=subnet_id={subnet:" + s.subnet + "}") {
		s.Update("port", port.Text("id"), object{"admin_state_up": false})
	}
}

// firstHops reads the host routes, and returns where a node hands a packet for an address: "" for the usual neighbour.
func firstHops(w *World) func(destination string) string {
	var routes []object
	for _, f := range families {
		routes = append(routes, w.Find("subnet", f.subnet).Objects("host_routes")...)
	}
	return func(destination string) string {
		for _, route := range routes {
			if netip.MustParsePrefix(route.Text("destination")).Contains(netip.MustParseAddr(destination)) {
				return route.Text("nexthop")
			}
		}
		return ""
	}
}

func fromGroup() object { return object{"remote_group_id": "{group:" + nodeGroup + "}"} }

// change is one thing that an operator or a tool might do. harmless says that, made alone, it drops no TCP or UDP packet.
type change struct {
	aspect, name string
	harmless     bool
	make         func(s site)
}

var changes = []change{
	{"route", "in halves", true, func(s site) {
		s.replaceRoute(s.own(s.podHalves[0]), s.own(s.node), s.own(s.podHalves[1]), s.own(s.node))
	}},
	{"route", "respelt", true, func(s site) { s.replaceRoute(s.own(s.podsRespelt), strings.ToUpper(s.own(s.node))) }},
	{"route", "with a redundant half", true, func(s site) { s.addRoutes(s.own(s.podHalves[1]), s.own(s.node)) }},
	{"route", "with host bits", true, func(s site) { s.replaceRoute(s.own(s.podsHostBits), s.own(s.node)) }},
	{"route", "in two spellings", true, func(s site) { s.addRoutes(s.own(s.podsRespelt), s.own(s.node)) }},
	{"route", "removed", false, func(s site) { s.replaceRoute() }},
	{"route", "halved", false, func(s site) { s.replaceRoute(s.own(s.podHalves[0]), s.own(s.node)) }},
	{"route", "to another node", false, func(s site) { s.replaceRoute(s.own(s.pods), s.other(s.node)) }},
	{"route", "to a dead hop", false, func(s site) { s.replaceRoute(s.own(s.pods), s.dead) }},
	{"route", "also to another node", false, func(s site) { s.addRoutes(s.own(s.pods), s.other(s.node)) }},
	{"route", "also to a dead hop", false, func(s site) { s.addRoutes(s.own(s.pods), s.dead) }},
	{"route", "half to another node", false, func(s site) { s.addRoutes(s.own(s.podHalves[1]), s.other(s.node)) }},

	{"router", "disabled", false, func(s site) { s.Update("router", "alpha", object{"admin_state_up": false}) }},
	{"router", "with a disabled port", false, site.disableRouterPort},

	{"host route", "to the router", true, func(s site) { s.addHostRoute(s.podSource.exact, s.gateway) }},
	{"host route", "to the pods' own node", true, func(s site) { s.addHostRoute(s.own(s.pods), s.own(s.node)) }},
	{"host route", "to a dead hop", false, func(s site) { s.addHostRoute(s.podSource.exact, s.dead) }},
	{"host route", "half to another node", false, func(s site) { s.addHostRoute(s.own(s.podHalves[1]), s.other(s.node)) }},

	{"pair", "wider", true, func(s site) { s.replacePair(pair(s.podSource.exact)) }},
	{"pair", "for everyone", true, func(s site) { s.replacePair(pair(s.everyone)) }},
	{"pair", "in halves", true, func(s site) { s.replacePair(pair(s.own(s.podHalves[0])), pair(s.own(s.podHalves[1]))) }},
	{"pair", "respelt", true, func(s site) { s.replacePair(pair(s.own(s.podsRespelt))) }},
	{"pair", "removed", false, func(s site) { s.replacePair() }},
	{"pair", "halved", false, func(s site) { s.replacePair(pair(s.own(s.podHalves[1]))) }},
	{"pair", "with host bits", false, func(s site) { s.replacePair(pair(s.own(s.podsHostBits))) }},
	{"pair", "of another node", false, func(s site) { s.replacePair(pair(s.other(s.pods))) }},
	{"pair", "with another MAC", false, func(s site) {
		s.replacePair(object{"ip_address": s.own(s.pods), "mac_address": s.own("fa:16:3e:00:00:0%d")})
	}},

	{"ingress", "wider", true, func(s site) { s.replaceIngress(rule(s.source.wider)) }},
	{"ingress", "with host bits", true, func(s site) { s.replaceIngress(rule(s.source.hostBits)) }},
	{"ingress", "in halves", true, func(s site) { s.replaceIngress(rule(s.source.halves[0]), rule(s.source.halves[1])) }},
	{"ingress", "by protocol number", true, func(s site) { s.replaceIngress(rule(s.source.exact, 6), rule(s.source.exact, "17", 1, 65535)) }},
	{"ingress", "in port ranges", true, func(s site) {
		s.replaceIngress(rule(s.source.exact, "TCP", 1, gapPort), rule(s.source.exact, "tcp", gapPort+1, 65535), rule(s.source.exact, "udp"))
	}},
	{"ingress", "in another group", true, func(s site) { s.moveIngress(alphaNodes) }},
	{"ingress", "removed", false, func(s site) { s.replaceIngress() }},
	{"ingress", "narrower", false, func(s site) { s.replaceIngress(rule(s.source.narrow)) }},
	{"ingress", "for TCP only", false, func(s site) { s.replaceIngress(rule(s.source.exact, "tcp")) }},
	{"ingress", "for protocol 0", false, func(s site) { s.replaceIngress(rule(s.source.exact, 0)) }},
	{"ingress", "with a gap", false, func(s site) {
		s.replaceIngress(rule(s.source.exact, "tcp", 1, gapPort-1), rule(s.source.exact, "tcp", gapPort+1, 65535), rule(s.source.exact, "udp"))
	}},
	{"ingress", "in a group that one node lacks", false, func(s site) { s.moveIngress(alphaNodes - 1) }},
	{"node ingress", "from the group", true, func(s site) { s.replaceIngress(fromGroup()) }},
	{"pod ingress", "from the group", false, func(s site) { s.replaceIngress(fromGroup()) }},

	{"egress", "to everyone by prefix", true, func(s site) { s.replaceEgress(rule(s.everyone)) }},
	{"egress", "to the cluster", true, func(s site) { s.replaceEgress(rule(s.podSource.exact), rule(s.nodeSource.exact)) }},
	{"egress", "removed", false, func(s site) { s.replaceEgress() }},
	{"egress", "to pods only", false, func(s site) { s.replaceEgress(rule(s.podSource.exact)) }},
	{"egress", "to the group", false, func(s site) { s.replaceEgress(fromGroup()) }},
	{"egress", "for UDP only", false, func(s site) { s.replaceEgress(rule("", "udp")) }},

	{"bystander", "static route", true, func(s site) { s.addRoutes(s.elsewhere, s.own(s.node)) }},
	{"bystander", "wider route", true, func(s site) { s.addRoutes(s.podSource.wider, s.dead) }},
	{"bystander", "VIP pair", true, func(s site) { s.AddPair(s.port(), s.vip) }},
	{"bystander", "rule", true, func(s site) { s.addRules(nodeGroup, "ingress", rule(s.elsewhere, "tcp", 22, 22)) }},

	// These come last, since the others need the port as it was.
	{"port", "without port security", true, func(s site) {
		s.Update("port", s.port(), object{"port_security_enabled": false, "security_groups": nil, "allowed_address_pairs": nil})
	}},
	{"port", "disabled", false, func(s site) { s.Update("port", s.port(), object{"admin_state_up": false}) }},
	{"port", "without groups", false, func(s site) { s.Update("port", s.port(), object{"security_groups": nil}) }},
}

// placed is a change at a site.
type placed struct {
	index int
	site
}

func (p placed) change() change { return changes[p.index] }

// slot names what the change alters. A state has one change in a slot, so that none undoes another.
func (p placed) slot() string {
	switch aspect := p.change().aspect; {
	case strings.HasSuffix(aspect, "ingress"):
		return "ingress from " + p.source.exact
	case aspect == "router":
		return aspect
	case aspect == "egress", aspect == "bystander", aspect == "host route":
		return p.ethertype + " " + aspect
	case aspect == "port":
		return p.port()
	default:
		return p.port() + " " + p.ethertype + " " + aspect
	}
}

func (p placed) String() string { return p.slot() + ": " + p.change().name }

func (p placed) makeIn(w *World) {
	p.World = w
	p.change().make(p.site)
}

func place(random *rand.Rand, index int) placed {
	p := placed{index, site{family: families[random.IntN(len(families))], n: 1 + random.IntN(alphaNodes)}}
	p.source = p.podSource
	if aspect := p.change().aspect; aspect == "node ingress" || aspect == "ingress" && random.IntN(2) == 0 {
		p.source = p.nodeSource
	}
	return p
}
