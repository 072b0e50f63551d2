package verbs

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// defaultRouteLimit is Neutron's max_routes, which no API tells.
const defaultRouteLimit = 30

// router indexes its routes, since a plan may ask about thousands.
type router struct {
	Routes []shapes.Route `json:"routes"`

	written, meant map[shapes.Route]bool
}

func (r *router) index() *router {
	if r.written == nil {
		r.written, r.meant = map[shapes.Route]bool{}, map[shapes.Route]bool{}
		for _, route := range r.Routes {
			r.written[route], r.meant[canonicalRoute(route)] = true, true
		}
	}
	return r
}

var routers = resource[router]{kind: "Router", read: readByID(networkService, "routers", "router")}

var addRoute = &definition[router, shapes.Route]{
	about: about{
		name: "router.add-route", summary: "Adds a static route and keeps the others.",
		sign: Adds, stage: stageAddRoute, batched: true, reversedBy: "router.remove-route",
		gateNote: "disruptive for a default route",
	},
	on:        routers,
	describe:  func(route shapes.Route) string { return "add route " + route.Destination + " via " + route.Nexthop },
	validate:  checkRoute,
	canonical: canonicalRoute,
	gatesFor:  routeGates,
	done:      func(r *router, route shapes.Route) bool { return r.index().meant[canonicalRoute(route)] },
	relations: func(_ *router, route shapes.Route) Relations {
		destination := spelling(route.Destination)
		return Relations{
			Awaits: []string{"pair/" + destination, "route/" + destination},
			Sets:   map[string]string{route.Destination + " " + route.Nexthop: present, destination: route.Nexthop},
		}
	},
	effect: func(state *snapshot.Snapshot, target object[router], batch []shapes.Route) error {
		return putField(state, target, "routes", slices.Concat(target.value.Routes, batch))
	},
	write: func(ctx context.Context, clients *Clients, target object[router], batch []shapes.Route) error {
		return writeRoutes(ctx, clients, target, "add_extraroutes", batch, slices.Concat(target.value.Routes, batch))
	},
	inverse: sameParams[router, shapes.Route],
	limit:   routeLimit,
}

// routeLimit goes by the router_route quota. A Neutron that has this quota no longer has max_routes.
func routeLimit(state *snapshot.Snapshot, r *router) string {
	quotas, _ := snapshot.Mentioning[shapes.Quota](state, "openstack.network_quotas", `"router_route"`)
	switch {
	case len(quotas) > 0 && quotas[0].Limit >= 0 && len(r.Routes) > quotas[0].Limit:
		return fmt.Sprintf("would have %d routes, and the router_route quota is %d", len(r.Routes), quotas[0].Limit)
	case len(quotas) == 0 && len(r.Routes) > defaultRouteLimit:
		return fmt.Sprintf("would have %d routes; Neutron takes %d unless its operator raised the limit", len(r.Routes), defaultRouteLimit)
	}
	return ""
}

// Neutron compares routes as text, so a removal names the route as it was read.
var removeRoute = &definition[router, shapes.Route]{
	about: about{
		name: "router.remove-route", summary: "Removes the static route that is written exactly so.",
		sign: Removes, stage: stageRemoveRoute, batched: true, reversedBy: "router.add-route",
		gateNote: "disruptive for a default route",
	},
	on:       routers,
	describe: func(route shapes.Route) string { return "remove route " + route.Destination + " via " + route.Nexthop },
	validate: checkRoute,
	gatesFor: routeGates,
	done:     func(r *router, route shapes.Route) bool { return !r.index().written[route] },
	relations: func(_ *router, route shapes.Route) Relations {
		return Relations{
			Provides: []string{"route/" + spelling(route.Destination)},
			Sets:     map[string]string{route.Destination + " " + route.Nexthop: absent},
		}
	},
	effect: func(state *snapshot.Snapshot, target object[router], batch []shapes.Route) error {
		return putField(state, target, "routes", without(target.value.Routes, batch))
	},
	write: func(ctx context.Context, clients *Clients, target object[router], batch []shapes.Route) error {
		return writeRoutes(ctx, clients, target, "remove_extraroutes", batch, without(target.value.Routes, batch))
	},
	inverse: sameParams[router, shapes.Route],
}

// checkRoute lets the families differ, as Neutron does: such a route must be removable.
func checkRoute(route shapes.Route) error {
	if address, err := netip.ParseAddr(route.Nexthop); err != nil || address.Zone() != "" {
		return fmt.Errorf("its nexthop %q is not an IP address", route.Nexthop)
	}
	return checkRange("destination", route.Destination)
}

func canonicalRoute(route shapes.Route) shapes.Route {
	return shapes.Route{Destination: spelling(route.Destination), Nexthop: canonicalText(route.Nexthop)}
}

func routeGates(route shapes.Route) []string {
	return gateIf(isEveryone(route.Destination), Disruptive)
}

// writeRoutes tries the atomic call first. It works on clouds that do not advertise it.
func writeRoutes(ctx context.Context, clients *Clients, target object[router], call string, batch, whole []shapes.Route) error {
	err := clients.neutron(ctx, http.MethodPut, pathOf("routers", target.ref.ID, call), nil, updateField("router", "routes", batch))
	if failure(err).Status != http.StatusNotFound || failure(err).Gone {
		return err
	}
	return clients.neutron(ctx, http.MethodPut, pathOf("routers", target.ref.ID), ifMatch(target.raw), updateField("router", "routes", whole))
}

// without never returns nil, which would be sent as null.
func without[T comparable](items, unwanted []T) []T {
	drop := make(map[T]bool, len(unwanted))
	for _, item := range unwanted {
		drop[item] = true
	}
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return drop[item] })
}
