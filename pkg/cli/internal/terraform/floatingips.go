package terraform

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type floatingIPAttributes struct {
	Address string `json:"address"`
	Port    string `json:"port_id"`
	FixedIP string `json:"fixed_ip"`
}

// unallocated stands in for an address that Neutron will choose. It is public, and reserved for documentation.
const unallocated = "192.0.2.0"

var floatingIPModel = model[floatingIPAttributes]{
	create: func(c *cloud, id string, a floatingIPAttributes) error {
		address := shapes.FloatingIP{NeutronResource: c.neutron(id, ""), FloatingIPAddress: cmp.Or(a.Address, unallocated), Status: "DOWN"}
		return cmp.Or(put(c, "FloatingIP", id, address), c.associate(id, a.Port, a.FixedIP))
	},
	update: func(c *cloud, id string, before, after floatingIPAttributes) error {
		if before == after {
			return nil
		}
		return c.associate(id, after.Port, after.FixedIP)
	},
	remove: func(c *cloud, id string, _ floatingIPAttributes) error {
		return drop[shapes.FloatingIP](c, "FloatingIP", id)
	},
}

type associationAttributes struct {
	Address string `json:"floating_ip"`
	Port    string `json:"port_id"`
	FixedIP string `json:"fixed_ip"`
}

func (a associationAttributes) moveTo(c *cloud, port string) error {
	for _, address := range c.floatingIPs(func(ip shapes.FloatingIP) bool { return ip.FloatingIPAddress == a.Address || ip.ID == a.Address }) {
		return c.associate(address.ID, port, a.FixedIP)
	}
	return fmt.Errorf("the snapshot has no floating IP %s; %s", a.Address, lackAdvice)
}

var associationModel = model[associationAttributes]{
	link:   true,
	create: func(c *cloud, _ string, a associationAttributes) error { return a.moveTo(c, a.Port) },
	remove: func(c *cloud, _ string, a associationAttributes) error { return a.moveTo(c, "") },
}

func (c *cloud) floatingIPs(test func(shapes.FloatingIP) bool) []shapes.FloatingIP {
	return matching(c, "FloatingIP", test)
}

// associate puts a floating IP on a port, or on none if the port's ID is empty.
func (c *cloud) associate(id, portID, wanted string) error {
	var fixed shapes.FixedIP
	var routerID string
	if portID != "" {
		port, err := get[shapes.Port](c, "Port", portID)
		if err != nil {
			return err
		}
		for _, each := range port.FixedIPs {
			if each.IPAddress == wanted || fixed.IPAddress == "" && !strings.Contains(each.IPAddress, ":") {
				fixed = each
			}
		}
		for _, other := range c.ports(func(other shapes.Port) bool { return inSubnet(other, fixed.SubnetID) }) {
			if _, err := get[shapes.Router](c, "Router", other.DeviceID); err == nil {
				routerID = other.DeviceID
			}
		}
	}
	return edit(c, "FloatingIP", id, func(address *shapes.FloatingIP) {
		address.PortID, address.FixedIPAddress, address.RouterID = orNull(portID), orNull(fixed.IPAddress), orNull(routerID)
		address.Status = map[bool]string{true: "DOWN", false: "ACTIVE"}[portID == ""]
	})
}
