package terraform

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type routerAttributes struct {
	Name         string `json:"name"`
	AdminStateUp *bool  `json:"admin_state_up"`
	External     string `json:"external_network_id"`
	// OldExternal is the name of that attribute until version 2 of the provider.
	OldExternal string `json:"external_gateway"`
	SNAT        *bool  `json:"enable_snat"`
}

func (after routerAttributes) write(router *shapes.Router, before routerAttributes) {
	set(&router.Name, before.Name, after.Name)
	set(&router.AdminStateUp, enabled(before.AdminStateUp), enabled(after.AdminStateUp))
	for _, network := range [][2]string{{before.OldExternal, after.OldExternal}, {before.External, after.External}} {
		if network[0] != network[1] {
			router.ExternalGatewayInfo = nil
			if network[1] != "" {
				router.ExternalGatewayInfo = &shapes.Gateway{NetworkID: network[1], EnableSNAT: new(enabled(after.SNAT))}
			}
		}
	}
	if router.ExternalGatewayInfo != nil && enabled(before.SNAT) != enabled(after.SNAT) {
		router.ExternalGatewayInfo.EnableSNAT = after.SNAT
	}
}

var routerModel = model[routerAttributes]{
	routine: true,
	create: func(c *cloud, id string, a routerAttributes) error {
		router := shapes.Router{NeutronResource: c.neutron(id, ""), AdminStateUp: true, Status: "ACTIVE"}
		a.write(&router, routerAttributes{})
		return put(c, "Router", id, router)
	},
	update: func(c *cloud, id string, before, after routerAttributes) error {
		return edit(c, "Router", id, func(router *shapes.Router) { after.write(router, before) })
	},
	remove: func(c *cloud, id string, _ routerAttributes) error {
		return dropUnlessUsed[shapes.Router](c, "Router", id, func(port shapes.Port) bool {
			return port.DeviceID == id && port.DeviceOwner != "network:router_gateway"
		})
	},
}

type interfaceAttributes struct {
	Router string `json:"router_id"`
	Subnet string `json:"subnet_id"`
	Port   string `json:"port_id"`
	// Force has the provider remove the routes that use the interface.
	Force bool `json:"force_destroy"`
}

var interfaceModel = model[interfaceAttributes]{
	link: true,
	create: func(c *cloud, id string, a interfaceAttributes) error {
		attach := func(port *shapes.Port) {
			port.DeviceID, port.DeviceOwner, port.Status = a.Router, "network:router_interface", "ACTIVE"
			port.PortSecurityEnabled, port.SecurityGroups = new(false), nil
		}
		if a.Port != "" {
			return edit(c, "Port", a.Port, attach)
		}
		subnet, err := get[shapes.Subnet](c, "Subnet", a.Subnet)
		if err != nil || subnet.GatewayIP == nil {
			return cmp.Or(err, errors.New("its subnet has no gateway address"))
		}
		port := c.newPort(id, subnet.NetworkID)
		port.FixedIPs = []shapes.FixedIP{{SubnetID: a.Subnet, IPAddress: *subnet.GatewayIP}}
		attach(&port)
		return put(c, "Port", id, port)
	},
	update: func(*cloud, string, interfaceAttributes, interfaceAttributes) error { return nil },
	remove: removeInterface,
}

func removeInterface(c *cloud, portID string, a interfaceAttributes) error {
	port, portErr := get[shapes.Port](c, "Port", portID)
	router, err := get[shapes.Router](c, "Router", a.Router)
	if err := cmp.Or(portErr, err); err != nil {
		return err
	}
	within := func(text string) bool {
		address, _ := netip.ParseAddr(text)
		return slices.ContainsFunc(port.FixedIPs, func(fixed shapes.FixedIP) bool {
			subnet, _ := get[shapes.Subnet](c, "Subnet", fixed.SubnetID)
			prefix, _ := netip.ParsePrefix(subnet.CIDR)
			return prefix.Contains(address)
		})
	}
	kept := slices.DeleteFunc(slices.Clone(router.Routes), func(route shapes.Route) bool { return within(route.Nexthop) })
	switch {
	case len(kept) < len(router.Routes) && !a.Force:
		return refused("router interface", "routes lead through it")
	case len(c.floatingIPs(func(ip shapes.FloatingIP) bool {
		return is(ip.RouterID, a.Router) && ip.FixedIPAddress != nil && within(*ip.FixedIPAddress)
	})) > 0:
		return refused("router interface", "a floating IP leads through it")
	}
	return cmp.Or(edit(c, "Router", a.Router, func(router *shapes.Router) { router.Routes = kept }), drop[shapes.Port](c, "Port", portID))
}

type route struct {
	Destination string `json:"destination_cidr"`
	NextHop     string `json:"next_hop"`
}

func inNeutron(routes ...route) (converted []shapes.Route) {
	for _, route := range routes {
		converted = append(converted, shapes.Route{Destination: route.Destination, Nexthop: route.NextHop})
	}
	return converted
}

func (c *cloud) changeRoutes(routerID string, removed, added []route) error {
	return edit(c, "Router", routerID, func(router *shapes.Router) {
		router.Routes = with(without(router.Routes, inNeutron(removed...)...), inNeutron(added...)...)
	})
}

type routeAttributes struct {
	route
	Router string `json:"router_id"`
}

var routeModel = model[routeAttributes]{
	link: true,
	create: func(c *cloud, _ string, a routeAttributes) error {
		return c.changeRoutes(a.Router, nil, []route{a.route})
	},
	remove: func(c *cloud, _ string, a routeAttributes) error {
		return c.changeRoutes(a.Router, []route{a.route}, nil)
	},
}

type routesAttributes struct {
	Router string  `json:"router_id"`
	Routes []route `json:"routes"`
}

var routesModel = model[routesAttributes]{
	link:   true,
	create: func(c *cloud, _ string, a routesAttributes) error { return c.changeRoutes(a.Router, nil, a.Routes) },
	remove: func(c *cloud, _ string, a routesAttributes) error { return c.changeRoutes(a.Router, a.Routes, nil) },
}

// mayLoseRoutes knows an old provider by its schema, since a plan names no version. Version 1.36 added external_subnet_ids.
func mayLoseRoutes(resourceType string, c change) bool {
	_, isVersion1 := c.before["external_gateway"]
	_, isRecent := c.before["external_subnet_ids"]
	return resourceType == "networking_router_v2" && isVersion1 && !isRecent && !c.deletes()
}
