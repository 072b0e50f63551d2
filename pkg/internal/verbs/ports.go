package verbs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// defaultPairLimit is Neutron's max_allowed_address_pair, which no API tells.
const defaultPairLimit = 10

var ports = resource[shapes.Port]{kind: "Port", read: readByID(networkService, "ports", "port")}

// pairParams means the port's own MAC if it names none.
type pairParams struct {
	IPAddress  string `json:"ip_address"`
	MACAddress string `json:"mac_address,omitempty"`
}

func (p pairParams) on(port *shapes.Port) shapes.AddressPair {
	return shapes.AddressPair{IPAddress: p.IPAddress, MACAddress: cmp.Or(p.MACAddress, port.MACAddress)}
}

func (p pairParams) check() error {
	if _, err := net.ParseMAC(p.MACAddress); p.MACAddress != "" && err != nil {
		return fmt.Errorf("its mac_address %q is not a MAC address", p.MACAddress)
	}
	return checkRange("ip_address", p.IPAddress)
}

func (p pairParams) part(port *shapes.Port) string {
	return "pair " + p.IPAddress + " " + strings.ToLower(p.on(port).MACAddress)
}

// isWritten tells the pair that is written so from another spelling of it, which may be someone else's.
func (p pairParams) isWritten(port *shapes.Port, pair shapes.AddressPair) bool {
	return pair.IPAddress == p.IPAddress && strings.EqualFold(pair.MACAddress, p.on(port).MACAddress)
}

func (p pairParams) isMeant(port *shapes.Port, pair shapes.AddressPair) bool {
	return spelling(pair.IPAddress) == spelling(p.IPAddress) && strings.EqualFold(pair.MACAddress, p.on(port).MACAddress)
}

var addAddressPair = &definition[shapes.Port, pairParams]{
	about: about{
		name: "port.add-address-pair", summary: "Lets a port use an address or range, and keeps its other pairs.",
		sign: Adds, stage: stageAddPair, batched: true, reversedBy: "port.remove-address-pair",
		gateNote: "disruptive for a pair that covers every address",
	},
	on:       ports,
	describe: func(p pairParams) string { return "add address pair " + p.IPAddress },
	validate: pairParams.check,
	canonical: func(p pairParams) pairParams {
		return pairParams{canonicalText(p.IPAddress), strings.ToLower(p.MACAddress)}
	},
	gatesFor: func(p pairParams) []string { return gateIf(isEveryone(p.IPAddress), Disruptive) },
	done: func(port *shapes.Port, p pairParams) bool {
		return slices.ContainsFunc(port.AllowedAddressPairs, func(pair shapes.AddressPair) bool { return p.isMeant(port, pair) })
	},
	guard: needsPortSecurity[pairParams],
	relations: func(port *shapes.Port, p pairParams) Relations {
		return Relations{Provides: []string{"pair/" + spelling(p.IPAddress), "pairs/" + port.ID}, Sets: map[string]string{p.part(port): present}}
	},
	effect:  predictPortField("allowed_address_pairs", withPairs),
	write:   writePortField("allowed_address_pairs", withPairs),
	inverse: sameParams[shapes.Port, pairParams],
	limit: func(_ *snapshot.Snapshot, port *shapes.Port) string {
		if len(port.AllowedAddressPairs) <= defaultPairLimit {
			return ""
		}
		return fmt.Sprintf("would have %d address pairs; Neutron takes %d unless its operator raised the limit",
			len(port.AllowedAddressPairs), defaultPairLimit)
	},
}

var removeAddressPair = &definition[shapes.Port, pairParams]{
	about: about{
		name: "port.remove-address-pair", summary: "Removes the address pair that is written exactly so.",
		sign: Removes, stage: stageRemovePair, batched: true, gates: []string{Disruptive}, reversedBy: "port.add-address-pair",
	},
	on:       ports,
	describe: func(p pairParams) string { return "remove address pair " + p.IPAddress },
	validate: pairParams.check,
	done: func(port *shapes.Port, p pairParams) bool {
		return !slices.ContainsFunc(port.AllowedAddressPairs, func(pair shapes.AddressPair) bool { return p.isWritten(port, pair) })
	},
	relations: func(port *shapes.Port, p pairParams) Relations {
		return Relations{Follows: []string{"pair/" + spelling(p.IPAddress), "pairs/" + port.ID}, Sets: map[string]string{p.part(port): absent}}
	},
	effect:  predictPortField("allowed_address_pairs", withoutPairs),
	write:   writePortField("allowed_address_pairs", withoutPairs),
	inverse: sameParams[shapes.Port, pairParams],
}

func withPairs(port *shapes.Port, batch []pairParams) []shapes.AddressPair {
	pairs := slices.Clone(port.AllowedAddressPairs)
	for _, p := range batch {
		if !slices.ContainsFunc(pairs, func(pair shapes.AddressPair) bool { return p.isWritten(port, pair) }) {
			pairs = append(pairs, p.on(port))
		}
	}
	return pairs
}

func withoutPairs(port *shapes.Port, batch []pairParams) []shapes.AddressPair {
	return slices.DeleteFunc(append([]shapes.AddressPair{}, port.AllowedAddressPairs...), func(pair shapes.AddressPair) bool {
		return slices.ContainsFunc(batch, func(p pairParams) bool { return p.isWritten(port, pair) })
	})
}

type membership struct {
	ID string `json:"id"`
}

func (m membership) check() error {
	if m.ID == "" {
		return errors.New("it needs the id of a security group")
	}
	return nil
}

func (m *membership) group() []*string { return []*string{&m.ID} }

var addSecurityGroup = &definition[shapes.Port, membership]{
	about: about{
		name: "port.add-security-group", summary: "Puts a security group on a port and keeps its other groups.",
		sign: Adds, stage: stageAttachGroup, batched: true, reversedBy: "port.remove-security-group",
	},
	on:       ports,
	describe: func(m membership) string { return "attach security group " + m.ID },
	validate: membership.check,
	groups:   (*membership).group,
	done:     func(port *shapes.Port, m membership) bool { return slices.Contains(port.SecurityGroups, m.ID) },
	guard:    needsPortSecurity[membership],
	obstacle: unlistedGroup,
	relations: func(port *shapes.Port, m membership) Relations {
		return Relations{
			Provides: []string{"admits", "admits/" + port.ID}, Awaits: []string{"cleared/" + m.ID}, Sets: map[string]string{"group " + m.ID: present},
		}
	},
	effect:  predictPortField("security_groups", withGroups),
	write:   writeGroups(withGroups),
	inverse: sameParams[shapes.Port, membership],
}

var removeSecurityGroup = &definition[shapes.Port, membership]{
	about: about{
		name: "port.remove-security-group", summary: "Takes one security group off a port.",
		sign: Removes, stage: stageDetachGroup, batched: true, reversedBy: "port.add-security-group",
		gates: []string{Disruptive}, gateNote: "or delete in its place if the finding deletes the group",
	},
	on:       ports,
	describe: func(m membership) string { return "detach security group " + m.ID },
	validate: membership.check,
	groups:   (*membership).group,
	partOf:   func(m membership) snapshot.Ref { return groupRef(m.ID) },
	done:     func(port *shapes.Port, m membership) bool { return !slices.Contains(port.SecurityGroups, m.ID) },
	obstacle: unlistedGroup,
	relations: func(port *shapes.Port, m membership) Relations {
		follows := []string{"admits/" + port.ID}
		for _, id := range port.SecurityGroups {
			follows = append(follows, "admits/"+id)
		}
		return Relations{Provides: []string{"detached/" + m.ID}, Follows: follows, Sets: map[string]string{"group " + m.ID: absent}}
	},
	effect:  predictPortField("security_groups", withoutGroups),
	write:   writeGroups(withoutGroups),
	inverse: sameParams[shapes.Port, membership],
}

func groupIDs(batch []membership) []string {
	ids := make([]string, len(batch))
	for i, m := range batch {
		ids[i] = m.ID
	}
	return ids
}

func withGroups(port *shapes.Port, batch []membership) []string {
	return slices.Concat(port.SecurityGroups, groupIDs(batch))
}

func withoutGroups(port *shapes.Port, batch []membership) []string {
	return without(port.SecurityGroups, groupIDs(batch))
}

func needsPortSecurity[P any](port *shapes.Port, _ P) string {
	if port.PortSecurityEnabled != nil && !*port.PortSecurityEnabled {
		return "port security is off on it, so Neutron takes no pairs or groups"
	}
	return ""
}

// An admin can put a group on a port that the project cannot read. Once it is off, only the admin can put it back.
const unreadableGroup = "security group %s cannot be read, so this port's groups are not written; ask the cloud's operator"

func unlistedGroup(state *snapshot.Snapshot, port *shapes.Port, m membership) string {
	if state.Source(groupSource).State != snapshot.Complete {
		return ""
	}
	for _, id := range withGroups(port, []membership{m}) {
		if _, found := state.Find(groupRef(id)); !found {
			return fmt.Sprintf(unreadableGroup, id)
		}
	}
	return ""
}

func writeGroups(edit func(*shapes.Port, []membership) []string) func(context.Context, *Clients, object[shapes.Port], []membership) error {
	return func(ctx context.Context, clients *Clients, target object[shapes.Port], batch []membership) error {
		wanted := withGroups(target.value, batch)
		query := url.Values{"id": wanted, "fields": {"id"}}
		readable, err := clients.OpenStack.List(ctx, networkService, "security-groups", "security_groups", query)
		if err != nil {
			return unsent(err)
		}
		for _, id := range wanted {
			if !slices.ContainsFunc(readable, func(group json.RawMessage) bool { return shapes.ID(group) == id }) {
				return refuse(unreadableGroup, id)
			}
		}
		return writePortField("security_groups", edit)(ctx, clients, target, batch)
	}
}

func predictPortField[P, T any](field string, edit func(*shapes.Port, []P) T) func(*snapshot.Snapshot, object[shapes.Port], []P) error {
	return func(state *snapshot.Snapshot, target object[shapes.Port], batch []P) error {
		return putField(state, target, field, edit(target.value, batch))
	}
}

func writePortField[P, T any](field string, edit func(*shapes.Port, []P) T) func(context.Context, *Clients, object[shapes.Port], []P) error {
	return func(ctx context.Context, clients *Clients, target object[shapes.Port], batch []P) error {
		body := updateField("port", field, edit(target.value, batch))
		return clients.neutron(ctx, http.MethodPut, pathOf("ports", target.ref.ID), ifMatch(target.raw), body)
	}
}
