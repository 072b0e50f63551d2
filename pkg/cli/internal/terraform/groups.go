package terraform

import (
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

type groupAttributes struct {
	Name               string `json:"name"`
	Stateful           *bool  `json:"stateful"`
	DeleteDefaultRules bool   `json:"delete_default_rules"`
}

var groupModel = model[groupAttributes]{
	create: func(c *cloud, id string, a groupAttributes) error {
		group := shapes.SecurityGroup{NeutronResource: c.neutron(id, a.Name), Stateful: new(enabled(a.Stateful))}
		for _, ethertype := range []string{"IPv4", "IPv6"} {
			if !a.DeleteDefaultRules {
				egress := ruleAttributes{Group: id, Direction: "egress", Ethertype: ethertype}
				group.SecurityGroupRules = append(group.SecurityGroupRules, egress.rule(c, plannedID(id+ethertype)))
			}
		}
		return c.put("SecurityGroup", id, group)
	},
	update: func(c *cloud, id string, before, after groupAttributes) error {
		return edit(c, "SecurityGroup", id, func(group *shapes.SecurityGroup) {
			set(&group.Name, before.Name, after.Name)
			if enabled(before.Stateful) != enabled(after.Stateful) {
				group.Stateful = after.Stateful
			}
		})
	},
	remove: func(c *cloud, id string, _ groupAttributes) error {
		if users := c.ports(func(port shapes.Port) bool { return slices.Contains(port.SecurityGroups, id) }); len(users) > 0 {
			return refused("security group", "the port "+label(users[0].NeutronResource)+" has it")
		}
		// Neutron also deletes every rule that names the group as its remote.
		names := func(rule shapes.SecurityGroupRule) bool { return is(rule.RemoteGroupID, id) }
		var err error
		for _, other := range matching(c, "openstack.security_groups", func(group shapes.SecurityGroup) bool {
			return slices.ContainsFunc(group.SecurityGroupRules, names)
		}) {
			err = errors.Join(err, c.removeRules(other.ID, names))
		}
		return errors.Join(err, c.drop("SecurityGroup", id))
	},
}

type ruleAttributes struct {
	Group              string `json:"security_group_id"`
	Direction          string `json:"direction"`
	Ethertype          string `json:"ethertype"`
	Protocol           string `json:"protocol"`
	PortRangeMin       int    `json:"port_range_min"`
	PortRangeMax       int    `json:"port_range_max"`
	RemoteIPPrefix     string `json:"remote_ip_prefix"`
	RemoteGroup        string `json:"remote_group_id"`
	RemoteAddressGroup string `json:"remote_address_group_id"`
}

func (a ruleAttributes) rule(c *cloud, id string) shapes.SecurityGroupRule {
	return shapes.SecurityGroupRule{
		NeutronResource: c.neutron(id, ""), SecurityGroupID: a.Group, Direction: a.Direction, Ethertype: a.Ethertype,
		Protocol: orNull(strings.ToLower(a.Protocol)), PortRangeMin: orNull(a.PortRangeMin), PortRangeMax: orNull(a.PortRangeMax),
		RemoteIPPrefix: orNull(a.RemoteIPPrefix), RemoteGroupID: orNull(a.RemoteGroup), RemoteAddressGroupID: orNull(a.RemoteAddressGroup),
	}
}

var ruleModel = model[ruleAttributes]{
	create: func(c *cloud, id string, a ruleAttributes) error {
		return edit(c, "SecurityGroup", a.Group, func(group *shapes.SecurityGroup) {
			group.SecurityGroupRules = append(group.SecurityGroupRules, a.rule(c, id))
		})
	},
	remove: func(c *cloud, id string, a ruleAttributes) error {
		return c.removeRules(a.Group, func(rule shapes.SecurityGroupRule) bool { return rule.ID == id })
	},
}

func (c *cloud) removeRules(groupID string, test func(shapes.SecurityGroupRule) bool) error {
	return edit(c, "SecurityGroup", groupID, func(group *shapes.SecurityGroup) {
		group.SecurityGroupRules = slices.DeleteFunc(group.SecurityGroupRules, test)
	})
}

func (c *cloud) groupsNamed(names ...string) (ids []string) {
	for _, group := range matching(c, "openstack.security_groups", func(group shapes.SecurityGroup) bool {
		return slices.Contains(names, group.ID) || slices.Contains(names, group.Name) && group.ProjectID == c.Cloud.ProjectID
	}) {
		ids = append(ids, group.ID)
	}
	return ids
}
