package verbs

import (
	"context"
	"net/url"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// heldAddresses asks Neutron for the fixed and floating IPs of a server's ports and trunk subports.
func heldAddresses(ctx context.Context, clients *Clients, server string) (map[string]bool, error) {
	attached, err := listWhere[shapes.Port](ctx, clients, "ports", "device_id", []string{server})
	if err != nil {
		return nil, err
	}
	var subportIDs []string
	for _, port := range attached {
		if port.TrunkDetails != nil {
			for _, subport := range port.TrunkDetails.SubPorts {
				subportIDs = append(subportIDs, subport.PortID)
			}
		}
	}
	subports, err := listWhere[shapes.Port](ctx, clients, "ports", "id", subportIDs)
	if err != nil {
		return nil, err
	}
	held := map[string]bool{}
	var portIDs []string
	for _, port := range append(attached, subports...) {
		portIDs = append(portIDs, port.ID)
		for _, fixed := range port.FixedIPs {
			held[canonicalText(fixed.IPAddress)] = true
		}
	}
	floating, err := listWhere[shapes.FloatingIP](ctx, clients, "floatingips", "port_id", portIDs)
	for _, address := range floating {
		held[canonicalText(address.FloatingIPAddress)] = true
	}
	return held, err
}

// valuesPerQuery keeps a URL within what Neutron accepts.
const valuesPerQuery = 100

// listWhere lists the Neutron objects whose field has one of the values. Neutron ignores an empty filter, so none is sent.
func listWhere[O any](ctx context.Context, clients *Clients, collection, field string, values []string) ([]O, error) {
	var found []O
	for chunk := range slices.Chunk(without(values, []string{""}), valuesPerQuery) {
		objects, err := clients.OpenStack.List(ctx, networkService, collection, collection, url.Values{field: chunk})
		if err != nil {
			return nil, unsent(err)
		}
		for _, raw := range objects {
			var value O
			if err := shapes.Decode(raw, &value); err != nil {
				return nil, err
			}
			found = append(found, value)
		}
	}
	return found, nil
}
