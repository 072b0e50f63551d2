package terraform

import (
	"cmp"
	"errors"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type portAttributes struct {
	Name         string               `json:"name"`
	Network      string               `json:"network_id"`
	AdminStateUp *bool                `json:"admin_state_up"`
	PortSecurity *bool                `json:"port_security_enabled"`
	Groups       []string             `json:"security_group_ids"`
	NoGroups     bool                 `json:"no_security_groups"`
	Pairs        []shapes.AddressPair `json:"allowed_address_pairs"`
	FixedIPs     []shapes.FixedIP     `json:"fixed_ip"`
}

// write follows the provider, which replaces a whole list when the plan changes any of it. What a controller has added is then lost.
func (after portAttributes) write(port *shapes.Port, before portAttributes) {
	set(&port.Name, before.Name, after.Name)
	if up := enabled(after.AdminStateUp); up != enabled(before.AdminStateUp) {
		port.AdminStateUp = up
		if port.DeviceID != "" {
			port.Status = map[bool]string{true: "ACTIVE", false: "DOWN"}[up]
		}
	}
	if enabled(before.PortSecurity) != enabled(after.PortSecurity) {
		port.PortSecurityEnabled = after.PortSecurity
	}
	if !sameSet(before.Groups, after.Groups) || after.NoGroups && !before.NoGroups {
		port.SecurityGroups = after.Groups
	}
	if !sameSet(before.Pairs, after.Pairs) {
		port.AllowedAddressPairs = nil
		for _, pair := range after.Pairs {
			pair.MACAddress = cmp.Or(pair.MACAddress, port.MACAddress)
			port.AllowedAddressPairs = append(port.AllowedAddressPairs, pair)
		}
	}
	if len(after.FixedIPs) > 0 && !sameSet(before.FixedIPs, after.FixedIPs) {
		port.FixedIPs = slices.DeleteFunc(slices.Clone(after.FixedIPs), lacksAddress)
	}
}

func lacksAddress(fixed shapes.FixedIP) bool { return fixed.IPAddress == "" }

var portModel = model[portAttributes]{
	routine: true,
	create: func(c *cloud, id string, a portAttributes) error {
		port := c.newPort(id, a.Network)
		if enabled(a.PortSecurity) {
			port.SecurityGroups = c.groupsNamed("default")
		}
		a.write(&port, portAttributes{})
		return put(c, "Port", id, port)
	},
	update: func(c *cloud, id string, before, after portAttributes) error {
		if !sameSet(before.FixedIPs, after.FixedIPs) && (len(after.FixedIPs) == 0 || slices.ContainsFunc(after.FixedIPs, lacksAddress)) {
			return errors.New("Neutron will choose one of the port's new addresses") //nolint:staticcheck // a name
		}
		return edit(c, "Port", id, func(port *shapes.Port) { after.write(port, before) })
	},
	remove: func(c *cloud, id string, _ portAttributes) error { return c.dropPort(id) },
}

type portGroupsAttributes struct {
	Port    string   `json:"port_id"`
	Groups  []string `json:"security_group_ids"`
	Enforce bool     `json:"enforce"`
}

func associateGroups(c *cloud, _ string, before, after portGroupsAttributes) error {
	return edit(c, "Port", after.Port, func(port *shapes.Port) {
		if port.SecurityGroups = with(without(port.SecurityGroups, before.Groups...), after.Groups...); after.Enforce {
			port.SecurityGroups = after.Groups
		}
	})
}

var portGroupsModel = model[portGroupsAttributes]{
	link:   true,
	update: associateGroups,
	create: func(c *cloud, id string, a portGroupsAttributes) error {
		return associateGroups(c, id, portGroupsAttributes{}, a)
	},
	remove: func(c *cloud, id string, a portGroupsAttributes) error {
		return associateGroups(c, id, a, portGroupsAttributes{Port: a.Port, Enforce: a.Enforce})
	},
}

func (c *cloud) newPort(id, network string) shapes.Port {
	return shapes.Port{
		NeutronResource: c.neutron(id, ""), NetworkID: network, MACAddress: "fa:16:3e:00:00:00", AdminStateUp: true, Status: "DOWN",
		PortSecurityEnabled: new(true), BindingVNICType: "normal",
	}
}

func (c *cloud) ports(test func(shapes.Port) bool) []shapes.Port {
	return matching(c, "Port", test)
}

// dropPort also does what follows by itself: floating IPs come off the port, and its server loses the addresses.
func (c *cloud) dropPort(id string) error {
	port, err := get[shapes.Port](c, "Port", id)
	if err != nil {
		return err
	}
	for _, address := range c.floatingIPs(func(address shapes.FloatingIP) bool { return is(address.PortID, id) }) {
		err = errors.Join(err, c.associate(address.ID, "", ""))
	}
	if _, missing := get[shapes.Server](c, "Server", port.DeviceID); missing == nil {
		err = errors.Join(err, edit(c, "Server", port.DeviceID, func(server *shapes.Server) {
			for network, addresses := range server.Addresses {
				server.Addresses[network] = slices.DeleteFunc(addresses, func(a shapes.ServerAddress) bool { return a.MACAddr == port.MACAddress })
			}
		}))
	}
	return errors.Join(err, drop[shapes.Port](c, "Port", id))
}

func label(resource shapes.NeutronResource) string { return cmp.Or(resource.Name, resource.ID) }
