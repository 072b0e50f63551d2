package diff

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// noise holds the fields that change by themselves. An entry with a kind repeats what another object says.
var noise = strings.Fields(`
	revision_number updated_at updated standard_attr_id progress port_details dns_assignment
	resourceVersion generation observedGeneration managedFields lastHeartbeatTime lastTransitionTime lastProbeTime lastUpdateTime lastUpdated
	kubectl-openstack/sync-requested-at
	Quota.used Quota.reserved Server.security_groups Server.addresses Network.subnets LoadBalancer.listeners LoadBalancer.pools Pool.members`)

// nouns names one entry of a list or a map.
var nouns = map[string]string{
	"routes": "route", "host_routes": "host route", "allowed_address_pairs": "address pair", "security_groups": "security group",
	"security_group_rules": "rule", "fixed_ips": "address", "addresses": "address", "ingress": "address", "tags": "tag", "taints": "taint",
	"allowed_cidrs": "allowed range", "allocation_pools": "allocation pool", "attachments": "attachment", "labels": "label",
	"annotations": "annotation", "finalizers": "finalizer", "ports": "port", "conditions": "condition", "podCIDRs": "pod range",
	"port_forwardings": "port forwarding", "dns_nameservers": "DNS server", "os-extended-volumes:volumes_attached": "volume",
	"volumesAttached": "volume", "external_gateway_info": "external gateway",
}

var timestamp = regexp.MustCompile(`^"\d{4}-\d\d-\d\dT\d\d:\d\d`)

// comparison collects the differences between two versions of one object, which may be of any shape.
type comparison struct {
	*objectIndex
	subject snapshot.Ref
	details []string
}

func (x *objectIndex) describe(subject snapshot.Ref, before, after json.RawMessage) []string {
	c := &comparison{objectIndex: x, subject: subject}
	c.compareValues(nil, before, after)
	return c.details
}

func (c *comparison) say(format string, arguments ...any) {
	c.details = append(c.details, fmt.Sprintf(format, arguments...))
}

func isEmpty(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", `""`, "[]", "{}"}, string(value))
}

// both decodes two values as one type. A missing value counts as empty.
func both[T any](before, after json.RawMessage) (was, is T, ok bool) {
	ok = (isEmpty(before) || shapes.Decode(before, &was) == nil) && (isEmpty(after) || shapes.Decode(after, &is) == nil)
	return was, is, ok
}

func (c *comparison) compareValues(path []string, before, after json.RawMessage) {
	var field, parent string
	if len(path) > 0 {
		field = path[len(path)-1]
	}
	if len(path) > 1 {
		parent = path[len(path)-2]
	}
	if bytes.Equal(before, after) || isEmpty(before) && isEmpty(after) || timestamp.Match(before) && timestamp.Match(after) ||
		slices.Contains(noise, field) || slices.Contains(noise, c.subject.Kind+"."+strings.Join(path, ".")) {
		return
	}
	if was, is, ok := both[[]json.RawMessage](before, after); ok {
		c.compareLists(path, was, is)
		return
	}
	was, is, areObjects := both[map[string]json.RawMessage](before, after)
	if areObjects && (field != "external_gateway_info" || len(was) > 0 && len(is) > 0) {
		keys := slices.Concat(slices.Collect(maps.Keys(was)), slices.Collect(maps.Keys(is)))
		for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
			c.compareValues(append(slices.Clone(path), key), was[key], is[key])
		}
		return
	}

	name := cmp.Or(nouns[field], strings.Join(path, "."))
	if nouns[parent] != "" && parent != "external_gateway_info" {
		name = nouns[parent] + " " + field
	}
	switch old, now := c.spell(field, before), c.spell(field, after); {
	case old == now:
	case isEmpty(before):
		c.say("gained the %s %s", name, now)
	case isEmpty(after):
		c.say("lost the %s %s", name, old)
	default:
		c.say("changed the %s from %s to %s", name, old, now)
	}
}

// compareLists ignores order, and knows an entry by what it means, so a rule that was made again is no change.
func (c *comparison) compareLists(path []string, before, after []json.RawMessage) {
	field := path[len(path)-1]
	spelled := func(list []json.RawMessage) map[string]bool {
		entries := map[string]bool{}
		for _, entry := range list {
			entries[c.spell(field, entry)] = true
		}
		return entries
	}
	noun := cmp.Or(nouns[field], strings.Join(path, ".")+" entry")
	onlyIn := func(verb string, one, other map[string]bool) {
		for _, entry := range slices.Sorted(maps.Keys(one)) {
			if !other[entry] {
				c.say("%s the %s %s", verb, noun, entry)
			}
		}
	}
	was, is := spelled(before), spelled(after)
	onlyIn("lost", was, is)
	onlyIn("gained", is, was)
}

// entry holds the fields by which people know the entries of the usual lists.
type entry struct {
	shapes.Route
	shapes.AddressPair
	Type   string `json:"type"`
	Status string `json:"status"`
}

// spell writes a value without JSON's punctuation, and an ID as its object's name.
func (c *comparison) spell(field string, value json.RawMessage) string {
	var (
		text   string
		number float64
		list   []json.RawMessage
		fields map[string]json.RawMessage
		rule   shapes.SecurityGroupRule
		known  entry
		parts  []string
	)
	kind := jsontext.Value(value).Kind()
	if kind == '{' {
		_ = shapes.Decode(value, &known)
	}
	switch {
	case isEmpty(value):
		return ""
	case kind == '"' && shapes.Decode(value, &text) == nil:
		if name := c.names[text]; name != "" && uuid.MatchString(text) {
			return name + " (" + text[:8] + ")"
		}
		return text
	case kind == '0' && json.Unmarshal(value, &number) == nil:
		// YAML writes 1.0 as 1.
		return strconv.FormatFloat(number, 'f', -1, 64)
	case field == "security_group_rules" && shapes.Decode(value, &rule) == nil:
		return c.spellRule(rule)
	case known.Nexthop != "":
		return known.Destination + " via " + known.Nexthop
	case known.IPAddress != "" && (known.MACAddress == "" || known.MACAddress == c.macs[c.subject.ID]):
		return known.IPAddress
	case field == "conditions":
		return known.Type + "=" + known.Status
	case kind == '[' && shapes.Decode(value, &list) == nil:
		for _, item := range list {
			parts = append(parts, c.spell(field, item))
		}
		slices.Sort(parts)
	case shapes.Decode(value, &fields) == nil:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			if !isEmpty(fields[key]) && !timestamp.Match(fields[key]) && !slices.Contains(noise, key) {
				parts = append(parts, key+"="+c.spell(key, fields[key]))
			}
		}
	default:
		return string(value)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func (c *comparison) spellRule(rule shapes.SecurityGroupRule) string {
	traffic := "all " + rule.Ethertype + " traffic"
	if rule.Protocol != nil {
		traffic = rule.Ethertype + " protocol " + strings.ToUpper(*rule.Protocol)
	}
	if low, high := rule.PortRangeMin, rule.PortRangeMax; low != nil && high != nil && *low != *high {
		traffic += fmt.Sprintf(" %d-%d", *low, *high)
	} else if low != nil {
		traffic += fmt.Sprintf(" %d", *low)
	}
	remote := *cmp.Or(rule.RemoteIPPrefix, new("anywhere"))
	if group := cmp.Or(rule.RemoteGroupID, rule.RemoteAddressGroupID); group != nil {
		remote = "the group " + cmp.Or(c.names[*group], *group)
	}
	return fmt.Sprintf("that allows %s %s %s", traffic, map[string]string{"ingress": "from", "egress": "to"}[rule.Direction], remote)
}
