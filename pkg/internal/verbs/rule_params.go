package verbs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// ruleParams holds Neutron's fields of a rule. For ICMP the ports are type and code, where 0 and null differ.
type ruleParams struct {
	Direction            string   `json:"direction,omitempty"`
	Ethertype            string   `json:"ethertype,omitempty"`
	Protocol             protocol `json:"protocol,omitempty"`
	PortRangeMin         *int     `json:"port_range_min,omitempty"`
	PortRangeMax         *int     `json:"port_range_max,omitempty"`
	RemoteIPPrefix       string   `json:"remote_ip_prefix,omitempty"`
	RemoteGroupID        string   `json:"remote_group_id,omitempty"`
	RemoteAddressGroupID string   `json:"remote_address_group_id,omitempty"`
	Description          string   `json:"description,omitempty"`
}

// protocol is a name or a number, and empty for every protocol.
type protocol string

func (p *protocol) UnmarshalJSON(data []byte) error {
	if _, err := strconv.Atoi(string(data)); err == nil {
		*p = protocol(data)
		return nil
	}
	return json.Unmarshal(data, (*string)(p))
}

var protocolNumbers = map[string]int{
	"hopopt": 0, "ip": 0, "icmp": 1, "igmp": 2, "ipip": 4, "tcp": 6, "egp": 8, "udp": 17, "dccp": 33, "ipv6-encap": 41,
	"ipv6-route": 43, "ipv6-frag": 44, "rsvp": 46, "gre": 47, "esp": 50, "ah": 51, "ipv6-icmp": 58, "icmpv6": 58,
	"ipv6-nonxt": 59, "ipv6-opts": 60, "ospf": 89, "vrrp": 112, "pgm": 113, "sctp": 132, "udplite": 136,
}

const (
	anyProtocol = -1
	icmp        = 1
	icmpV6      = 58
	highestPort = 65535
)

// number is the protocol as Neutron enforces it.
func (r ruleParams) number() (number int, known bool) {
	if r.Protocol == "" {
		return anyProtocol, true
	}
	number, known = protocolNumbers[strings.ToLower(string(r.Protocol))]
	if parsed, err := strconv.ParseUint(string(r.Protocol), 10, 8); err == nil {
		number, known = int(parsed), true
	}
	if number == icmp && r.Ethertype == "IPv6" {
		number = icmpV6
	}
	return number, known
}

func paramsOfRule(rule *shapes.SecurityGroupRule) ruleParams {
	return ruleParams{
		Direction: rule.Direction, Ethertype: rule.Ethertype, Protocol: protocol(deref(rule.Protocol)),
		PortRangeMin: rule.PortRangeMin, PortRangeMax: rule.PortRangeMax, RemoteIPPrefix: deref(rule.RemoteIPPrefix),
		RemoteGroupID: deref(rule.RemoteGroupID), RemoteAddressGroupID: deref(rule.RemoteAddressGroupID), Description: rule.Description,
	}
}

func (r ruleParams) check() error {
	remotes := without([]string{r.RemoteIPPrefix, r.RemoteGroupID, r.RemoteAddressGroupID}, []string{""})
	_, knownProtocol := r.number()
	switch {
	case r.Direction != "ingress" && r.Direction != "egress":
		return fmt.Errorf("its direction must be ingress or egress, not %q", r.Direction)
	case !slices.Contains([]string{"", "IPv4", "IPv6"}, r.Ethertype):
		return fmt.Errorf("its ethertype must be IPv4 or IPv6, not %q", r.Ethertype)
	case !knownProtocol:
		return fmt.Errorf("its protocol %q is no name that Neutron knows and no number up to 255; leave it out for every protocol", r.Protocol)
	case len(remotes) > 1:
		return errors.New("it may have only one of remote_ip_prefix, remote_group_id and remote_address_group_id")
	}
	return cmp.Or(r.checkPrefix(), r.checkPorts(), checkDescription(r.Description))
}

func (r ruleParams) checkPrefix() error {
	if r.RemoteIPPrefix == "" {
		return nil
	}
	if prefix, ok := parseRange(r.RemoteIPPrefix); ok && prefix.Addr().Is6() != (r.Ethertype == "IPv6") {
		return fmt.Errorf("its remote_ip_prefix %s is not of its ethertype %s", r.RemoteIPPrefix, cmp.Or(r.Ethertype, "IPv4"))
	}
	return checkRange("remote_ip_prefix", r.RemoteIPPrefix)
}

func (r ruleParams) checkPorts() error {
	number, _ := r.number()
	low, high := deref(r.PortRangeMin), deref(r.PortRangeMax)
	switch {
	case r.PortRangeMin == nil && r.PortRangeMax == nil:
		return nil
	case number == icmp || number == icmpV6:
		if r.PortRangeMin == nil || min(low, high) < 0 || max(low, high) > 255 {
			return errors.New("for ICMP, port_range_min is the type and port_range_max its code, each from 0 to 255")
		}
	case !slices.Contains([]int{6, 17, 33, 132, 136}, number):
		return errors.New("it has ports, so its protocol must be tcp, udp, sctp, dccp or udplite")
	case low < 1 || high < low || high > highestPort:
		return errors.New("it needs both port_range_min and port_range_max, in order and from 1 to 65535")
	}
	return nil
}

// stored is the rule as Neutron keeps it.
func (r ruleParams) stored() ruleParams {
	r.Ethertype = cmp.Or(r.Ethertype, "IPv4")
	r.Protocol = protocol(strings.ToLower(string(r.Protocol)))
	if number, _ := r.number(); number == icmpV6 && r.Protocol != "58" {
		r.Protocol = "ipv6-icmp"
	}
	if deref(r.PortRangeMin) == 1 && deref(r.PortRangeMax) == highestPort {
		r.PortRangeMin, r.PortRangeMax = nil, nil
	}
	r.RemoteIPPrefix = spelling(r.RemoteIPPrefix)
	return r
}

// meaning is the same for two rules that Neutron calls duplicates.
func (r ruleParams) meaning() string {
	r = r.stored()
	number, _ := r.number()
	if r.RemoteIPPrefix == "0.0.0.0/0" || r.RemoteIPPrefix == "::/0" {
		r.RemoteIPPrefix = ""
	}
	return strings.Join([]string{
		r.Direction, r.Ethertype, strconv.Itoa(number), r.ports(), r.RemoteIPPrefix, r.RemoteGroupID, r.RemoteAddressGroupID,
	}, "|")
}

func (r ruleParams) isDefaultEgress() bool {
	return r.meaning() == ruleParams{Direction: "egress", Ethertype: r.Ethertype}.meaning()
}

// admitsEveryone counts an address group: OVN ignored that remote, and admitted every source, before Neutron 26.
func (r ruleParams) admitsEveryone() bool {
	return r.RemoteGroupID == "" && (r.RemoteIPPrefix == "" || isEveryone(r.RemoteIPPrefix))
}

func (r ruleParams) ports() string {
	number, _ := r.number()
	low, high := strconv.Itoa(deref(r.PortRangeMin)), strconv.Itoa(deref(r.PortRangeMax))
	switch isICMP := number == icmp || number == icmpV6; {
	case r.PortRangeMin == nil:
		return ""
	case isICMP && r.PortRangeMax == nil:
		return " type " + low
	case isICMP:
		return " type " + low + " code " + high
	case low == high:
		return " " + low
	}
	return " " + low + "-" + high
}

// String reads as "ingress tcp 10250 from 10.0.1.0/24".
func (r ruleParams) String() string {
	remote := cmp.Or(r.RemoteIPPrefix, "any "+cmp.Or(r.Ethertype, "IPv4")+" address")
	if id := cmp.Or(r.RemoteGroupID, r.RemoteAddressGroupID); id != "" {
		remote = "group " + id + " (" + cmp.Or(r.Ethertype, "IPv4") + ")"
	}
	preposition := " from "
	if r.Direction == "egress" {
		preposition = " to "
	}
	return r.Direction + " " + cmp.Or(string(r.Protocol), "of any protocol") + r.ports() + preposition + remote
}
