package terraform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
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
		return put(c, "SecurityGroup", id, group)
	},
	update: func(c *cloud, id string, before, after groupAttributes) error {
		return edit(c, "SecurityGroup", id, func(group *shapes.SecurityGroup) {
			set(&group.Name, before.Name, after.Name)
			if enabled(before.Stateful) != enabled(after.Stateful) {
				group.Stateful = after.Stateful
			}
		})
	},
	// Terraform gives the ports the new group only after it has destroyed the old one and made the new one.
	holds: func(c *cloud, id string) *Halt {
		users, _ := snapshot.Mentioning[shapes.Port](c.original, "openstack.ports", id)
		group, err := get[shapes.SecurityGroup](c, "SecurityGroup", id)
		for _, port := range users {
			if _, gone := get[shapes.Port](c, "Port", port.ID); err == nil && gone == nil && slices.Contains(port.SecurityGroups, id) {
				return &Halt{
					Subject: snapshot.Ref{Kind: "SecurityGroup", ID: id, Name: group.Name},
					Reason: "the plan replaces this group, but OpenStack will refuse to delete it while the port " + label(port.NeutronResource) +
						" has it. The apply will stop partway, with the group's rules already deleted",
				}
			}
		}
		return nil
	},
	remove: func(c *cloud, id string, _ groupAttributes) error {
		if users := c.ports(func(port shapes.Port) bool { return slices.Contains(port.SecurityGroups, id) }); len(users) > 0 {
			return refused("security group", "the port "+label(users[0].NeutronResource)+" has it")
		}
		// Neutron also deletes every rule that names the group as its remote.
		names := func(rule shapes.SecurityGroupRule) bool { return is(rule.RemoteGroupID, id) }
		var err error
		for _, other := range matching(c, "SecurityGroup", func(group shapes.SecurityGroup) bool {
			return slices.ContainsFunc(group.SecurityGroupRules, names)
		}) {
			err = errors.Join(err, c.removeRules(other.ID, names))
		}
		return errors.Join(err, drop[shapes.SecurityGroup](c, "SecurityGroup", id))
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
	// Neutron takes a rule for every address as one that names none.
	identity: func(a ruleAttributes) string {
		if a.Protocol = strings.ToLower(a.Protocol); strings.HasSuffix(a.RemoteIPPrefix, "/0") {
			a.RemoteIPPrefix = ""
		}
		return fmt.Sprintf("%#v", a)
	},
	create: func(c *cloud, id string, a ruleAttributes) error {
		return edit(c, "SecurityGroup", a.Group, func(group *shapes.SecurityGroup) {
			group.SecurityGroupRules = append(group.SecurityGroupRules, a.rule(c, id))
		})
	},
	remove: func(c *cloud, id string, a ruleAttributes) error {
		return edit(c, "SecurityGroup", a.Group, func(group *shapes.SecurityGroup) {
			// The last rule takes the place of the deleted one, so that a long list is not moved each time.
			for i, rules := 0, group.SecurityGroupRules; i < len(rules); i++ {
				if rules[i].ID == id {
					rules[i], group.SecurityGroupRules = rules[len(rules)-1], rules[:len(rules)-1]
					return
				}
			}
		})
	},
}

func (c *cloud) removeRules(groupID string, test func(shapes.SecurityGroupRule) bool) error {
	return edit(c, "SecurityGroup", groupID, func(group *shapes.SecurityGroup) {
		group.SecurityGroupRules = slices.DeleteFunc(group.SecurityGroupRules, test)
	})
}

func (c *cloud) groupsNamed(names ...string) (ids []string) {
	for _, group := range matching(c, "SecurityGroup", func(group shapes.SecurityGroup) bool {
		return slices.Contains(names, group.ID) || slices.Contains(names, group.Name) && group.ProjectID == c.Cloud.ProjectID
	}) {
		ids = append(ids, group.ID)
	}
	return ids
}
