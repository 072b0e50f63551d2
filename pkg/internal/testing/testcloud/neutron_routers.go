package testcloud

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

func (f *fake) createRouter(_ call, o Object) {
	o.withDefaults(Object{
		"admin_state_up": true, "status": "ACTIVE", "routes": []any{}, "external_gateway_info": nil,
		"availability_zones": []any{}, "availability_zone_hints": []any{}, "flavor_id": nil,
		"enable_default_route_bfd": false, "enable_default_route_ecmp": false,
	})
	f.completeGateway(o)
}

func (f *fake) completeGateway(fields Object) {
	fields["external_gateways"] = []Object{}
	if gateway := fields.Object("external_gateway_info"); gateway != nil {
		address := Object{
			"subnet_id":  f.store.of("networks").get(gateway.Text("network_id")).Text("subnets.0"),
			"ip_address": fmt.Sprint("203.0.113.", 10+len(f.store.of("routers").all())),
		}
		gateway.withDefaults(Object{"enable_snat": true, "external_fixed_ips": []Object{address}})
		fields["external_gateways"] = []Object{gateway.Only("network_id", "external_fixed_ips")}
	}
}

func (f *fake) interfaces(router Object) []Object {
	return f.store.of("ports").where(func(port Object) bool {
		return port.Text("device_id") == router.id() && strings.Contains(port.Text("device_owner"), "_interface")
	})
}

func (f *fake) updateRouter(_ call, o, fields Object) {
	if fields.has("external_gateway_info") && len(fields.Object("external_gateway_info")) == 0 {
		if len(f.store.of("floatingips").having("router_id", o.id())) > 0 {
			conflict("RouterExternalGatewayInUseByFloatingIp", "Gateway cannot be updated for router %s, since a gateway to external network is required by one or more floating IPs.", o.id())
		}
		fields["external_gateway_info"] = nil
	}
	if fields.has("external_gateway_info") {
		f.completeGateway(fields)
	}
	if !fields.has("routes") {
		return
	}
	routes := fields.Objects("routes")
	for i, route := range routes {
		if cidr, err := netip.ParsePrefix(route.Text("destination")); err != nil || cidr != cidr.Masked() {
			invalidInput("routes. Reason: '%s' is not a valid CIDR.", route.Text("destination"))
		}
		if hasRoute(routes[:i], route) {
			invalidInput("routes. Reason: Duplicate hostroute '%s'.", text(route))
		}
	}
	fields["routes"] = f.checkRoutes(o, routes)
}

// hasRoute compares text, as Neutron does.
func hasRoute(routes []Object, route Object) bool {
	return slices.ContainsFunc(routes, func(other Object) bool {
		return other["destination"] == route["destination"] && other["nexthop"] == route["nexthop"]
	})
}

func (f *fake) checkRoutes(router Object, routes []Object) []Object {
	if len(routes) > f.MaxRoutes {
		badRequest("RoutesExhausted", "Unable to complete operation for %s. The number of routes exceeds the maximum %d.", router.id(), f.MaxRoutes)
	}
	own := router.Objects("external_gateway_info.external_fixed_ips")
	for _, port := range f.interfaces(router) {
		own = append(own, port.Objects("fixed_ips")...)
	}
	for _, route := range routes {
		hop := route.Text("nexthop")
		switch {
		case hasRoute(router.Objects("routes"), route):
		case slices.Contains(pluck(own, "ip_address"), hop):
			badRequest("InvalidRoutes", "Invalid format for routes: %s, the nexthop is used by router", text(routes))
		case !slices.ContainsFunc(own, func(ip Object) bool { return subnetContains(f.store.of("subnets").get(ip.Text("subnet_id")), hop) }):
			badRequest("InvalidRoutes", "Invalid format for routes: %s, the nexthop is not connected with router", text(routes))
		}
	}
	slices.SortFunc(routes, func(a, b Object) int {
		return cmp.Or(cmp.Compare(a.Text("destination"), b.Text("destination")), cmp.Compare(a.Text("nexthop"), b.Text("nexthop")))
	})
	return routes
}

func (f *fake) removeRouter(_ call, o Object) {
	if ports := f.interfaces(o); len(ports) > 0 {
		conflict("RouterInUse", "Router %s has ports still attached: %s", o.id(), strings.Join(pluck(ports, "id"), ", "))
	}
}

func (f *fake) routerAction(c call) reply {
	switch action := c.path[2]; {
	case action == "add_router_interface":
		return f.addInterface(c, f.findForWrite(c, "routers"))
	case action == "remove_router_interface":
		return f.removeInterface(c, f.findForWrite(c, "routers"))
	case (action == "add_extraroutes" || action == "remove_extraroutes") && !f.NoAtomicRoutes:
		return f.changeRoutes(c, f.findForWrite(c, "routers"), action == "add_extraroutes")
	}
	return c.unknownPath()
}

func (f *fake) changeRoutes(c call, router Object, add bool) reply {
	given, routes := c.fields("router").Objects("routes"), router.Objects("routes")
	if add {
		for _, route := range given {
			if !hasRoute(routes, route) {
				routes = append(routes, route.Only("destination", "nexthop"))
			}
		}
	} else {
		routes = slices.DeleteFunc(routes, func(route Object) bool { return hasRoute(given, route) })
	}
	if len(routes) != len(router.Objects("routes")) {
		router["routes"] = f.checkRoutes(router, routes)
		bump(router)
	}
	return ok("router", router)
}

func (f *fake) addInterface(c call, router Object) reply {
	var port Object
	if c.body.has("port_id") {
		port = f.find(c, "ports", c.body.Text("port_id"))
	} else {
		subnet := f.find(c, "subnets", c.body.Text("subnet_id"))
		port = Object{"network_id": subnet["network_id"], "id": "new"}
		port["fixed_ips"] = f.allocate(port, []Object{{"subnet_id": subnet.id(), "ip_address": subnet["gateway_ip"]}})
		f.addServicePort(projectOf(router), port)
	}
	maps.Copy(port, Object{"device_id": router.id(), "device_owner": routerInterface, "status": "ACTIVE"})
	bump(router)
	return interfaceReply(router, port)
}

func interfaceReply(router, port Object) reply {
	return reply{http.StatusOK, Object{
		"id": router.id(), "tenant_id": projectOf(router), "port_id": port.id(), "network_id": port["network_id"],
		"subnet_id": port.At("fixed_ips.0.subnet_id"), "subnet_ids": pluck(port.Objects("fixed_ips"), "subnet_id"),
	}}
}

func (f *fake) removeInterface(c call, router Object) reply {
	ports := f.interfaces(router)
	at := slices.IndexFunc(ports, func(port Object) bool {
		return port.id() == c.body.Text("port_id") || onSubnet(port, c.body.Text("subnet_id"))
	})
	if at < 0 {
		return neutronError(http.StatusNotFound, "RouterInterfaceNotFoundForSubnet", "Router %s has no interface on subnet %s", router.id(), c.body.Text("subnet_id"))
	}
	subnet := f.store.of("subnets").get(ports[at].Text("fixed_ips.0.subnet_id"))
	inUse := fmt.Sprintf("Router interface for subnet %s on router %s cannot be deleted, as it is required by one or more", subnet.id(), router.id())
	inSubnet := func(address string) bool { return subnetContains(subnet, address) }
	if slices.ContainsFunc(pluck(f.store.of("floatingips").having("router_id", router.id()), "fixed_ip_address"), inSubnet) {
		conflict("RouterInterfaceInUseByFloatingIP", "%s floating IPs.", inUse)
	}
	if slices.ContainsFunc(pluck(router.Objects("routes"), "nexthop"), inSubnet) {
		conflict("RouterInterfaceInUseByRoute", "%s routes.", inUse)
	}
	f.dropPort(ports[at].id())
	bump(router)
	return interfaceReply(router, ports[at])
}

func unattached() Object {
	return Object{"port_id": nil, "router_id": nil, "fixed_ip_address": nil, "port_details": nil, "status": "DOWN"}
}

func (f *fake) createFloatingIP(c call, o Object) {
	f.find(c, "networks", o.Text("floating_network_id"))
	taken := pluck(f.store.of("floatingips").all(), "floating_ip_address")
	address := netip.MustParseAddr("203.0.113.100")
	for slices.Contains(taken, address.String()) {
		address = address.Next()
	}
	delete(o, "name")
	o.withDefaults(Object{"floating_ip_address": address.String(), "port_id": nil, "dns_domain": "", "dns_name": ""})
	f.updateFloatingIP(c, o, o)
}

func (f *fake) updateFloatingIP(c call, o, fields Object) {
	if !fields.has("port_id") {
		return
	}
	if fields["port_id"] == nil {
		maps.Copy(fields, unattached())
		return
	}
	port := f.find(c, "ports", fields.Text("port_id"))
	ips := slices.DeleteFunc(port.Objects("fixed_ips"), func(ip Object) bool { return strings.Contains(ip.Text("ip_address"), ":") })
	if len(ips) == 0 {
		badRequest("BadRequest", "Bad floatingip request: Cannot add floating IP to port %s that has no fixed IPv4 addresses.", port.id())
	}
	if others := f.store.of("floatingips").having("port_id", port.id()); len(others) > 0 && others[0].id() != o.id() {
		conflict("FloatingIPPortAlreadyAssociated", "Cannot associate floating IP %s with port %s, as that fixed IP already has a floating IP.", o.Text("floating_ip_address"), port.id())
	}
	gateways := f.store.of("ports").where(func(other Object) bool {
		return other.Text("device_owner") == routerInterface && onSubnet(other, ips[0].Text("subnet_id")) &&
			f.store.of("routers").get(other.Text("device_id")).Object("external_gateway_info") != nil
	})
	if len(gateways) == 0 {
		refuse(neutronError(http.StatusNotFound, "ExternalGatewayForFloatingIPNotFound", "External network is not reachable from subnet %s.", ips[0].Text("subnet_id")))
	}
	maps.Copy(fields, Object{
		"router_id": gateways[0]["device_id"], "fixed_ip_address": ips[0]["ip_address"], "status": "ACTIVE",
		"port_details": port.Only("name", "network_id", "mac_address", "admin_state_up", "status", "device_id", "device_owner"),
	})
}
