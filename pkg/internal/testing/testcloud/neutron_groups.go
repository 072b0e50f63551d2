package testcloud

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

const rulesKey = "security_group_rules"

var protocolNumbers = map[string]string{
	"hopopt": "0", "ip": "0", "icmp": "1", "igmp": "2", "ipip": "4", "tcp": "6", "egp": "8", "udp": "17", "dccp": "33",
	"ipv6-encap": "41", "ipv6-route": "43", "ipv6-frag": "44", "rsvp": "46", "gre": "47", "esp": "50", "ah": "51",
	"ipv6-icmp": "58", "icmpv6": "58", "ipv6-nonxt": "59", "ipv6-opts": "60", "ospf": "89", "vrrp": "112", "pgm": "113",
	"sctp": "132", "udplite": "136",
}

func protocolNumber(rule Object) string {
	return cmp.Or(protocolNumbers[rule.Text("protocol")], rule.Text("protocol"))
}

func (f *fake) createGroup(_ call, o Object) {
	f.checkQuota(projectOf(o), rulesKey, 2)
	o.withDefaults(Object{"stateful": true, "shared": false})
	var rules []Object
	for _, family := range []string{"IPv4", "IPv6"} {
		rules = append(rules, f.newRule(projectOf(o), Object{"security_group_id": o.id(), "direction": "egress", "ethertype": family, "description": nil}))
	}
	o[rulesKey] = rules
}

func (f *fake) newRule(project string, fields Object) Object {
	rule := f.stamp(project, fields).withDefaults(Object{
		"ethertype": "IPv4", "protocol": nil, "port_range_min": nil, "port_range_max": nil, "normalized_cidr": nil,
		"remote_ip_prefix": nil, "remote_group_id": nil, "remote_address_group_id": nil, "belongs_to_default_sg": nil,
	})
	rule["revision_number"], rule["standard_attr_id"] = 0, f.serial
	return rule
}

// outsideItsGroup is a rule as the list of rules gives it.
func outsideItsGroup(rule Object) Object {
	rule = rule.Clone()
	delete(rule, "tags")
	delete(rule, "standard_attr_id")
	rule["belongs_to_default_sg"] = false
	return rule
}

func (f *fake) createAddressGroup(_ call, o Object) {
	delete(o.withDefaults(Object{"addresses": []any{}}), "tags")
}

func (f *fake) refuseGroupInUse(o Object) {
	if len(f.store.of("ports").where(func(port Object) bool { return slices.Contains(port.Texts("security_groups"), o.id()) })) > 0 {
		conflict("SecurityGroupInUse", "Security Group %s in use.", o.id())
	}
}

func (f *fake) updateGroup(_ call, o, fields Object) {
	if fields.has("stateful") && fields["stateful"] != o["stateful"] {
		f.refuseGroupInUse(o)
	}
}

func (f *fake) removeGroup(c call, o Object) {
	f.refuseGroupInUse(o)
	if o.Text("name") == "default" && !c.admin() {
		conflict("SecurityGroupCannotRemoveDefault", "Insufficient rights for removing default security group.")
	}
	// Rules that name the group as their remote go with it, silently.
	for _, group := range f.store.of("security_groups").all() {
		group[rulesKey] = slices.DeleteFunc(group.Objects(rulesKey), func(rule Object) bool { return rule.Text("remote_group_id") == o.id() })
	}
}

// createRules creates one rule or several: all of them, or none.
func (f *fake) createRules(c call) reply {
	rules := c.body.Objects(rulesKey)
	if !c.body.has(rulesKey) {
		rules = []Object{c.fields("security_group_rule")}
	}
	f.checkQuota(c.project, rulesKey, len(rules))
	for i, rule := range rules {
		group := f.find(c, "security_groups", rule.Text("security_group_id"))
		f.newRule(c.project, rule)
		normaliseProtocol(rule)
		normalisePorts(rule)
		f.normaliseRemote(c, rule)
		same := func(other Object) bool { return ruleIdentity(other) == ruleIdentity(rule) }
		if slices.ContainsFunc(rules[:i], same) {
			conflict("DuplicateSecurityGroupRuleInPost", "Duplicate Security Group Rule in POST.")
		}
		if at := slices.IndexFunc(group.Objects(rulesKey), same); at >= 0 {
			conflict("SecurityGroupRuleExists", "Security group rule already exists. Rule id is %s.", group.Objects(rulesKey)[at].id())
		}
	}
	for _, rule := range rules {
		group := f.store.of("security_groups").get(rule.Text("security_group_id"))
		group[rulesKey] = append(group.Objects(rulesKey), rule)
		bump(group)
	}
	if c.body.has(rulesKey) {
		return reply{http.StatusCreated, Object{rulesKey: rules}}
	}
	return reply{http.StatusCreated, Object{"security_group_rule": rules[0]}}
}

func ruleIdentity(rule Object) string {
	identity := rule.Only("security_group_id", "direction", "ethertype", "port_range_min", "port_range_max", "remote_group_id", "remote_address_group_id")
	identity["protocol"] = protocolNumber(rule)
	if prefix := rule.Text("remote_ip_prefix"); prefix != "0.0.0.0/0" && prefix != "::/0" && prefix != "" {
		identity["remote_ip_prefix"] = prefix
	}
	return text(identity)
}

func normaliseProtocol(rule Object) {
	if direction := rule.Text("direction"); direction != "ingress" && direction != "egress" {
		invalidInput("direction. Reason: %s is not in valid_values.", direction)
	}
	if rule["protocol"] == nil {
		return
	}
	protocol := strings.ToLower(rule.Text("protocol"))
	if protocolNumbers[protocol] == "" && (!isNumber(protocol) || rule.number("protocol") > 255) {
		badRequest("SecurityGroupRuleInvalidProtocol", "Security group rule protocol %s not supported.", protocol)
	}
	if rule.Text("ethertype") == "IPv6" {
		protocol = cmp.Or(map[string]string{"icmp": "ipv6-icmp", "icmpv6": "ipv6-icmp", "1": "58"}[protocol], protocol)
	} else if strings.Contains(protocol, "v6") || protocol == "58" {
		badRequest("SecurityGroupEthertypeConflictWithProtocol", "Invalid ethertype IPv4 for protocol %s.", protocol)
	}
	rule["protocol"] = protocol
}

func normalisePorts(rule Object) {
	hasLow, hasHigh := rule["port_range_min"] != nil, rule["port_range_max"] != nil
	low, high := rule.number("port_range_min"), rule.number("port_range_max")
	switch protocol := protocolNumber(rule); {
	case !hasLow && !hasHigh:
	case protocol == "":
		badRequest("SecurityGroupProtocolRequiredWithPorts", "Must also specify protocol if port range is given.")
	case protocol == "1" || protocol == "58":
		if !hasLow {
			badRequest("SecurityGroupMissingIcmpType", "ICMP code (port-range-max) %d is provided but ICMP type (port-range-min) is missing.", high)
		}
	case !slices.Contains([]string{"6", "17", "33", "132", "136"}, protocol):
		badRequest("SecurityGroupInvalidProtocolForPort", "Port cannot be specified for protocol %s.", rule.Text("protocol"))
	case hasLow && low == 0, hasHigh && high == 0, high > 65535:
		badRequest("SecurityGroupInvalidPortValue", "Invalid value for port %d", high)
	case !hasLow || !hasHigh || low > high:
		badRequest("SecurityGroupInvalidPortRange", "For TCP/UDP protocols, port_range_min must be <= port_range_max")
	case low == 1 && high == 65535:
		rule["port_range_min"], rule["port_range_max"] = nil, nil
	}
}

func (f *fake) normaliseRemote(c call, rule Object) {
	remotes := slices.DeleteFunc([]string{"remote_ip_prefix", "remote_group_id", "remote_address_group_id"}, func(key string) bool { return rule[key] == nil })
	if len(remotes) > 1 {
		badRequest("SecurityGroupMultipleRemoteEntites", "Only one of remote_ip_prefix or remote_group_id or remote_address_group_id may be provided.")
	}
	if rule["remote_group_id"] != nil {
		f.find(c, "security_groups", rule.Text("remote_group_id"))
	}
	if rule["remote_ip_prefix"] == nil {
		return
	}
	prefix, valid := parseRange(rule.Text("remote_ip_prefix"))
	if !valid {
		badRequest("InvalidCIDR", "Invalid CIDR %s given as IP prefix.", rule.Text("remote_ip_prefix"))
	}
	if prefix.Addr().Is6() != (rule.Text("ethertype") == "IPv6") {
		badRequest("SecurityGroupRuleParameterConflict", "Conflicting value ethertype %s for CIDR %s", rule.Text("ethertype"), prefix)
	}
	rule["remote_ip_prefix"], rule["normalized_cidr"] = prefix.String(), prefix.Masked().String()
}

func (f *fake) removeRule(c call) reply {
	rule := f.findForWrite(c, rulesKey)
	group := f.store.of("security_groups").get(rule.Text("security_group_id"))
	group[rulesKey] = slices.DeleteFunc(group.Objects(rulesKey), func(other Object) bool { return other.id() == rule.id() })
	bump(group)
	return reply{status: http.StatusNoContent}
}
