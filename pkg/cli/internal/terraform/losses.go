package terraform

import (
	"cmp"
	"net/netip"
	"reflect"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// cut is a predicted change that may break what no rule knows of, such as an office's way to the API server.
type cut struct {
	touched
	// part is the resource's own ID. For a rule or a link, touched has only the objects that it is a part of.
	part string
	// always is set where even a gain may cut a client off.
	always bool
}

func newCut(c change, model modelRow) cut {
	made := cut{c.touched(), c.id(), servesOthers(model.name) && (c.deletes() || !c.creates())}
	switch {
	case made.always:
	case model.isPart():
		// A link may have the ID of the port that it changes.
		if made.id = ""; made.part != c.before["port_id"] {
			made.references = without(made.references, made.part)
		}
	default:
		made.references, made.gained = nil, nil
	}
	return made
}

func (p *Plan) weighCuts(project *project, old, edited *cloud, caveats *Caveats) {
	// Thousands of routes may be parts of one router, so each object is compared once.
	kept := map[string]bool{}
	keeps := func(id string) bool {
		if _, known := kept[id]; !known {
			kept[id] = edited.keeps(old, id)
		}
		return kept[id]
	}
	for _, change := range p.cuts {
		used := slices.DeleteFunc(project.objectsOf(change.touched), func(id string) bool { return !project.isUsed(id) })
		text := "The change to " + change.address + " is judged only in part, because the rules cannot see all the clients that depend on it; review it by hand"
		if change.always && len(used) > 0 {
			caveats.Doubts = append(caveats.Doubts, text)
		} else if slices.ContainsFunc(used, func(id string) bool { return !keeps(id) || edited.losesRule(old, id, change.part) }) {
			caveats.Losses = append(caveats.Losses, text)
		}
	}
}

// keeps reports whether an object, apart from a group's rules, is shown to carry all the traffic that it did in the old cloud.
// Of another kind, none is.
func (c *cloud) keeps(old *cloud, id string) bool {
	keepsPorts := func() bool {
		return !slices.ContainsFunc(old.ports(func(port shapes.Port) bool { return port.DeviceID == id }), func(port shapes.Port) bool {
			return !both(old, c, "Port", port.ID, portKeeps)
		})
	}
	// An association names a floating IP by its address.
	for _, address := range old.floatingIPs(func(ip shapes.FloatingIP) bool { return ip.FloatingIPAddress == id }) {
		id = address.ID
	}
	return both(old, c, "Port", id, portKeeps) ||
		both(old, c, "FloatingIP", id, func(was, now shapes.FloatingIP) bool {
			return was.PortID == nil || is(now.PortID, *was.PortID) && reflect.DeepEqual(was.FixedIPAddress, now.FixedIPAddress)
		}) ||
		both(old, c, "SecurityGroup", id, func(was, now shapes.SecurityGroup) bool { return enabled(was.Stateful) == enabled(now.Stateful) }) ||
		both(old, c, "Subnet", id, func(was, now shapes.Subnet) bool {
			return (now.EnableDHCP || !was.EnableDHCP) && reflect.DeepEqual(was.GatewayIP, now.GatewayIP) && hasAll(now.HostRoutes, was.HostRoutes)
		}) ||
		both(old, c, "Router", id, func(was, now shapes.Router) bool {
			return (now.AdminStateUp || !was.AdminStateUp) && hasAll(now.Routes, was.Routes) && keepsPorts() &&
				(was.ExternalGatewayInfo == nil || reflect.DeepEqual(was.ExternalGatewayInfo, now.ExternalGatewayInfo))
		}) ||
		both(old, c, "Server", id, func(was, now shapes.Server) bool {
			return (now.Status == was.Status || now.Status == "ACTIVE") && keepsPorts()
		})
}

// losesRule reports whether a group had the rule, and now has none that covers it.
func (c *cloud) losesRule(old *cloud, groupID, ruleID string) bool {
	return both(old, c, "SecurityGroup", groupID, func(was, now shapes.SecurityGroup) bool {
		i := slices.IndexFunc(was.SecurityGroupRules, func(rule shapes.SecurityGroupRule) bool { return rule.ID == ruleID })
		return i >= 0 && !slices.ContainsFunc(now.SecurityGroupRules, func(rule shapes.SecurityGroupRule) bool { return covers(rule, was.SecurityGroupRules[i]) })
	})
}

// both is false unless each cloud has the object.
func both[T any](old, c *cloud, kind, id string, test func(was, now T) bool) bool {
	was, now := tableOf[T](old, kind).objects[id], tableOf[T](c, kind).objects[id]
	return was != nil && now != nil && test(*was, *now)
}

func portKeeps(was, now shapes.Port) bool {
	return (now.AdminStateUp || !was.AdminStateUp) && now.DeviceID == was.DeviceID && enabled(now.PortSecurityEnabled) == enabled(was.PortSecurityEnabled) &&
		hasAll(now.FixedIPs, was.FixedIPs) && hasAll(now.SecurityGroups, was.SecurityGroups) && hasAll(now.AllowedAddressPairs, was.AllowedAddressPairs)
}

func hasAll[T comparable](list, wanted []T) bool { return len(without(wanted, list...)) == 0 }

// covers reports whether one rule surely admits all that another does.
func covers(wide, narrow shapes.SecurityGroupRule) bool {
	samePorts := reflect.DeepEqual([]*int{wide.PortRangeMin, wide.PortRangeMax}, []*int{narrow.PortRangeMin, narrow.PortRangeMax})
	// For ICMP, the two numbers are a type and a code.
	widerPorts := (is(wide.Protocol, "tcp") || is(wide.Protocol, "udp")) &&
		!slices.Contains([]*int{wide.PortRangeMin, wide.PortRangeMax, narrow.PortRangeMin, narrow.PortRangeMax}, nil) &&
		*wide.PortRangeMin <= *narrow.PortRangeMin && *wide.PortRangeMax >= *narrow.PortRangeMax
	ports := wide.Protocol == nil || is(narrow.Protocol, *wide.Protocol) && (samePorts || widerPorts || cmp.Or(wide.PortRangeMin, wide.PortRangeMax) == nil)

	remote := func(rule shapes.SecurityGroupRule) string {
		return *cmp.Or(rule.RemoteGroupID, rule.RemoteAddressGroupID, rule.RemoteIPPrefix, new(""))
	}
	outer, _ := netip.ParsePrefix(remote(wide))
	inner, _ := netip.ParsePrefix(remote(narrow))
	remotes := remote(wide) == "" || outer.Bits() == 0 || remote(wide) == remote(narrow) || outer.Contains(inner.Addr()) && outer.Bits() <= inner.Bits()
	return wide.Direction == narrow.Direction && wide.Ethertype == narrow.Ethertype && ports && remotes
}
