package verbs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const floatingIPSource = "openstack.floatingips"

var floatingIPs = resource[shapes.FloatingIP]{kind: "FloatingIP", read: readByID(networkService, "floatingips", "floatingip")}

type attachment struct {
	PortID string `json:"port_id"`
}

var detachFloatingIP = &definition[shapes.FloatingIP, attachment]{
	about: about{
		name: "floating-ip.detach", summary: "Takes a floating IP off that port. The project keeps the address.",
		sign: Removes, stage: stageDetachFloatingIP, gates: []string{Disruptive},
		irreversible: "undo never makes something public; to attach the address again, run: openstack floating ip set --port PORT ADDRESS",
	},
	on:       floatingIPs,
	describe: func(p attachment) string { return "detach from port " + p.PortID },
	validate: func(p attachment) error {
		if p.PortID == "" {
			return errors.New("it needs the port_id that the address is on")
		}
		return nil
	},
	done: func(address *shapes.FloatingIP, p attachment) bool { return deref(address.PortID) != p.PortID },
	relations: func(_ *shapes.FloatingIP, p attachment) Relations {
		return Relations{Provides: []string{"port/" + p.PortID}, Sets: map[string]string{"on " + p.PortID: absent}}
	},
	effect: predictDetached,
	write: func(ctx context.Context, clients *Clients, target object[shapes.FloatingIP], _ []attachment) error {
		body := updateField[*string]("floatingip", "port_id", nil)
		return clients.neutron(ctx, http.MethodPut, pathOf("floatingips", target.ref.ID), ifMatch(target.raw), body)
	},
}

func predictDetached(state *snapshot.Snapshot, target object[shapes.FloatingIP], _ []attachment) error {
	return putField[shapes.FloatingIP, *string](state, target, "port_id", nil)
}

type association struct {
	PortID string `json:"port_id"`
	// FixedIPAddress chooses among a port's IPv4 addresses.
	FixedIPAddress string `json:"fixed_ip_address,omitempty"`
}

var attachFloatingIP = &definition[shapes.FloatingIP, association]{
	about: about{
		name: "floating-ip.attach", summary: "Attaches a floating IP that is on no port to the given port.",
		sign: Adds, stage: stageAttachFloatingIP, gates: []string{Disruptive}, reversedBy: "floating-ip.detach",
	},
	on:       floatingIPs,
	describe: func(p association) string { return "attach to port " + p.PortID },
	validate: func(p association) error {
		if p.PortID == "" {
			return errors.New("it needs the port_id to attach the address to")
		}
		if _, err := netip.ParseAddr(p.FixedIPAddress); err != nil && p.FixedIPAddress != "" {
			return fmt.Errorf("its fixed_ip_address %q is not an IP address", p.FixedIPAddress)
		}
		return nil
	},
	done: func(address *shapes.FloatingIP, p association) bool { return deref(address.PortID) == p.PortID },
	// Neutron moves an address from one port to another without a warning.
	guard: func(address *shapes.FloatingIP, _ association) string { return floatingIPInUse(address, "") },
	relations: func(_ *shapes.FloatingIP, p association) Relations {
		return Relations{Sets: map[string]string{"port": p.PortID, "on " + p.PortID: present}}
	},
	effect: predictAttached,
	write: func(ctx context.Context, clients *Clients, target object[shapes.FloatingIP], batch []association) error {
		body := map[string]association{"floatingip": batch[0]}
		return clients.neutron(ctx, http.MethodPut, pathOf("floatingips", target.ref.ID), ifMatch(target.raw), body)
	},
	inverse: func(_ *shapes.FloatingIP, p association) any { return attachment{PortID: p.PortID} },
}

func predictAttached(state *snapshot.Snapshot, target object[shapes.FloatingIP], batch []association) error {
	attached := struct {
		association
		Status string `json:"status"`
	}{batch[0], "ACTIVE"}
	if port, err := snapshot.Get[shapes.Port](state, snapshot.Ref{Kind: ports.kind, ID: attached.PortID}); err == nil {
		for _, fixed := range port.FixedIPs {
			if address, err := netip.ParseAddr(fixed.IPAddress); err == nil && address.Is4() {
				attached.FixedIPAddress = cmp.Or(attached.FixedIPAddress, fixed.IPAddress)
			}
		}
	}
	return state.SetFields(target.ref, attached)
}

// floatingIPInUse says what uses an address, apart from the expected port.
func floatingIPInUse(address *shapes.FloatingIP, expectedPort string) string {
	var forwardings []struct{}
	if port := deref(address.PortID); port != "" && port != expectedPort {
		return "it is attached to port " + port
	}
	if shapes.Decode(address.PortForwardings, &forwardings) == nil && len(forwardings) > 0 {
		return "it has port forwardings"
	}
	return ""
}

// release is for an address on no port, unless it names the VIP port of a load balancer that goes too.
type release struct {
	PortID string `json:"port_id,omitempty"`
	lastSeen
	claim
}

// clockSlack allows for a difference between Neutron's clock and Octavia's.
const clockSlack = 10 * time.Minute

// olderThan doubts an address that existed before its load balancer. A controller creates the address afterwards,
// but the Ingress controller also overwrites the description of an address that a user gave it.
func (p release) olderThan(address *shapes.FloatingIP, lb *shapes.LoadBalancer) string {
	created, err := time.Parse(time.RFC3339, address.CreatedAt)
	lbCreated, lbErr := time.Parse(time.RFC3339, strings.TrimSuffix(lb.CreatedAt, "Z")+"Z")
	if err != nil || lbErr != nil || lbCreated.Sub(created) <= clockSlack {
		return ""
	}
	return p.unless("the address is older than its load balancer, so a user may have reserved it", address.ID)
}

var deleteFloatingIP = &definition[shapes.FloatingIP, release]{
	about: about{
		name: "floating-ip.delete", summary: "Releases a floating IP that is on no port, or on the given VIP port of a load balancer.",
		sign: Removes, stage: stageDeleteFloatingIP, whenHeld: HoldsNone, deletes: true, gates: []string{ReleaseIPs},
		irreversible: "a released address goes back to the cloud's pool",
	},
	on:       floatingIPs,
	describe: func(release) string { return "release" },
	guard:    func(address *shapes.FloatingIP, p release) string { return floatingIPInUse(address, p.PortID) },
	relations: func(_ *shapes.FloatingIP, p release) Relations {
		return Relations{Provides: []string{"port/" + p.PortID}}
	},
	effect: removeTarget[shapes.FloatingIP, release],
	write:  writeRelease,
}

// Neutron releases an address that is in use without a word.
func writeRelease(ctx context.Context, clients *Clients, target object[shapes.FloatingIP], batch []release) error {
	if port := deref(target.value.PortID); port != "" {
		lb, err := loadBalancerAt(ctx, clients, port)
		switch {
		case err != nil:
			return err
		case lb == nil:
			return refuse("it is attached to port %s, which is no load balancer's VIP", port)
		case batch[0].outdatedBy(lb) != "":
			return refuse("%s", batch[0].outdatedBy(lb))
		case batch[0].olderThan(target.value, lb) != "":
			return refuse("%s", batch[0].olderThan(target.value, lb))
		}
	}
	return clients.neutron(ctx, http.MethodDelete, pathOf("floatingips", target.ref.ID), ifMatch(target.raw), nil)
}
