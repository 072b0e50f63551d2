package scenario

import (
	"net/http"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// specimens holds API objects under "LIST: what sets it apart".
type specimens map[string]object

// microversion is the one that the plugin asks Nova for.
var microversion = http.Header{"X-OpenStack-Nova-API-Version": {"2.69"}}

// collector makes objects and reads each from its list, as the plugin does.
type collector struct {
	*World
	found specimens
}

// collectSpecimens makes each kind of object, both bare and with its optional parts.
func collectSpecimens(w *World) specimens {
	c := collector{w, specimens{}}
	c.network()
	c.balancers()
	c.serverAndVolume()
	c.kubernetes()
	return c.found
}

func (c collector) read(path string) object {
	c.t.Helper()
	reply := c.Call(testcloud.Spec{Method: http.MethodGet, Path: path, Header: microversion})
	if reply.Status != http.StatusOK {
		c.t.Fatalf("GET %s: %d %s", path, reply.Status, reply.Raw)
	}
	return reply.Body
}

func (c collector) keep(label, list string, made object) object {
	c.t.Helper()
	identity := func(o object) string { return o.Text("id") + o.Text("metadata.name") }
	reply := c.read(list)
	for key := range reply {
		for _, item := range reply.Objects(key) {
			if identity(item) == identity(made) {
				c.found[label] = item
				return item
			}
		}
	}
	c.t.Fatalf("%s is not in %s", label, list)
	return nil
}

func (c collector) network() {
	keep := func(label string, made object) object {
		plural, _, _ := strings.Cut(label, ":")
		return c.keep(label, "network/"+strings.ReplaceAll(plural, "_", "-"), made)
	}
	post := func(path, key string, fields object) object {
		return c.Do(http.MethodPost, path, object{key: fields}).Object(key)
	}
	network := keep("networks: bare", c.Create("network", object{"name": "specimen"}))
	subnet := keep("subnets: IPv4", c.Create("subnet", object{"name": "specimen", "network_id": network["id"], "ip_version": 4, "cidr": "10.9.0.0/24"}))
	keep("subnets: IPv6 without a gateway", c.Create("subnet", object{
		"network_id": network["id"], "ip_version": 6, "cidr": "fd00:9::/64", "gateway_ip": nil, "enable_dhcp": false,
		"host_routes": []object{{"destination": "fd00:8::/64", "nexthop": "fd00:9::9"}}, "dns_nameservers": []string{"fd00:9::53"},
	}))
	keep("networks: with subnets", network)

	keep("routers: bare", c.Create("router", object{}))
	router := c.Create("router", object{"name": "specimen", "external_gateway_info": object{"network_id": "{network:public}"}})
	attached := c.Do(http.MethodPut, "network/routers/"+router.Text("id")+"/add_router_interface", object{"subnet_id": subnet["id"]})
	c.AddRoute("specimen", "10.8.0.0/24", "10.9.0.9")
	keep("routers: with a gateway and a route", router)
	keep("ports: a router's", object{"id": attached["port_id"]})

	addresses := keep("address_groups: bare", post("network/address-groups", "address_group", object{"name": "specimen", "addresses": []string{"10.7.0.0/24"}}))
	group := keep("security_groups: bare", c.Create("group", object{"name": "specimen"}))
	keep("security_group_rules: from a range", c.AddRule("specimen", object{"protocol": "tcp", "port_range_min": 1, "port_range_max": 2, "remote_ip_prefix": "10.9.0.0/24"}))
	keep("security_group_rules: from a group", c.AddRule("specimen", object{"remote_group_id": group["id"]}))
	keep("security_group_rules: from an address group", c.AddRule("specimen", object{"remote_address_group_id": addresses["id"]}))
	keep("security_groups: with rules", group)

	sub := keep("ports: bare", c.Create("port", object{"network_id": network["id"]}))
	port := c.Create("port", object{"name": "specimen", "network_id": network["id"], "allowed_address_pairs": []object{{"ip_address": "10.8.0.0/24"}}})
	keep("trunks: with a subport", c.Create("trunk", object{"port_id": port["id"], "sub_ports": []object{{"port_id": sub["id"], "segmentation_type": "vlan", "segmentation_id": 7}}}))
	c.Do(http.MethodPut, "network/ports/"+port.Text("id")+"/tags/specimen", nil)
	keep("ports: with a pair, a trunk and a tag", port)

	keep("floatingips: bare", c.Create("floatingip", object{"floating_network_id": "{network:public}"}))
	keep("floatingips: attached", c.Create("floatingip", object{"floating_network_id": "{network:public}", "port_id": port["id"]}))
	keep("rbac_policies: bare", post("network/rbac-policies", "rbac_policy", object{
		"object_type": "network", "object_id": network["id"], "action": "access_as_shared", "target_tenant": strings.Repeat("0", 32),
	}))
}

func (c collector) balancers() {
	keep := func(label string, made object) object {
		plural, _, _ := strings.Cut(label, ":")
		return c.keep(label, "load-balancer/"+plural, made)
	}
	balancer := keep("loadbalancers: bare", c.Create("loadbalancer", object{
		"name": "specimen", "tags": []string{"a"}, "provider": "ovn", "vip_subnet_id": "{subnet:specimen}",
	}))
	settle := func() {
		c.Await("the load balancer to settle", func() bool { return c.Find("loadbalancer", "specimen")["provisioning_status"] == "ACTIVE" })
	}
	add := func(kind string, fields object) object {
		defer settle()
		return c.Create(kind, fields)
	}
	remove := func(path string) {
		c.Do(http.MethodDelete, path, nil)
		c.Await(path+" to go", func() bool {
			return c.Call(testcloud.Spec{Method: http.MethodGet, Path: path}).Status == http.StatusNotFound
		})
		settle()
	}
	c.keep("ports: a VIP's", "network/ports", object{"id": balancer["vip_port_id"]})
	listener := keep("listeners: bare", add("listener", object{"loadbalancer_id": balancer["id"], "protocol": "TCP", "protocol_port": 80}))
	pool := keep("pools: bare", add("pool", object{"listener_id": listener["id"], "protocol": "TCP", "lb_algorithm": "SOURCE_IP_PORT"}))
	members := "load-balancer/pools/" + pool.Text("id") + "/members"
	member := c.Do(http.MethodPost, members, object{"member": object{"address": "10.9.0.9", "protocol_port": 30080, "subnet_id": "{subnet:specimen}"}})
	settle()
	c.keep("members: bare", members, member.Object("member"))
	monitor := keep("healthmonitors: TCP", add("healthmonitor", object{"pool_id": pool["id"], "type": "TCP", "delay": 5, "timeout": 3, "max_retries": 1}))
	keep("pools: with a member and a monitor", pool)
	keep("listeners: with a pool", listener)
	keep("loadbalancers: with a listener and a pool", balancer)
	remove("load-balancer/healthmonitors/" + monitor.Text("id"))
	keep("pools: after its monitor has gone", pool)
	remove("load-balancer/pools/" + pool.Text("id"))
	keep("listeners: after its pool has gone", listener)
}

func (c collector) serverAndVolume() {
	group := c.Call(testcloud.Spec{
		Method: http.MethodPost, Path: "compute/os-server-groups", Header: microversion,
		Body: object{"server_group": object{"name": "specimen", "policy": "anti-affinity"}},
	}).Body.Object("server_group")
	c.keep("server_groups: bare", "compute/os-server-groups", group)
	c.Do(http.MethodDelete, "compute/os-server-groups/"+group.Text("id"), nil)
	c.keep("flavors: seeded", "compute/flavors/detail", object{"id": "small"})

	server := c.Create("server", object{"name": "specimen", "networks": []object{{"uuid": "{network:beta}"}}})
	c.keep("servers: bare", "compute/servers/detail", server)
	c.keep("ports: a server's", "network/ports", c.List("network/ports?device_id=" + server.Text("id"))[0])
	volume := c.keep("volumes: bare", "volume/volumes/detail", c.Create("volume", object{"size": 1}))
	c.keep("volumes: named", "volume/volumes/detail", c.Create("volume", object{"size": 1, "name": "a", "description": "a", "metadata": object{"a": "b"}}))
	c.keep("volume_snapshots: bare", "volume/snapshots/detail", c.Create("snapshot", object{"volume_id": volume["id"]}))
	c.Do(http.MethodPost, "compute/servers/"+server.Text("id")+"/os-volume_attachments", object{"volumeAttachment": object{"volumeId": volume["id"]}})
	c.Await("the attachment", func() bool { return c.Find("volume", volume.Text("id"))["status"] == "in-use" })
	c.keep("volumes: attached", "volume/volumes/detail", volume)
	c.keep("servers: with a volume", "compute/servers/detail", server)
	c.Do(http.MethodPost, "compute/servers/"+server.Text("id")+"/action", object{"os-stop": nil})
	c.Await("the server to stop", func() bool { return c.Find("server", server.Text("id"))["status"] == "SHUTOFF" })
	c.keep("servers: stopped", "compute/servers/detail", server)
}

const podTemplate = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {nodeSelector: {a: b}, containers: [{name: a, image: a}]}}`

var kubernetesSpecimens = []struct{ label, apiVersion, kind, fields string }{
	{"nodes: bare", "v1", "Node", `{}`},
	{"services: of the cluster", "v1", "Service", `{spec: {ports: [{port: 80}]}}`},
	{"services: with a load balancer", "v1", "Service", `{spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}}`},
	{"configmaps: bare", "v1", "ConfigMap", `{data: {a: b}}`},
	{"events: bare", "v1", "Event", `{involvedObject: {kind: Service, namespace: default, name: a}, type: Warning, reason: A, message: a}`},
	{"persistentvolumes: bare", "v1", "PersistentVolume", `{spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a, volumeHandle: a}}}`},
	{"persistentvolumeclaims: bare", "v1", "PersistentVolumeClaim", `{spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}`},
	{"storageclasses: bare", "storage.k8s.io/v1", "StorageClass", `{provisioner: a}`},
	{"csinodes: bare", "storage.k8s.io/v1", "CSINode", `{spec: {drivers: [{name: a, nodeID: a}]}}`},
	{"volumeattachments: bare", "storage.k8s.io/v1", "VolumeAttachment", `{spec: {attacher: a, nodeName: a, source: {persistentVolumeName: a}}}`},
	{"ingresses: bare", "networking.k8s.io/v1", "Ingress", `{spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}}`},
	{"daemonsets: bare", "apps/v1", "DaemonSet", `{spec: {` + podTemplate + `}}`},
	{"deployments: bare", "apps/v1", "Deployment", `{spec: {` + podTemplate + `}}`},
}

// kubernetes uses beta, where no controller adds to an object in any mode of the lab.
func (c collector) kubernetes() {
	for i, specimen := range kubernetesSpecimens {
		var o object
		if err := yaml.Unmarshal([]byte(specimen.fields), &o); err != nil {
			c.t.Fatal(err)
		}
		o["apiVersion"], o["kind"], o["metadata"] = specimen.apiVersion, specimen.kind, object{"name": "specimen-" + string(rune('a'+i))}
		plural, _, _ := strings.Cut(specimen.label, ":")
		list := strings.Replace("beta/apis/"+specimen.apiVersion+"/"+plural, "/apis/v1/", "/api/v1/", 1)
		c.keep(specimen.label, list, c.Apply("beta", o))
	}
}

// shapeOf lists every path in a value with the JSON type there, such as "fixed_ips[].subnet_id is a string".
func shapeOf(path string, value any, shape map[string]bool) map[string]bool {
	kind := "null"
	switch value := value.(type) {
	case object:
		return shapeOf(path, map[string]any(value), shape)
	case map[string]any:
		kind = "an object"
		for key, member := range value {
			shapeOf(path+"."+key, member, shape)
		}
	case []any:
		kind = "a list"
		for _, item := range value {
			shapeOf(path+"[]", item, shape)
		}
	case string:
		kind = "a string"
	case float64:
		kind = "a number"
	case bool:
		kind = "a boolean"
	}
	shape[path+" is "+kind] = true
	return shape
}
