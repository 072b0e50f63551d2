package testcloud

import (
	"maps"
	"net/http"
)

func (f *fake) addPart(plural, project string, o, defaults Object) Object {
	o.withDefaults(defaults).withDefaults(Object{
		"id": f.newID(), "name": "", "project_id": project, "tenant_id": project, "admin_state_up": true, "tags": []any{},
		provisioning: "PENDING_CREATE", "operating_status": "OFFLINE", "created_at": now(octaviaTime), "updated_at": nil,
	})
	return f.store.of(plural).put(o.id(), o)
}

func link(from Object, plural string, to Object) {
	from[plural] = append(from.Objects(plural), to.Only("id"))
}

// take removes the nested objects that a request may carry.
func take(o Object, key string) []Object {
	nested := o.Objects(key)
	if single := o.Object(key); single != nil {
		nested = []Object{single}
	}
	delete(o, key)
	return nested
}

func (f *fake) createBalancer(c call, lb Object) Object {
	lb.withDefaults(Object{"id": f.newID(), "provider": "amphora", "project_id": c.project})
	for _, listener := range lb.Objects("listeners") {
		if listener.has("default_pool") && listener.Text("default_pool.name") == "" {
			c.fail(http.StatusBadRequest, "Validation failure: Pools must be named when creating a fully populated loadbalancer.")
		}
	}
	vip := f.store.of("ports").get(lb.Text("vip_port_id"))
	if vip == nil {
		vip = f.addVIPPort(c, lb)
	}
	maps.Copy(lb, Object{
		"vip_port_id": vip.id(), "vip_network_id": vip["network_id"],
		"vip_subnet_id": vip.At("fixed_ips.0.subnet_id"), "vip_address": vip.At("fixed_ips.0.ip_address"),
	})
	if lb["provider"] != "ovn" {
		f.addAmphora(lb, vip)
	}
	listeners, pools := take(lb, "listeners"), take(lb, "pools")
	f.addPart("loadbalancers", projectOf(lb), lb, Object{
		"description": "", "listeners": []any{}, "pools": []any{}, "additional_vips": []any{},
		"flavor_id": nil, "vip_qos_policy_id": nil, "availability_zone": nil, "vip_sg_ids": []any{}, "vip_vnic_type": "normal",
	})
	for _, pool := range pools {
		f.addPool(lb, nil, pool)
	}
	for _, listener := range listeners {
		f.addListener(lb, listener)
	}
	f.pend(lb, "PENDING_CREATE", nil)
	return lb
}

func (f *fake) addVIPPort(c call, lb Object) Object {
	subnet := f.store.of("subnets").get(lb.Text("vip_subnet_id"))
	if subnet == nil {
		subnet = f.store.of("subnets").get(f.store.of("networks").get(lb.Text("vip_network_id")).Text("subnets.0"))
	}
	if subnet == nil {
		c.fail(http.StatusBadRequest, "Validation failure: VIP must contain one of: vip_port_id, vip_network_id, vip_subnet_id.")
	}
	port := Object{"id": "new", "network_id": subnet["network_id"], "port_security_enabled": true}
	port["fixed_ips"] = f.allocate(port, []Object{{"subnet_id": subnet.id(), "ip_address": lb["vip_address"]}})
	if lb["provider"] == "ovn" {
		maps.Copy(port, Object{"name": "ovn-lb-vip-" + lb.id(), "security_groups": f.defaultGroups(projectOf(lb))})
	} else {
		maps.Copy(port, Object{"name": "octavia-lb-" + lb.id(), "device_owner": "Octavia", "device_id": "lb-" + lb.id(), "admin_state_up": false})
	}
	return f.addServicePort(projectOf(lb), port)
}

// addAmphora adds the service project's port and group that an amphora brings.
func (f *fake) addAmphora(lb, vip Object) {
	group := f.stamp(f.projects["service"], Object{"name": "lb-" + lb.id()})
	f.createGroup(call{}, group)
	f.store.of("security_groups").put(group.id(), group)
	vip["security_groups"] = []string{group.id()}
	port := f.addServicePort(f.projects["service"], Object{
		"name": "octavia-lb-vrrp-" + f.newID(), "network_id": vip["network_id"], "device_owner": "compute:nova", "device_id": f.newID(),
		"status": "ACTIVE", "port_security_enabled": true, "security_groups": []string{group.id()},
	})
	port["fixed_ips"] = f.allocate(port, []Object{{"subnet_id": lb["vip_subnet_id"]}})
	port["allowed_address_pairs"] = []Object{{"ip_address": lb["vip_address"], "mac_address": port["mac_address"]}}
}

func (f *fake) addListener(lb, listener Object) {
	pools := take(listener, "default_pool")
	f.addPart("listeners", projectOf(lb), listener, Object{
		"description": "", "connection_limit": -1, "l7policies": []any{}, "insert_headers": Object{}, "sni_container_refs": []any{},
		"client_authentication": "NONE", "hsts_include_subdomains": false, "hsts_preload": false,
		"timeout_client_data": 50000, "timeout_member_connect": 5000, "timeout_member_data": 50000, "timeout_tcp_inspect": 0,
	}.withNulls("default_pool_id allowed_cidrs alpn_protocols client_ca_tls_container_ref client_crl_container_ref "+
		"default_tls_container_ref hsts_max_age tls_ciphers tls_versions"))
	link(listener, "loadbalancers", lb)
	link(lb, "listeners", listener)
	if pool := f.store.of("pools").get(listener.Text("default_pool_id")); pool != nil {
		link(pool, "listeners", listener)
	}
	for _, pool := range pools {
		f.addPool(lb, listener, pool)
	}
}

func (f *fake) addPool(lb, listener, pool Object) {
	members, monitors := take(pool, "members"), take(pool, "healthmonitor")
	// A pool without a monitor has no healthmonitor_id, not even null.
	f.addPart("pools", projectOf(lb), pool, Object{"description": "", "listeners": []any{}, "members": []any{}, "tls_enabled": false}.
		withNulls("session_persistence alpn_protocols ca_tls_container_ref crl_container_ref tls_ciphers tls_container_ref tls_versions"))
	link(pool, "loadbalancers", lb)
	link(lb, "pools", pool)
	if listener != nil {
		listener["default_pool_id"] = pool.id()
		link(pool, "listeners", listener)
	}
	for _, member := range members {
		f.addMember(pool, member)
	}
	for _, monitor := range monitors {
		f.addMonitor(pool, monitor)
	}
}

func (f *fake) addMember(pool, member Object) {
	link(pool, "members", f.addPart("members", projectOf(pool), member, Object{
		"weight": 1, "backup": false, "subnet_id": nil, "monitor_address": nil, "monitor_port": nil, "operating_status": "NO_MONITOR", "vnic_type": "normal",
	}))
}

func (f *fake) addMonitor(pool, monitor Object) {
	defaults := Object{"max_retries_down": 3}.withNulls("domain_name expected_codes http_method http_version url_path")
	link(f.addPart("healthmonitors", projectOf(pool), monitor, defaults), "pools", pool)
	pool["healthmonitor_id"] = monitor.id()
}

func (f *fake) createChild(c call, plural string, pool Object) Object {
	o := c.fields(singular(plural))
	parent := func(kind string) Object {
		id := o.Text(singular(kind) + "_id")
		delete(o, singular(kind)+"_id")
		return f.balancerPart(c, kind, id)
	}
	var lb, listener Object
	switch {
	case plural == "members":
		lb = f.balancerOf("pools", pool)
	case plural == "healthmonitors":
		pool = parent("pools")
		lb = f.balancerOf("pools", pool)
	case o.has("listener_id"):
		listener = parent("listeners")
		lb = f.balancerOf("listeners", listener)
	default:
		lb = parent("loadbalancers")
	}
	f.pend(mutable(c, lb), "PENDING_UPDATE", nil)
	switch plural {
	case "listeners":
		f.addListener(lb, o)
	case "pools":
		f.addPool(lb, listener, o)
	case "members":
		f.addMember(pool, o)
	default:
		f.addMonitor(pool, o)
	}
	return o
}
