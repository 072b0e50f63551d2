package verbs

import (
	"context"
	"errors"
	"net/http"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const floatingIPSource = "openstack.floatingips"

var floatingIPs = resource[shapes.FloatingIP]{kind: "FloatingIP", read: readByID(openstack.Network, "floatingips", "floatingip")}

type attachment struct {
	PortID string `json:"port_id"`
}

var detachFloatingIP = &definition[shapes.FloatingIP, attachment]{
	about: about{
		name: "floating-ip.detach", summary: "Takes a floating IP off that port. The project keeps the address.",
		sign: Removes, stage: stageDetachFloatingIP, gates: []string{Disruptive},
		irreversible: "no verb makes something public; to attach it again, run: openstack floating ip set --port PORT ADDRESS",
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
		return Relations{Provides: []string{"port/" + p.PortID}}
	},
	effect: predictDetached,
	write: func(ctx context.Context, clients *Clients, target object[shapes.FloatingIP], _ []attachment) error {
		body := updateField[*string]("floatingip", "port_id", nil)
		return clients.neutron(ctx, http.MethodPut, openstack.Path("floatingips", target.ref.ID), ifMatch(target.raw), body)
	},
}

func predictDetached(state *snapshot.Snapshot, target object[shapes.FloatingIP], _ []attachment) error {
	return putField[shapes.FloatingIP, *string](state, target, "port_id", nil)
}

// release is for an address on no port, unless it names the VIP port of a load balancer that goes too.
type release struct {
	PortID string `json:"port_id,omitempty"`
	lastSeen
}

var deleteFloatingIP = &definition[shapes.FloatingIP, release]{
	about: about{
		name: "floating-ip.delete", summary: "Releases a floating IP that is on no port, or on the given VIP port of a load balancer.",
		sign: Removes, stage: stageDeleteFloatingIP, bond: Loose, deletes: true, gates: []string{ReleaseIPs},
		irreversible: "a released address goes back to the cloud's pool",
	},
	on:       floatingIPs,
	describe: func(release) string { return "release" },
	guard: func(address *shapes.FloatingIP, p release) string {
		var forwardings []struct{}
		if port := deref(address.PortID); port != "" && port != p.PortID {
			return "it is attached to port " + port
		}
		if httpapi.Decode(address.PortForwardings, &forwardings) == nil && len(forwardings) > 0 {
			return "it has port forwardings"
		}
		return ""
	},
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
		}
	}
	return clients.neutron(ctx, http.MethodDelete, openstack.Path("floatingips", target.ref.ID), ifMatch(target.raw), nil)
}
