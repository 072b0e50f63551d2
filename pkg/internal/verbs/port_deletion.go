package verbs

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const portSource = "openstack.ports"

// Neutron deletes a running server's port, or a VIP's, if asked. Every guard has to be ours.
var deletePort = &definition[shapes.Port, noParams]{
	about: about{
		name: "port.delete", summary: "Deletes a port that has no device, trunk, floating IP or load balancer.",
		sign: Removes, stage: stageDeletePort, deletes: true, gates: []string{Delete},
		irreversible: "a deleted port cannot be brought back under its ID",
	},
	on:       ports,
	describe: func(noParams) string { return "delete" },
	guard: func(port *shapes.Port, _ noParams) string {
		switch {
		case port.DeviceID != "" || port.DeviceOwner != "":
			return "it is in use by " + strings.TrimSpace(port.DeviceOwner+" "+port.DeviceID)
		case port.TrunkDetails != nil:
			return "it is the parent of trunk " + port.TrunkDetails.TrunkID
		case madeByOctavia(port):
			return "it is a load balancer's"
		}
		return ""
	},
	obstacle: func(state *snapshot.Snapshot, port *shapes.Port, _ noParams) string {
		return portUser(port.ID, state.Items("openstack.loadbalancers"), state.Items(floatingIPSource))
	},
	relations: func(port *shapes.Port, _ noParams) Relations { return Relations{Awaits: []string{"port/" + port.ID}} },
	effect:    removeTarget[shapes.Port, noParams],
	write: func(ctx context.Context, clients *Clients, target object[shapes.Port], _ []noParams) error {
		id := target.ref.ID
		balancers, err := listLoadBalancersAt(ctx, clients, id)
		if err != nil {
			return err
		}
		addresses, err := clients.OpenStack.List(ctx, networkService, "floatingips", "floatingips", url.Values{"port_id": {id}})
		if err != nil {
			return unsent(err)
		}
		if reason := portUser(id, balancers, addresses); reason != "" {
			return refuse("%s", reason)
		}
		return clients.neutron(ctx, http.MethodDelete, pathOf("ports", id), ifMatch(target.raw), nil)
	},
}

func portUser(id string, balancers, addresses []json.RawMessage) string {
	switch quoted := `"` + id + `"`; {
	case mentions(balancers, quoted):
		return "it is a load balancer's VIP"
	case mentions(addresses, quoted):
		return "a floating IP is attached to it"
	}
	return ""
}
