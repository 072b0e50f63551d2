package testcloud

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// neutronKind is one collection of the Neutron API.
type neutronKind struct {
	title, filters, writable string
	// create completes and validates a new object; update validates and normalises the changed fields;
	// remove refuses what is in use and deletes what goes with the object.
	create func(f *fake, c call, o Object)
	update func(f *fake, c call, o, fields Object)
	remove func(f *fake, c call, o Object)
}

func neutronKinds() map[string]neutronKind {
	return map[string]neutronKind{
		"networks": {
			title: "Network", filters: "status shared router:external mtu", writable: "admin_state_up mtu shared port_security_enabled",
			create: (*fake).createNetwork, remove: (*fake).removeNetwork,
		},
		"subnets": {
			title: "Subnet", filters: "network_id cidr ip_version gateway_ip enable_dhcp shared", writable: "enable_dhcp host_routes dns_nameservers gateway_ip allocation_pools",
			create: (*fake).createSubnet, remove: (*fake).removeSubnet,
		},
		"ports": {
			title: "Port", filters: "status network_id device_id device_owner mac_address fixed_ips security_groups",
			writable: "admin_state_up device_id device_owner fixed_ips security_groups allowed_address_pairs port_security_enabled",
			create:   (*fake).createPort, update: (*fake).updatePort, remove: (*fake).removePort,
		},
		"routers": {
			title: "Router", filters: "status", writable: "admin_state_up routes external_gateway_info",
			create: (*fake).createRouter, update: (*fake).updateRouter, remove: (*fake).removeRouter,
		},
		"security_groups": {
			title: "SecurityGroup", filters: "shared stateful", writable: "stateful",
			create: (*fake).createGroup, update: (*fake).updateGroup, remove: (*fake).removeGroup,
		},
		"security_group_rules": {
			title: "SecurityGroupRule", filters: "security_group_id direction ethertype protocol port_range_min port_range_max remote_ip_prefix remote_group_id",
		},
		"floatingips": {
			title: "FloatingIP", filters: "status port_id router_id floating_ip_address floating_network_id fixed_ip_address", writable: "port_id fixed_ip_address",
			create: (*fake).createFloatingIP, update: (*fake).updateFloatingIP,
		},
		"address_groups": {title: "AddressGroup", create: (*fake).createAddressGroup},
		"rbac_policies":  {title: "RbacPolicy", create: (*fake).createRBACPolicy},
		"trunks":         {title: "Trunk", filters: "status port_id", writable: "admin_state_up", create: (*fake).createTrunk, remove: (*fake).removeTrunk},
	}
}

func singular(plural string) string {
	return strings.TrimSuffix(strings.Replace(plural, "policies", "policy", 1), "s")
}

func (f *fake) neutron(c call) reply {
	c.strip("v2.0")
	plural := strings.ReplaceAll(c.path[0], "-", "_")
	kind, known := neutronKinds()[plural]
	switch {
	case c.is("GET extensions"):
		return ok("extensions", f.extensions())
	case c.is("GET quotas/*/details"), c.is("GET quotas/*/details.json"):
		return f.neutronQuotas(c)
	case c.is("GET quotas/*"):
		return f.limits("network", "subnet", "port", "router", "floatingip", "security_group", "security_group_rule")
	case !known:
		return c.unknownPath()
	case c.is("GET *"):
		return f.neutronList(c, plural, kind)
	case c.is("GET */*"):
		return ok(singular(plural), selectFields([]Object{f.find(c, plural, c.path[1])}, c.query)[0])
	case c.is("POST security-group-rules"):
		return f.createRules(c)
	case c.is("DELETE security-group-rules/*"):
		return f.removeRule(c)
	case c.is("POST *"):
		return reply{http.StatusCreated, Object{singular(plural): f.create(c, plural, c.fields(singular(plural)))}}
	case c.is("PUT */*") && plural != "security_group_rules":
		return f.neutronUpdate(c, plural, kind)
	case c.is("PUT routers/*/*") && c.path[2] != "tags":
		return f.routerAction(c)
	case c.is("DELETE */*"):
		o := f.findForWrite(c, plural)
		if kind.remove != nil {
			kind.remove(f, c, o)
		}
		f.store.of(plural).remove(o.id())
		return reply{status: http.StatusNoContent}
	case len(c.path) > 2 && c.path[2] == "tags":
		return f.neutronTags(c, f.findForWrite(c, plural))
	}
	return c.unknownPath()
}

func (f *fake) extensions() []Object {
	return f.store.of("extensions").where(func(o Object) bool {
		return o.Text("alias") != "extraroute-atomic" || !f.NoAtomicRoutes && !f.UnlistedAtomicRoutes
	})
}

func (f *fake) neutronRows(plural string) []Object {
	if plural != "security_group_rules" {
		return f.store.of(plural).all()
	}
	rules := []Object{}
	for _, group := range f.store.of("security_groups").all() {
		rules = append(rules, group.Objects(plural)...)
	}
	return rules
}

// inScope is what the database query returns; policy may then hide some of it.
func (f *fake) inScope(c call, plural string, o Object) bool {
	network := f.store.of("networks").get(o.Text("network_id"))
	switch {
	case c.owns(o), o["shared"] == true, o["router:external"] == true:
		return true
	case plural == "subnets":
		return network["shared"] == true
	case plural == "ports":
		return c.owns(network)
	}
	return false
}

func (f *fake) hidden(c call, plural string, o Object) bool {
	return f.HideForeignPorts && plural == "ports" && !c.owns(o) || !c.reads() && o["shared"] != true && o["router:external"] != true
}

func (f *fake) find(c call, plural, id string) Object {
	o := f.store.of(plural).get(id)
	if plural == "security_group_rules" {
		for _, rule := range f.neutronRows(plural) {
			if rule.id() == id {
				o = rule
			}
		}
	}
	if o == nil || !f.inScope(c, plural, o) || f.hidden(c, plural, o) {
		title := neutronKinds()[plural].title
		refuse(neutronError(http.StatusNotFound, title+"NotFound", "%s %s could not be found.", title, id))
	}
	return o
}

func (f *fake) findForWrite(c call, plural string) Object {
	o := f.find(c, plural, c.path[1])
	if !c.owns(o) {
		refuse(forbidden(Network, c.Request))
	}
	// Any other form of the header is ignored.
	if want, given := strings.CutPrefix(c.Header.Get("If-Match"), "revision_number="); given && want != o.Text("revision_number") {
		refuse(neutronError(http.StatusPreconditionFailed, "RevisionNumberConstraintFailed",
			"Constrained to %s, but current revision is %s", want, o.Text("revision_number")))
	}
	return o
}

func (f *fake) neutronList(c call, plural string, kind neutronKind) reply {
	if key := unknownFilter(c.query, kind.filters+" revision_number"); key != "" {
		c.fail(http.StatusBadRequest, "['%s'] is invalid attribute for filtering", key)
	}
	marker := c.query.Get("marker")
	if marker != "" {
		f.find(c, plural, marker)
	}
	rows := slices.DeleteFunc(f.neutronRows(plural), func(o Object) bool {
		return o.id() <= marker || !f.inScope(c, plural, o) || !matches(o, c.query)
	})
	slices.SortFunc(rows, func(a, b Object) int { return strings.Compare(a.id(), b.id()) })
	limit := f.limit(c.query, 0)
	page := slices.DeleteFunc(first(rows, limit), func(o Object) bool { return f.hidden(c, plural, o) })
	if plural == rulesKey {
		for i, rule := range page {
			page[i] = outsideItsGroup(rule)
		}
	}
	result := ok(plural, selectFields(page, c.query))
	if len(page) > 0 {
		links := []Object{c.link("previous", c.query, page[0].id())}
		if len(page) == limit {
			links = slices.Insert(links, 0, c.link("next", c.query, page[limit-1].id()))
		}
		result.body[plural+"_links"] = links
	}
	return result
}

// stamp gives a new object the attributes that all of Neutron's have.
func (f *fake) stamp(project string, o Object) Object {
	o.withDefaults(Object{"project_id": project, "description": ""})
	maps.Copy(o, Object{
		"id": f.newID(), "tenant_id": o["project_id"], "tags": []any{},
		"created_at": now(zonedTime), "updated_at": now(zonedTime), "revision_number": 1,
	})
	return o
}

func (f *fake) create(c call, plural string, fields Object) Object {
	o := f.stamp(c.project, fields).withDefaults(Object{"name": ""})
	if !c.owns(o) {
		refuse(forbidden(Network, c.Request))
	}
	f.checkQuota(projectOf(o), plural, 1)
	neutronKinds()[plural].create(f, c, o)
	return f.store.of(plural).put(o.id(), o)
}

func bump(o Object) {
	o["revision_number"], o["updated_at"] = o.number("revision_number")+1, now(zonedTime)
}

func (f *fake) neutronUpdate(c call, plural string, kind neutronKind) reply {
	o, fields := f.findForWrite(c, plural), c.fields(singular(plural))
	for key := range fields {
		switch {
		case slices.Contains(strings.Fields("name description "+kind.writable), key):
		case o.has(key):
			c.fail(http.StatusBadRequest, "Cannot update read-only attribute %s", key)
		default:
			c.fail(http.StatusBadRequest, "Unrecognized attribute(s) '%s'", key)
		}
	}
	if kind.update != nil {
		kind.update(f, c, o, fields)
	}
	maps.Copy(o, fields)
	bump(o)
	return ok(singular(plural), o)
}

func (f *fake) neutronTags(c call, o Object) reply {
	others := slices.DeleteFunc(o.Texts("tags"), func(tag string) bool { return tag == c.path[len(c.path)-1] })
	var result reply
	switch {
	case c.is("PUT */*/tags"):
		o["tags"] = c.body.Texts("tags")
		result = ok("tags", o["tags"])
	case c.is("PUT */*/tags/*"):
		o["tags"], result.status = append(others, c.path[3]), http.StatusCreated
	case c.is("DELETE */*/tags/*"):
		o["tags"], result.status = others, http.StatusNoContent
	default:
		return c.unknownPath()
	}
	bump(o)
	return result
}

func (f *fake) used(project, plural string) int {
	return len(slices.DeleteFunc(f.neutronRows(plural), func(o Object) bool { return projectOf(o) != project }))
}

func (f *fake) checkQuota(project, plural string, more int) {
	if limit := f.quota(singular(plural)); limit >= 0 && f.used(project, plural)+more > limit {
		refuse(neutronError(http.StatusConflict, "OverQuota", "Quota exceeded for resources: ['%s'].", singular(plural)))
	}
}

func (f *fake) neutronQuotas(c call) reply {
	if c.path[1] != c.project && !c.admin() {
		return forbidden(Network, c.Request)
	}
	quotas := Object{}
	for plural := range neutronKinds() {
		if plural != "address_groups" && plural != "rbac_policies" {
			quotas[singular(plural)] = Object{"limit": f.quota(singular(plural)), "used": f.used(c.path[1], plural), "reserved": 0}
		}
	}
	return ok("quota", quotas)
}

func invalidInput(format string, args ...any) {
	refuse(neutronError(http.StatusBadRequest, "HTTPBadRequest", "Invalid input for "+format, args...))
}

func conflict(kind, format string, args ...any) {
	refuse(neutronError(http.StatusConflict, kind, format, args...))
}

func badRequest(kind, format string, args ...any) {
	refuse(neutronError(http.StatusBadRequest, kind, format, args...))
}

func isNumber(value string) bool {
	_, err := strconv.Atoi(value)
	return err == nil
}
