package testcloud

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
)

const provisioning = "provisioning_status"

var octaviaTitles = map[string]string{
	"loadbalancers": "Load Balancer", "listeners": "Listener", "pools": "Pool", "members": "Member", "healthmonitors": "Health Monitor",
}

// pendingChange is work that a provider finishes after so many more requests.
type pendingChange struct {
	requests int
	finish   func()
}

func (f *fake) finishDueChanges() {
	f.pending = slices.DeleteFunc(f.pending, func(change *pendingChange) bool {
		if change.requests--; change.requests >= 0 {
			return false
		}
		change.finish()
		return true
	})
}

// pend holds a load balancer in a PENDING state, and makes it and its children ACTIVE afterwards.
func (f *fake) pend(lb Object, state string, finish func()) {
	lb[provisioning] = state
	f.pending = append(f.pending, &pendingChange{f.PendingRequests, func() {
		// A test may have put it into another state meanwhile.
		if lb[provisioning] != state {
			return
		}
		lb[provisioning], lb["updated_at"] = "ACTIVE", now(octaviaTime)
		for _, children := range f.children(lb) {
			for _, child := range children {
				if child[provisioning] != "ERROR" && child[provisioning] != "ACTIVE" {
					child[provisioning], child["updated_at"] = "ACTIVE", lb["updated_at"]
				}
			}
		}
		if finish != nil {
			finish()
		}
	}})
}

func (f *fake) octavia(c call) reply {
	c.strip("v2/lbaas", "v2.0/lbaas")
	if c.is("GET quotas/*") {
		return f.limits("load_balancer", "listener", "pool", "member", "health_monitor")
	}
	if c.is("GET flavors") {
		return ok("flavors", []Object{})
	}
	if c.is("GET availabilityzones") {
		return ok("availability_zones", []Object{})
	}
	f.finishDueChanges()
	var pool Object
	if len(c.path) > 2 && c.path[0] == "pools" && c.path[2] == "members" {
		pool, c.path = f.balancerPart(c, "pools", c.path[1]), c.path[2:]
	}
	plural := c.path[0]
	switch {
	case octaviaTitles[plural] == "", plural == "members" && pool == nil:
		return c.unknownPath()
	case c.is("GET *"):
		return f.octaviaList(c, plural, pool)
	case c.is("GET */*"):
		return ok(singular(plural), selectFields([]Object{f.balancerPart(c, plural, c.path[1])}, c.query)[0])
	case c.is("GET loadbalancers/*/status"):
		return f.statusTree(f.balancerPart(c, plural, c.path[1]))
	case c.is("POST loadbalancers"):
		return reply{http.StatusCreated, Object{"loadbalancer": f.createBalancer(c, c.fields("loadbalancer"))}}
	case c.is("POST *"):
		return reply{http.StatusCreated, Object{singular(plural): f.createChild(c, plural, pool)}}
	case c.is("PUT */*"):
		return f.octaviaUpdate(c, plural)
	case c.is("DELETE loadbalancers/*"):
		return f.removeBalancer(c, f.balancerPart(c, plural, c.path[1]))
	case c.is("DELETE */*"):
		child := f.balancerPart(c, plural, c.path[1])
		f.pend(mutable(c, f.balancerOf(plural, child)), "PENDING_UPDATE", func() { f.dropChild(plural, child) })
		child[provisioning] = "PENDING_DELETE"
		return reply{status: http.StatusNoContent}
	}
	return c.unknownPath()
}

func (f *fake) balancerPart(c call, plural, id string) Object {
	o := f.store.of(plural).get(id)
	if o == nil {
		c.fail(http.StatusNotFound, "%s %s not found.", octaviaTitles[plural], id)
	}
	if !c.owns(o) {
		refuse(forbidden(LoadBalancer, c.Request))
	}
	return o
}

// linked returns the objects that a list of references names.
func (f *fake) linked(o Object, plural string) []Object {
	objects := []Object{}
	for _, reference := range o.Objects(plural) {
		if other := f.store.of(plural).get(reference.id()); other != nil {
			objects = append(objects, other)
		}
	}
	return objects
}

func (f *fake) children(lb Object) map[string][]Object {
	children := map[string][]Object{"listeners": f.linked(lb, "listeners"), "pools": f.linked(lb, "pools")}
	for _, pool := range children["pools"] {
		children["members"] = append(children["members"], f.linked(pool, "members")...)
		children["healthmonitors"] = append(children["healthmonitors"], f.store.of("healthmonitors").having("pools.0.id", pool.id())...)
	}
	return children
}

func (f *fake) balancerOf(plural string, o Object) Object {
	for _, lb := range f.store.of("loadbalancers").all() {
		if lb.id() == o.id() || slices.Contains(pluck(f.children(lb)[plural], "id"), o.id()) {
			return lb
		}
	}
	return nil
}

func mutable(c call, lb Object) Object {
	if lb[provisioning] != "ACTIVE" {
		c.fail(http.StatusConflict, "Load Balancer %s is immutable and cannot be updated.", lb.id())
	}
	return lb
}

func (f *fake) octaviaList(c call, plural string, pool Object) reply {
	if unknownFilter(c.query, "provisioning_status operating_status provider vip_address vip_port_id vip_subnet_id vip_network_id protocol protocol_port address") != "" {
		c.fail(http.StatusBadRequest, "One or more arguments are either duplicate or invalid")
	}
	if project := c.query.Get("project_id"); project != "" && project != c.project && !c.admin() {
		return forbidden(LoadBalancer, c.Request)
	}
	rows := f.store.of(plural).all()
	if pool != nil {
		rows = f.linked(pool, "members")
	}
	rows, found := cut(rows, c.query.Get("marker"), 0)
	if !found {
		c.fail(http.StatusBadRequest, "Supplied pagination marker '%s' is not valid.", c.query.Get("marker"))
	}
	limit := f.limit(c.query, 1000)
	page := first(slices.DeleteFunc(rows, func(o Object) bool { return !c.owns(o) || !matches(o, c.query) }), limit)
	links := []Object{}
	if len(page) == limit {
		// The link loses the request's filters and fields.
		links = append(links, c.link("next", url.Values{"limit": {fmt.Sprint(limit)}}, page[limit-1].id()))
	}
	return reply{http.StatusOK, Object{plural: selectFields(page, c.query), plural + "_links": links}}
}

func (f *fake) statusTree(lb Object) reply {
	state := func(o Object, more ...string) Object {
		return o.Only(append(more, "id", "name", provisioning, "operating_status")...)
	}
	listeners := []Object{}
	for _, listener := range f.linked(lb, "listeners") {
		pools := []Object{}
		if pool := f.store.of("pools").get(listener.Text("default_pool_id")); pool != nil {
			members := []Object{}
			for _, member := range f.linked(pool, "members") {
				members = append(members, state(member, "address", "protocol_port"))
			}
			pools = append(pools, state(pool).withDefaults(Object{"members": members}))
			if monitor := f.store.of("healthmonitors").get(pool.Text("healthmonitor_id")); monitor != nil {
				pools[0]["health_monitor"] = state(monitor, "type")
			}
		}
		listeners = append(listeners, state(listener).withDefaults(Object{"pools": pools}))
	}
	return ok("statuses", Object{"loadbalancer": state(lb).withDefaults(Object{"listeners": listeners})})
}

func invalidState(c call, lb Object) {
	c.fail(http.StatusConflict, "Invalid state %s of loadbalancer resource %s", lb.Text(provisioning), lb.id())
}

// octaviaUpdate ignores If-Match: Octavia has no revisions.
func (f *fake) octaviaUpdate(c call, plural string) reply {
	o, fields := f.balancerPart(c, plural, c.path[1]), c.fields(singular(plural))
	if slices.ContainsFunc(fields.Texts("tags"), func(tag string) bool { return len(tag) > 255 }) {
		c.fail(http.StatusBadRequest, "Invalid input for field/attribute tags. Value should have a maximum character requirement of 255")
	}
	if plural == "loadbalancers" && o[provisioning] != "ACTIVE" {
		invalidState(c, o)
	}
	f.pend(mutable(c, f.balancerOf(plural, o)), "PENDING_UPDATE", nil)
	if hasDuplicates(fields.Texts("tags")) {
		c.fail(http.StatusInternalServerError, "Duplicate entry for key 'PRIMARY'")
	}
	maps.Copy(o, fields)
	o[provisioning] = "PENDING_UPDATE"
	return ok(singular(plural), o)
}

func (f *fake) removeBalancer(c call, lb Object) reply {
	if !matchesValue(true, c.query.Get("cascade")) && len(lb.Objects("listeners"))+len(lb.Objects("pools")) > 0 {
		c.fail(http.StatusBadRequest, "Validation failure: Cannot delete Load Balancer %s with children", lb.id())
	}
	if lb[provisioning] != "ACTIVE" && lb[provisioning] != "ERROR" {
		invalidState(c, lb)
	}
	f.pend(lb, "PENDING_DELETE", func() {
		for plural, children := range f.children(lb) {
			for _, child := range children {
				f.store.of(plural).remove(child.id())
			}
		}
		f.store.of("loadbalancers").remove(lb.id())
		f.dropBalancerPorts(lb)
	})
	return reply{status: http.StatusNoContent}
}

// dropBalancerPorts deletes the amphorae's ports, and the VIP port unless the user supplied it.
func (f *fake) dropBalancerPorts(lb Object) {
	for _, port := range f.store.of("ports").all() {
		name := port.Text("name")
		isAmphora := projectOf(port) != projectOf(lb) && port.Text("network_id") == lb.Text("vip_network_id") &&
			slices.Contains(pluck(port.Objects("allowed_address_pairs"), "ip_address"), lb.Text("vip_address"))
		if isAmphora || name == "octavia-lb-"+lb.id() || name == "ovn-lb-vip-"+lb.id() {
			f.dropPort(port.id())
		}
	}
	for _, group := range f.store.of("security_groups").having("name", "lb-"+lb.id()) {
		f.store.of("security_groups").remove(group.id())
	}
}

func (f *fake) dropChild(plural string, child Object) {
	f.store.of(plural).remove(child.id())
	for kind := range octaviaTitles {
		for _, o := range f.store.of(kind).all() {
			if o.has(plural) {
				o[plural] = slices.DeleteFunc(o.Objects(plural), func(reference Object) bool { return reference.id() == child.id() })
			}
			if o["default_pool_id"] == child["id"] {
				o["default_pool_id"] = nil
			}
			if o["healthmonitor_id"] == child["id"] {
				delete(o, "healthmonitor_id")
			}
		}
	}
	if plural == "pools" {
		f.store.of("healthmonitors").remove(child.Text("healthmonitor_id"))
	}
}
