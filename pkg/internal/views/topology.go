package views

import (
	"context"
	"errors"
	"slices"
)

// Network is a Neutron network.
type Network struct {
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Ranges []string `json:"ranges"`
	Judged
}

// Router is a Neutron router.
type Router struct {
	Name             string   `json:"name"`
	Routes           int      `json:"routes"`
	GatewayNetworkID string   `json:"gateway_network_id"`
	NetworkIDs       []string `json:"network_ids"`
	Judged
}

var (
	networks = View[Network]{
		name: "networks", parts: []string{"segments"}, shownIn: "networks", judged: (*Network).judged,
	}
	routers = View[Router]{
		name: "networks", parts: []string{"routers"}, shownIn: "routers", judged: (*Router).judged,
	}
)

// Topology is what the picture of a report shows.
type Topology struct {
	Networks      []Network
	Routers       []Router
	Nodes         []Node
	LoadBalancers []LoadBalancer
	// Unknown says why something may be missing.
	Unknown []string
}

// TopologyQueries returns the documents that ReadTopology reads.
func TopologyQueries() []string {
	return slices.Concat(networks.Queries(), routers.Queries(), Nodes.Queries(), LoadBalancers.Queries())
}

// ReadTopology returns everything in the project, whoever owns it.
func ReadTopology(ctx context.Context, in Input) (*Topology, error) {
	var t Topology
	err := errors.Join(
		readInto(ctx, in, networks, &t.Networks, &t.Unknown), readInto(ctx, in, routers, &t.Routers, &t.Unknown),
		readInto(ctx, in, Nodes, &t.Nodes, &t.Unknown), readInto(ctx, in, LoadBalancers, &t.LoadBalancers, &t.Unknown))
	slices.Sort(t.Unknown)
	t.Unknown = slices.Compact(t.Unknown)
	return &t, err
}

func readInto[Row any](ctx context.Context, in Input, view View[Row], rows *[]Row, unknown *[]string) error {
	list, err := view.List(ctx, in)
	if err != nil {
		return err
	}
	*rows, *unknown = list.Items, append(*unknown, list.Unknown...)
	return nil
}
