package testcloud

import (
	"net/http"
	"slices"
	"strings"
)

// Common changes, by name and through the APIs, so that they work on the lab too.

func (c *Cloud) editList(kind, name, key string, change func([]any) []any) {
	c.t.Helper()
	o := c.Find(kind, name)
	c.Do(http.MethodPut, collections[kind]+"/"+o.id(), Object{kind: Object{key: change(asList(o[key]))}})
}

// without removes what matches, which must be there.
func (c *Cloud) without(list []any, what string, matches func(any) bool) []any {
	c.t.Helper()
	if !slices.ContainsFunc(list, matches) {
		c.t.Fatalf("there is no %s to remove in %s", what, text(list))
	}
	return slices.DeleteFunc(list, matches)
}

// AddRoute adds a route to a router.
func (c *Cloud) AddRoute(router, destination, nexthop string) {
	c.t.Helper()
	c.editList("router", router, "routes", func(routes []any) []any {
		return append(routes, Object{"destination": destination, "nexthop": nexthop})
	})
}

// RemoveRoute removes every route to a destination.
func (c *Cloud) RemoveRoute(router, destination string) {
	c.t.Helper()
	c.editList("router", router, "routes", func(routes []any) []any {
		return c.without(routes, destination, func(route any) bool { return asObject(route)["destination"] == destination })
	})
}

// AddPair adds an allowed address pair to a port.
func (c *Cloud) AddPair(port, address string) {
	c.t.Helper()
	c.editList("port", port, "allowed_address_pairs", func(pairs []any) []any { return append(pairs, Object{"ip_address": address}) })
}

// RemovePair removes an allowed address pair from a port.
func (c *Cloud) RemovePair(port, address string) {
	c.t.Helper()
	c.editList("port", port, "allowed_address_pairs", func(pairs []any) []any {
		return c.without(pairs, address, func(pair any) bool { return asObject(pair)["ip_address"] == address })
	})
}

// AttachGroup adds a security group to a port.
func (c *Cloud) AttachGroup(port, group string) {
	c.t.Helper()
	c.editList("port", port, "security_groups", func(ids []any) []any { return append(ids, c.Find("group", group).id()) })
}

// DetachGroup removes a security group from a port.
func (c *Cloud) DetachGroup(port, group string) {
	c.t.Helper()
	id := c.Find("group", group).id()
	c.editList("port", port, "security_groups", func(ids []any) []any {
		return c.without(ids, group, func(other any) bool { return other == id })
	})
}

// AddRule adds a rule to a security group. It is for ingress, and of its prefix's family, unless the fields say otherwise.
func (c *Cloud) AddRule(group string, fields Object) Object {
	c.t.Helper()
	rule := fields.Clone().withDefaults(Object{"security_group_id": c.Find("group", group).id(), "direction": "ingress"})
	if strings.Contains(rule.Text("remote_ip_prefix"), ":") {
		rule.withDefaults(Object{"ethertype": "IPv6"})
	}
	return c.Do(http.MethodPost, "network/security-group-rules", Object{"security_group_rule": rule}).Object("security_group_rule")
}

// RemoveRules removes the rules of a security group that have all these fields. There must be one.
func (c *Cloud) RemoveRules(group string, fields Object) {
	c.t.Helper()
	rules := slices.DeleteFunc(c.Find("group", group).Objects(rulesKey), func(rule Object) bool {
		for key := range fields {
			if rule.Text(key) != fields.Text(key) {
				return true
			}
		}
		return false
	})
	if len(rules) == 0 {
		c.t.Fatalf("group %s has no rule with %s", group, text(fields))
	}
	for _, rule := range rules {
		c.Do(http.MethodDelete, "network/security-group-rules/"+rule.id(), nil)
	}
}

// Create makes an object of a kind that Find knows, waits until it is usable, and returns it.
// A server gets the lab's image and flavor unless the fields name others.
func (c *Cloud) Create(kind string, fields Object) Object {
	c.t.Helper()
	path, key := pathAndKey(kind)
	if kind == "server" && !fields.has("imageRef") {
		image := c.List("compute/servers/detail?name=beta-1")
		fields = fields.Clone().withDefaults(Object{"flavorRef": "small", "imageRef": ""})
		if len(image) > 0 {
			fields["imageRef"] = image[0].At("image.id")
		}
	}
	return c.ready(kind, c.Do(http.MethodPost, path, Object{key: fields}).Object(key))
}

// Update sets fields of what Find returns, waits until it is usable again, and returns it.
func (c *Cloud) Update(kind, nameOrID string, fields Object) Object {
	c.t.Helper()
	path, key := pathAndKey(kind)
	return c.ready(kind, c.Do(http.MethodPut, path+"/"+c.Find(kind, nameOrID).id(), Object{key: fields}).Object(key))
}

// pathAndKey gives a kind's collection, and the key that wraps one of its objects.
func pathAndKey(kind string) (path, key string) {
	path = strings.TrimSuffix(collections[kind], "/detail")
	return path, singular(strings.ReplaceAll(lastSegment(path), "-", "_"))
}

func (c *Cloud) ready(kind string, o Object) Object {
	c.t.Helper()
	if !strings.HasPrefix(collections[kind], Network) {
		c.Await(kind+" "+o.id()+" to be ready", func() bool {
			o = c.Find(kind, o.id())
			return slices.Contains([]string{"ACTIVE", "available"}, o.Text("status")+o.Text(provisioning))
		})
	}
	if kind == "loadbalancer" {
		// The ovn provider makes a load balancer ACTIVE before the parts that were created with it.
		c.Await("the parts of "+o.id(), func() bool {
			return !strings.Contains(c.Get(collections[kind]+"/"+o.id()+"/status").Text("statuses"), "PENDING")
		})
	}
	return o
}

// Apply creates a Kubernetes object, or merges it into the one that exists, and then writes its status if it has one.
func (c *Cloud) Apply(context string, o Object) Object {
	c.t.Helper()
	path := context + "/apis/" + o.Text("apiVersion")
	if o["apiVersion"] == "v1" {
		path = context + "/api/v1"
	}
	var served []Object
	c.Await(context+" to serve "+o.Text("kind"), func() bool {
		served = slices.DeleteFunc(c.Call(Spec{Method: http.MethodGet, Path: path}).Body.Objects("resources"), func(r Object) bool { return r["kind"] != o["kind"] })
		return len(served) > 0
	})
	plural, _, _ := strings.Cut(served[0].Text("name"), "/")
	if served[0]["namespaced"] == true {
		path += "/namespaces/" + o.Object("metadata").Clone().withDefaults(Object{"namespace": "default"}).Text("namespace")
	}
	path += "/" + plural
	item := path + "/" + o.Text("metadata.name")
	var result Object
	if c.Call(Spec{Method: http.MethodGet, Path: item}).Status == http.StatusNotFound {
		result = c.Do(http.MethodPost, path, o)
	} else {
		result = c.Do(http.MethodPatch, item, o)
	}
	if o.has("status") && slices.Contains(pluck(served, "name"), plural+"/status") {
		result = c.Do(http.MethodPatch, item+"/status", o.Only("status"))
	}
	return result
}

// DefineKind makes a cluster serve a custom kind with any fields and a status subresource.
func (c *Cloud) DefineKind(context, apiVersion, kind, plural string, namespaced bool) {
	c.t.Helper()
	group, version, _ := strings.Cut(apiVersion, "/")
	c.Apply(context, Object{
		"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
		"metadata": Object{"name": plural + "." + group, "annotations": Object{"api-approved.kubernetes.io": "unapproved, for tests"}},
		"spec": Object{
			"group": group, "names": Object{"kind": kind, "plural": plural}, "scope": map[bool]string{true: "Namespaced", false: "Cluster"}[namespaced],
			"versions": []Object{{
				"name": version, "served": true, "storage": true, "subresources": Object{"status": Object{}},
				"schema": Object{"openAPIV3Schema": Object{"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
			}},
		},
	})
	c.Await(context+" to serve "+plural, func() bool {
		return slices.Contains(pluck(c.Call(Spec{Method: http.MethodGet, Path: context + "/apis/" + apiVersion}).Body.Objects("resources"), "name"), plural)
	})
}
