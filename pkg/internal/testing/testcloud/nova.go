package testcloud

import (
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const newestMicroversion = 93

func (f *fake) nova(c call) reply {
	c.strip("v2.1/"+c.project, "v2.1")
	version := c.microversion()
	switch {
	case c.is("GET servers"), c.is("GET servers/detail"):
		return f.listServers(c, version)
	case c.is("GET servers/*"):
		return ok("server", atMicroversion(f.server(c), version))
	case c.is("GET servers/*/os-instance-actions"):
		actions := f.store.of("server_actions").having("instance_uuid", f.server(c).id())
		slices.Reverse(actions)
		return ok("instanceActions", actions)
	case c.is("POST servers"):
		return f.createServer(c)
	case c.is("DELETE servers/*"):
		return f.removeServer(f.server(c))
	case c.is("POST servers/*/action"):
		return f.serverAction(c, f.server(c))
	case c.is("POST servers/*/os-volume_attachments"):
		return f.attachVolume(c, f.server(c))
	case c.is("DELETE servers/*/os-volume_attachments/*"):
		f.detachVolume(f.server(c), c.path[3])
		return reply{status: http.StatusAccepted}
	case c.is("GET limits"):
		return ok("limits", Object{"rate": []any{}, "absolute": Object{
			"maxTotalInstances": f.quota("instances"), "totalInstancesUsed": f.used(c.project, "servers"),
			"maxTotalCores": -1, "totalCoresUsed": f.used(c.project, "servers"), "maxTotalRAMSize": -1, "totalRAMUsed": 512 * f.used(c.project, "servers"),
		}})
	case c.is("GET os-quota-sets/*/detail"):
		return f.quotaSet(c, map[string]int{
			"instances": f.used(c.project, "servers"), "cores": f.sum(c.project, "servers", "flavor.vcpus"), "ram": f.sum(c.project, "servers", "flavor.ram"),
			"server_groups": f.used(c.project, "server_groups"), "server_group_members": 0,
		})
	case c.is("GET flavors/detail"):
		return f.pageByMarker(c, "flavors", f.store.of("flavors").all(), http.StatusBadRequest)
	case c.is("GET os-availability-zone"):
		return f.zones("nova_zones")
	case c.is("GET os-keypairs"):
		pairs := []Object{}
		for _, pair := range f.store.of("keypairs").having("user_id", userID(c.user)) {
			pairs = append(pairs, Object{"keypair": pair.Only("name")})
		}
		return ok("keypairs", pairs)
	case c.is("GET os-server-groups"):
		return ok("server_groups", f.store.of("server_groups").having("project_id", c.project))
	case c.is("POST os-server-groups"):
		group := c.fields("server_group").withDefaults(Object{"id": f.newID(), "project_id": c.project, "user_id": userID(c.user), "members": []any{}, "rules": Object{}})
		return ok("server_group", f.store.of("server_groups").put(group.id(), group))
	case c.is("DELETE os-server-groups/*"):
		f.store.of("server_groups").remove(c.path[1])
		return reply{status: http.StatusNoContent}
	}
	return c.unknownPath()
}

func (f *fake) zones(plural string) reply {
	zones := []Object{}
	for _, zone := range f.store.of(plural).all() {
		zones = append(zones, Object{"zoneName": zone["name"], "zoneState": zone.Only("available")})
	}
	return ok("availabilityZoneInfo", zones)
}

func (c call) microversion() int {
	asked := strings.TrimPrefix(c.Header.Get("OpenStack-API-Version"), "compute ")
	if asked == "" {
		asked = c.Header.Get("X-OpenStack-Nova-API-Version")
	}
	if asked == "latest" {
		return newestMicroversion
	}
	minor, _ := strconv.Atoi(strings.TrimPrefix(asked, "2."))
	if minor > newestMicroversion {
		c.fail(http.StatusNotAcceptable, "Version %s is not supported by the API. Minimum is 2.1 and maximum is 2.%d.", asked, newestMicroversion)
	}
	return minor
}

func atMicroversion(server Object, version int) Object {
	server = maps.Clone(server)
	for key, since := range map[string]int{"locked": 9, "description": 19, "tags": 26} {
		if version < since {
			delete(server, key)
		}
	}
	if status := server.Text("status"); !slices.Contains([]string{"ACTIVE", "BUILD", "REBUILD", "RESIZE", "VERIFY_RESIZE", "MIGRATING"}, status) {
		delete(server, "progress")
	}
	if version < 47 && server.Text("flavor.original_name") != "" {
		server["flavor"] = Object{"id": server.At("flavor.original_name")}
	}
	return server
}

func (f *fake) server(c call) Object {
	server := f.store.of("servers").get(c.path[1])
	if server == nil || !c.owns(server) {
		c.fail(http.StatusNotFound, "Instance %s could not be found.", c.path[1])
	}
	return server
}

// listedProject is the project whose servers or volumes a list shows; "" is all of them.
func (c call) listedProject() string {
	if !c.query.Has("all_tenants") {
		return c.project
	}
	if !c.admin() {
		refuse(forbidden(c.service, c.Request))
	}
	return c.query.Get("project_id")
}

func (f *fake) listServers(c call, version int) reply {
	name, err := regexp.Compile(c.query.Get("name"))
	if err != nil {
		c.fail(http.StatusBadRequest, "Invalid input for query parameters name.")
	}
	project := c.listedProject()
	servers := f.store.of("servers").where(func(server Object) bool {
		return (project == "" || projectOf(server) == project) && name.MatchString(server.Text("name")) && server.Text("status") != "SOFT_DELETED"
	})
	for i, server := range servers {
		servers[i] = atMicroversion(server, version)
		// Nova's list has no fault for a server that never got a host.
		if server.Text("hostId") == "" {
			delete(servers[i], "fault")
		}
		if len(c.path) == 1 {
			servers[i] = server.Only("id", "name", "links")
		}
	}
	return f.pageByMarker(c, "servers", servers, http.StatusBadRequest)
}

func (f *fake) createServer(c call) reply {
	given := c.fields("server")
	id, flavor := f.newID(), f.store.of("flavors").get(given.Text("flavorRef")).Only("vcpus", "ram", "disk", "extra_specs")
	server := given.Only("name", "metadata", "tags", "description", "key_name").withDefaults(Object{
		"id": id, "status": "ACTIVE", "tenant_id": c.project, "user_id": userID(c.user), "metadata": Object{}, "tags": []any{},
		"description": given["name"], "locked": false, "created": now(zonedTime), "updated": now(zonedTime), "links": ownLinks("servers/" + id),
		"flavor": flavor.withDefaults(Object{"original_name": given["flavorRef"], "ephemeral": 0, "swap": 0}),
		"image":  Object{"id": given["imageRef"], "links": ownLinks("images/" + given.Text("imageRef"))},
		"hostId": "host", "accessIPv4": "", "accessIPv6": "", "config_drive": "", "progress": 0, attachedVolumes: []any{},
		"OS-EXT-AZ:availability_zone": "nova", "OS-EXT-STS:vm_state": "active", "OS-EXT-STS:power_state": 1,
		"OS-DCF:diskConfig": "MANUAL", "OS-SRV-USG:launched_at": now(cinderTime),
	}).withNulls("key_name trusted_image_certificates OS-EXT-STS:task_state OS-SRV-USG:terminated_at")
	addresses := Object{}
	for _, wanted := range given.Objects("networks") {
		port := f.store.of("ports").get(wanted.Text("port"))
		if port == nil {
			port = f.create(c, "ports", Object{"network_id": wanted["uuid"]})
			f.store.of("nova_ports").put(port.id(), port)
		}
		maps.Copy(port, Object{"device_id": server.id(), "device_owner": "compute:nova", "status": "ACTIVE"})
		bump(port)
		for _, group := range port.Texts("security_groups") {
			server["security_groups"] = append(server.Objects("security_groups"), f.store.of("security_groups").get(group).Only("name"))
		}
		network := f.store.of("networks").get(port.Text("network_id")).Text("name")
		for _, ip := range port.Objects("fixed_ips") {
			addresses[network] = append(asList(addresses[network]), Object{
				"addr": ip["ip_address"], "version": f.store.of("subnets").get(ip.Text("subnet_id"))["ip_version"],
				"OS-EXT-IPS:type": "fixed", "OS-EXT-IPS-MAC:mac_addr": port["mac_address"],
			})
		}
	}
	server["addresses"] = addresses
	f.store.of("servers").put(server.id(), server)
	return reply{http.StatusAccepted, Object{"server": server.Only("id")}}
}

// removeServer deletes the ports that Nova made, and unbinds those that it was given.
func (f *fake) removeServer(server Object) reply {
	for _, port := range f.store.of("ports").having("device_id", server.id()) {
		maps.Copy(port, Object{"device_id": "", "device_owner": "", "status": "DOWN"})
		bump(port)
		if f.store.of("nova_ports").get(port.id()) != nil {
			f.dropPort(port.id())
		}
	}
	for _, volume := range server.Objects(attachedVolumes) {
		f.detachVolume(server, volume.id())
	}
	f.store.of("servers").remove(server.id())
	return reply{status: http.StatusNoContent}
}

func (f *fake) serverAction(c call, server Object) reply {
	for action, states := range map[string][2]string{
		"os-stop": {"SHUTOFF", "stopped"}, "os-start": {"ACTIVE", "active"},
		"shelve": {"SHELVED_OFFLOADED", "shelved_offloaded"}, "unshelve": {"ACTIVE", "active"},
	} {
		if c.body.has(action) {
			server["status"], server["OS-EXT-STS:vm_state"], server["updated"] = states[0], states[1], now(zonedTime)
			request := "req-" + f.newID()
			f.store.of("server_actions").put(request, Object{
				"action": strings.TrimPrefix(action, "os-"), "instance_uuid": server.id(), "request_id": request, "message": nil,
				"user_id": userID(c.user), "project_id": c.project, "start_time": now(cinderTime), "updated_at": now(cinderTime),
			})
			return reply{status: http.StatusAccepted}
		}
	}
	return serviceError(Compute, http.StatusBadRequest, "There is no such action: %s", slices.Sorted(maps.Keys(c.body)))
}
