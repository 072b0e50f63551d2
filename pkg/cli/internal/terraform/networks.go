package terraform

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type networkAttributes struct {
	Name         string `json:"name"`
	AdminStateUp *bool  `json:"admin_state_up"`
	MTU          int    `json:"mtu"`
}

func (after networkAttributes) write(network *shapes.Network, before networkAttributes) {
	set(&network.Name, before.Name, after.Name)
	set(&network.AdminStateUp, enabled(before.AdminStateUp), enabled(after.AdminStateUp))
	if after.MTU != before.MTU {
		network.MTU = orNull(after.MTU)
	}
}

var networkModel = model[networkAttributes]{
	routine: true,
	create: func(c *cloud, id string, a networkAttributes) error {
		network := shapes.Network{NeutronResource: c.neutron(id, ""), AdminStateUp: true, Status: "ACTIVE"}
		a.write(&network, networkAttributes{})
		return put(c, "Network", id, network)
	},
	update: func(c *cloud, id string, before, after networkAttributes) error {
		return edit(c, "Network", id, func(network *shapes.Network) { after.write(network, before) })
	},
	remove: func(c *cloud, id string, _ networkAttributes) error {
		return dropUnlessUsed[shapes.Network](c, "Network", id, func(port shapes.Port) bool { return port.NetworkID == id })
	},
}

type subnetAttributes struct {
	Name      string                  `json:"name"`
	Network   string                  `json:"network_id"`
	CIDR      string                  `json:"cidr"`
	IPVersion int                     `json:"ip_version"`
	Gateway   string                  `json:"gateway_ip"`
	NoGateway bool                    `json:"no_gateway"`
	DHCP      *bool                   `json:"enable_dhcp"`
	Pools     []shapes.AllocationPool `json:"allocation_pool"`
	// HostRoutes is an attribute until version 2 of the provider.
	HostRoutes []route `json:"host_routes"`
}

func (after subnetAttributes) write(subnet *shapes.Subnet, before subnetAttributes) {
	set(&subnet.Name, before.Name, after.Name)
	set(&subnet.EnableDHCP, enabled(before.DHCP), enabled(after.DHCP))
	if after.Gateway != before.Gateway {
		subnet.GatewayIP = orNull(after.Gateway)
	}
	if after.NoGateway {
		subnet.GatewayIP = nil
	}
	if len(after.Pools) > 0 && !sameSet(before.Pools, after.Pools) {
		subnet.AllocationPools = after.Pools
	}
	if !sameSet(before.HostRoutes, after.HostRoutes) {
		subnet.HostRoutes = inNeutron(after.HostRoutes...)
	}
}

var subnetModel = model[subnetAttributes]{
	routine: true,
	create: func(c *cloud, id string, a subnetAttributes) error {
		prefix, err := netip.ParsePrefix(a.CIDR)
		if err != nil {
			return errors.New("its range is not known until the plan is applied")
		}
		subnet := shapes.Subnet{
			NeutronResource: c.neutron(id, ""), NetworkID: a.Network, CIDR: a.CIDR, IPVersion: cmp.Or(a.IPVersion, 4),
			GatewayIP: new(prefix.Addr().Next().String()), EnableDHCP: true,
		}
		a.write(&subnet, subnetAttributes{})
		return cmp.Or(put(c, "Subnet", id, subnet),
			edit(c, "Network", a.Network, func(network *shapes.Network) { network.Subnets = with(network.Subnets, id) }))
	},
	update: func(c *cloud, id string, before, after subnetAttributes) error {
		return edit(c, "Subnet", id, func(subnet *shapes.Subnet) { after.write(subnet, before) })
	},
	remove: func(c *cloud, id string, a subnetAttributes) error {
		if err := dropUnlessUsed[shapes.Subnet](c, "Subnet", id, func(port shapes.Port) bool { return inSubnet(port, id) }); err != nil {
			return err
		}
		return edit(c, "Network", a.Network, func(network *shapes.Network) { network.Subnets = without(network.Subnets, id) })
	},
}

type subnetRouteAttributes struct {
	Subnet      string `json:"subnet_id"`
	Destination string `json:"destination_cidr"`
	NextHop     string `json:"next_hop"`
}

func (a subnetRouteAttributes) change(c *cloud, how func([]shapes.Route, ...shapes.Route) []shapes.Route) error {
	return edit(c, "Subnet", a.Subnet, func(subnet *shapes.Subnet) {
		subnet.HostRoutes = how(subnet.HostRoutes, inNeutron(route{a.Destination, a.NextHop})...)
	})
}

var subnetRouteModel = model[subnetRouteAttributes]{
	link:   true,
	create: func(c *cloud, _ string, a subnetRouteAttributes) error { return a.change(c, with) },
	remove: func(c *cloud, _ string, a subnetRouteAttributes) error { return a.change(c, without) },
}

func inSubnet(port shapes.Port, subnet string) bool {
	return slices.ContainsFunc(port.FixedIPs, func(fixed shapes.FixedIP) bool { return fixed.SubnetID == subnet })
}

// dropUnlessUsed follows Neutron, which deletes only its DHCP and metadata ports by itself.
func dropUnlessUsed[T any](c *cloud, kind, id string, uses func(shapes.Port) bool) error {
	for _, port := range c.ports(uses) {
		if port.DeviceOwner != "network:dhcp" && port.DeviceOwner != "network:distributed" {
			return refused(strings.ToLower(kind), "the port "+label(port.NeutronResource)+" is on it")
		}
	}
	return drop[T](c, kind, id)
}
