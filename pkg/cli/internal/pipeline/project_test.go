package pipeline_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type object = map[string]any

var projectTime = time.Date(2026, 1, 20, 12, 0, 0, 0, time.UTC)

const day = 24 * time.Hour

// ago is a time as OpenStack writes it, and kubeAgo as Kubernetes does. Either clock may be wrong.
func (p *project) ago(age time.Duration) string {
	return projectTime.Add(p.cloudSkew - age).Format(time.RFC3339)
}

func (p *project) kubeAgo(age time.Duration) string {
	return projectTime.Add(p.kubeSkew - age).Format(time.RFC3339)
}

// tenant is one cluster of a random project.
type tenant struct {
	name, uid, network string
	csiID, podRange    string
	prefix, router     string
	// alive says that its API server has its objects. A hibernated cluster is alive and has no servers.
	alive, hibernated bool
	groups, tags      bool
	// controller says that the cloud controller can be seen from the cluster.
	controller, searching bool
	// starting says that something with its name is younger than the grace period.
	starting bool

	addresses, nodePorts, servers             []string
	nodes, services, ingress, volumes, copies []object
}

func (t *tenant) running() bool { return t.alive && !t.hibernated }

// truth is what the generator knows of a resource, and no snapshot shows.
type truth struct {
	story string
	// owners is empty for a user's own, and has a second entry once the resource is stolen.
	owners []*tenant
	// garbage says that no live cluster needs it, and plain that nothing about it is in doubt.
	garbage, plain bool
	// anonymous says that nothing tells it from the leftover of another cluster of the same name on the same network.
	anonymous bool
}

// project is several clusters' resources, made as their controllers and users would.
type project struct {
	*rand.Rand
	tenants []*tenant
	cloud   map[string][]object
	encoded map[string][]json.RawMessage
	// users gives the clusters that depend on a router or a port, by its ID.
	users map[string][]*tenant
	// partOf gives the load balancer of a pool, a member or a VIP's port.
	partOf map[string]string
	// truths is keyed by ID, and for a route by its router's ID and its destination.
	truths map[string]*truth
	serial int

	cloudSkew, kubeSkew time.Duration
}

func newProject(seed uint64) *project {
	p := &project{Rand: rand.New(rand.NewPCG(seed, 5)), cloud: map[string][]object{}, truths: map[string]*truth{}, encoded: map[string][]json.RawMessage{}}
	if p.chance(20) {
		p.cloudSkew, p.kubeSkew = time.Duration(p.IntN(81)-40)*time.Minute, time.Duration(p.IntN(81)-40)*time.Minute
	}
	for range 2 + p.IntN(3) {
		p.addTenant()
	}
	for _, t := range p.tenants {
		for _, name := range []string{"web", "api", "db"} {
			if p.chance(70) {
				p.addService(t, name)
			}
		}
		p.addUsersOwn(t)
		p.addVolumes(t)
	}
	return p
}

func (p *project) chance(percent int) bool { return p.IntN(100) < percent }

func (p *project) id() string {
	p.serial++
	return fmt.Sprintf("%08x-0000-4000-8000-%012x", p.Uint32(), p.serial)
}

func (p *project) add(list string, fields object) object {
	made := object{"id": p.id(), "name": "", "description": "", "project_id": "project", "created_at": p.ago(9 * day), "updated_at": nil}
	// So that there is something to enable.
	if slices.Contains([]string{"ports", "routers", "loadbalancers", "listeners", "pools", "members"}, list) && p.serial%3 == 0 {
		made["admin_state_up"] = false
	}
	for key, value := range fields {
		made[key] = value
	}
	p.cloud[list] = append(p.cloud[list], made)
	return made
}

func (p *project) find(list, id string) object {
	return p.cloud[list][slices.IndexFunc(p.cloud[list], func(o object) bool { return o["id"] == id })]
}

func (p *project) use(id any, t *tenant) {
	if p.users == nil {
		p.users, p.partOf = map[string][]*tenant{}, map[string]string{}
	}
	p.users[id.(string)] = append(p.users[id.(string)], t)
}

// isYoung mostly gives young resources to clusters that are alive.
func (p *project) isYoung(t *tenant) bool {
	young := t.alive || p.chance(15)
	t.starting = t.starting || young
	return young
}

func (p *project) addTenant() {
	t := &tenant{
		name: []string{"kubernetes", "kubernetes", "prod", "prod", "prod_eu"}[p.IntN(5)], uid: p.id(),
		alive: p.chance(55), groups: p.chance(50), tags: p.chance(30), controller: p.chance(70),
		podRange: fmt.Sprintf("10.%d.0.0/16", 100+len(p.tenants)),
	}
	t.hibernated, t.csiID = t.alive && p.chance(20), t.name
	if t.name != "kubernetes" && slices.ContainsFunc(p.tenants, func(other *tenant) bool { return other.name == t.name }) {
		t.csiID = fmt.Sprint(t.name, len(p.tenants))
	}
	first := 11
	if n := len(p.tenants); n > 0 && p.chance(40) {
		neighbour := p.tenants[p.IntN(n)]
		t.network, t.prefix, t.router, first = neighbour.network, neighbour.prefix, neighbour.router, 11+10*n
	} else {
		// Separate networks often have the same range, and so the same addresses.
		t.network, t.prefix = p.id(), fmt.Sprintf("10.0.%d.", p.IntN(2))
		p.add("networks", object{"id": t.network, "name": t.network, "subnets": []string{t.subnet()}, "shared": false})
		p.add("subnets", object{"id": t.subnet(), "network_id": t.network, "cidr": t.prefix + "0/24", "ip_version": 4, "gateway_ip": t.prefix + "1"})
		t.router = p.add("routers", object{"routes": []object{}})["id"].(string)
		p.addPort(t, t.prefix+"1", object{"device_id": t.router, "device_owner": "network:router_interface"})
	}
	p.use(t.router, t)
	for i := range 2 {
		p.addNode(t, fmt.Sprint(t.prefix, first+i), strings.Replace(t.podRange, "0.0/16", fmt.Sprint(i, ".0/24"), 1))
	}
	if t.running() {
		p.addRoute(t, strings.Replace(t.podRange, "0.0/16", "9.0/24", 1), fmt.Sprint(t.prefix, first+8), &truth{story: "a stale route", garbage: true})
		p.addRoute(t, fmt.Sprintf("192.168.%d.0/24", first), t.addresses[0], &truth{story: "a VPN's route"})
	}
	p.tenants = append(p.tenants, t)
}

func (p *project) addNode(t *tenant, address, podRange string) {
	t.addresses = append(t.addresses, address)
	p.addRoute(t, podRange, address, &truth{story: "a pod route", garbage: !t.running()})
	if !t.running() {
		return
	}
	server := p.add("servers", object{"name": "host" + p.id(), "status": []string{"ACTIVE", "SHUTOFF", "SHELVED_OFFLOADED"}[p.IntN(3)]})
	t.servers = append(t.servers, server["id"].(string))
	t.nodePorts = append(t.nodePorts, p.addPort(t, address, object{
		"device_id": server["id"], "device_owner": "compute:nova",
		"allowed_address_pairs": []object{{"ip_address": podRange, "mac_address": "fa:16:3e:00:00:01"}},
	}))
	t.nodes = append(t.nodes, object{
		"metadata": object{"name": server["name"], "creationTimestamp": p.kubeAgo(11 * day)},
		"spec":     object{"providerID": fmt.Sprint("openstack:///", server["id"]), "podCIDRs": []string{podRange}},
		"status":   object{"addresses": []object{{"type": "InternalIP", "address": address}}},
	})
}

func (p *project) addRoute(t *tenant, destination, nextHop string, known *truth) {
	router := p.find("routers", t.router)
	router["routes"] = append(router["routes"].([]object), object{"destination": destination, "nexthop": nextHop})
	known.owners, known.anonymous = []*tenant{t}, true
	p.truths[t.router+destination] = known
}

// addVolumes gives a running cluster a volume that is attached, or servers with its name. With neither, nor a load balancer,
// nothing in the project would show that a second cluster has that name.
func (p *project) addVolumes(t *tenant) {
	if t.running() && p.chance(50) {
		p.find("servers", t.servers[0])["os-extended-volumes:volumes_attached"] = []object{{"id": p.addVolume(t, "attached")["id"]}}
	} else if t.running() {
		name := fmt.Sprint(t.name, "-", p.serial)
		p.find("servers", t.servers[0])["name"], t.nodes[0]["metadata"].(object)["name"] = name, name
	}
	for _, story := range []string{"detached", "orphan", "restored from a backup", "with a user's snapshot", "with a snapshot in use", "young"} {
		if p.chance(45) && (story != "young" || p.isYoung(t)) {
			p.addVolume(t, story)
		}
	}
}

func (p *project) addVolume(t *tenant, story string) object {
	metadata := object{"cinder.csi.openstack.org/cluster": t.csiID}
	volume := p.add("volumes", object{"status": "available", "size": 1, "attachments": []object{}, "metadata": metadata})
	known := &truth{story: "a volume: " + story, owners: []*tenant{t}, garbage: story == "orphan" || story == "detached" && !t.alive}
	p.truths[volume["id"].(string)] = known
	switch story {
	case "attached", "detached":
		t.volumes = append(t.volumes, object{
			"metadata": object{"name": p.id()},
			"spec":     object{"csi": object{"driver": "cinder.csi.openstack.org", "volumeHandle": volume["id"]}},
		})
	case "restored from a backup":
		metadata["src_backup_id"] = p.id()
	case "with a user's snapshot":
		p.truths[p.add("volume_snapshots", object{"volume_id": volume["id"], "metadata": object{}})["id"].(string)] = known
	case "with a snapshot in use":
		id := p.add("volume_snapshots", object{"volume_id": volume["id"], "metadata": metadata})["id"].(string)
		p.truths[id], known.garbage = known, !t.alive
		t.copies = append(t.copies, object{"metadata": object{"name": id}, "status": object{"snapshotHandle": id}})
	case "young":
		volume["created_at"] = p.ago(time.Minute)
	}
	return volume
}

func (t *tenant) subnet() string { return "subnet-of-" + t.network }

func (p *project) addPort(t *tenant, address string, fields object) string {
	port := p.add("ports", object{
		"network_id": t.network, "device_id": "", "device_owner": "", "security_groups": []string{}, "allowed_address_pairs": []object{},
		"port_security_enabled": true, "mac_address": "fa:16:3e:00:00:01",
		"fixed_ips": []object{{"subnet_id": t.subnet(), "ip_address": address}},
	})
	for key, value := range fields {
		port[key] = value
	}
	if fields["device_owner"] != "network:router_interface" {
		p.use(port["id"], t)
	}
	return port["id"].(string)
}

func (p *project) addLoadBalancer(t *tenant, known *truth, fields object, members []string, nodePort int) object {
	vip := fmt.Sprint(t.prefix, 100+len(p.cloud["loadbalancers"]))
	lb := p.add("loadbalancers", object{
		"provider": "ovn", "provisioning_status": "ACTIVE", "tags": []string{}, "vip_address": vip,
		"vip_network_id": t.network, "vip_subnet_id": t.subnet(), "vip_port_id": p.addPort(t, vip, object{"name": "ovn-lb-vip-"}),
	})
	for key, value := range fields {
		lb[key] = value
	}
	pool := p.add("pools", object{"loadbalancers": []object{{"id": lb["id"]}}})
	lb["pools"] = []object{{"id": pool["id"]}}
	p.setMembers(lb, t, members, nodePort)
	p.truths[lb["id"].(string)] = known
	return lb
}

func (p *project) setMembers(lb object, t *tenant, addresses []string, nodePort int) {
	pool, links := p.find("pools", lb["pools"].([]object)[0]["id"].(string)), []object{}
	p.cloud["members"] = slices.DeleteFunc(p.cloud["members"], func(member object) bool { return member["pool_id"] == pool["id"] })
	for _, address := range addresses {
		member := p.add("members", object{"pool_id": pool["id"], "subnet_id": t.subnet(), "address": address, "protocol_port": nodePort})
		links = append(links, object{"id": member["id"]})
		p.partOf[member["id"].(string)] = lb["id"].(string)
	}
	pool["members"] = links
	p.partOf[pool["id"].(string)], p.partOf[lb["vip_port_id"].(string)] = lb["id"].(string), lb["id"].(string)
}

func (p *project) addFloatingIP(lb object, description string, known *truth) object {
	address := p.add("floatingips", object{"description": description, "port_id": lb["vip_port_id"], "floating_ip_address": fmt.Sprint("203.0.113.", p.serial%250)})
	p.truths[address["id"].(string)] = known
	return address
}

// serve gives the cluster a Service, unless it is gone, and the group that its controller makes for one.
func (p *project) serve(t *tenant, name string, annotations object, age time.Duration, nodePort int, gone bool) {
	uid := p.id()
	if t.alive && !gone {
		t.services = append(t.services, object{
			"metadata": object{"namespace": "default", "name": name, "uid": uid, "annotations": annotations, "creationTimestamp": p.kubeAgo(age)},
			"spec":     object{"type": "LoadBalancer", "ports": []object{{"port": 80, "nodePort": nodePort, "protocol": "TCP"}}},
		})
	}
	if !t.groups {
		return
	}
	id := p.add("security_groups", object{
		"name":                 "lb-sg-" + uid + "-default-" + name,
		"description":          "Security Group for default/" + name + " Service LoadBalancer in cluster " + t.name,
		"security_group_rules": []object{{"id": "rule", "direction": "ingress", "port_range_min": nodePort, "remote_ip_prefix": t.prefix + "0/24"}},
	})["id"].(string)
	garbage := !t.alive || gone
	p.truths[id] = &truth{story: "group", owners: []*tenant{t}, garbage: garbage, plain: garbage && t.running(), anonymous: !t.running()}
	for _, portID := range t.nodePorts {
		port := p.find("ports", portID)
		port["security_groups"] = append(port["security_groups"].([]string), id)
	}
}

func (p *project) addService(t *tenant, name string) {
	full, nodePort := "kube_service_"+t.name+"_default_"+name, 30000+p.serial
	uses := func(lb object) object { return object{"loadbalancer.openstack.org/load-balancer-id": lb["id"]} }
	for _, lb := range p.cloud["loadbalancers"] {
		// The controller finds another cluster's load balancer by name, and puts its own nodes in it.
		if known := p.truths[lb["id"].(string)]; lb["name"] == full {
			if known.story == "in use" && !t.hibernated {
				p.setMembers(lb, t, t.addresses, nodePort)
				p.serve(t, name, uses(lb), 2*day, nodePort, false)
				*known = truth{story: "stolen", owners: append(known.owners, t), garbage: known.garbage && !t.alive, anonymous: known.anonymous}
			}
			return
		}
	}

	story := []string{"in use", "in use", "in use", "orphan", "orphan of replaced nodes", "shared", "young", "pending", "unannotated", "ingress"}[p.IntN(10)]
	if story == "young" && !p.isYoung(t) {
		story = "in use"
	}
	gone := strings.HasPrefix(story, "orphan")
	known := &truth{story: story, owners: []*tenant{t}, garbage: (!t.alive || gone) && story != "young" && story != "pending"}
	known.plain, known.anonymous = true, !t.tags && (!t.running() || story == "orphan of replaced nodes")
	description := "Kubernetes external service default/" + name + " from cluster " + t.name
	fields, tags, members := object{"name": full, "description": description}, []string{full}, t.addresses
	switch story {
	case "orphan of replaced nodes":
		members = []string{t.prefix + "98", t.prefix + "99"}
	case "shared":
		tags = []string{full + "2"}
	case "young":
		fields["created_at"], members = p.ago(time.Minute), nil
	case "pending":
		fields["provisioning_status"], members = "PENDING_CREATE", nil
	case "ingress":
		description = "Kubernetes ingress " + name + " in namespace default from cluster " + t.name
		fields["name"], fields["description"], tags = "kube_ingress_"+t.name+"_default_"+name, description, []string{}
	}
	if t.tags {
		tags = append(tags, "kube_cluster_id_"+t.uid)
	}
	fields["tags"] = tags
	lb := p.addLoadBalancer(t, known, fields, members, nodePort)
	switch p.IntN(5) {
	case 0:
		p.addFloatingIP(lb, "the shop's address", &truth{story: "a user's address"})
	case 1:
		p.addFloatingIP(lb, "Floating IP for "+description, &truth{story: "an address that a user reserved"})["created_at"] = p.ago(10 * day)
	default:
		p.addFloatingIP(lb, "Floating IP for "+description, known)["created_at"] = lb["created_at"]
	}
	if story == "orphan" && p.chance(15) {
		p.add("listeners", object{"name": "ssh", "protocol_port": 22, "loadbalancers": []object{{"id": lb["id"]}}})
		*known = truth{story: "a load balancer with a user's listener", owners: known.owners}
	}
	switch story {
	case "shared":
		p.serve(t, name+"2", uses(lb), 8*day, nodePort, false)
	case "young", "pending":
		// Its Service was made after the Services were listed.
	case "unannotated":
		t.searching = true
		p.serve(t, name, object{}, 9*day, nodePort, false)
	case "ingress":
		t.ingress = append(t.ingress, object{"metadata": object{"namespace": "default", "name": name}})
	default:
		p.serve(t, name, uses(lb), 9*day, nodePort, gone)
	}
}

func (p *project) addUsersOwn(t *tenant) {
	if p.chance(50) {
		name := []string{"shop", t.name, "k8s-clusterapi-cluster-default-" + t.name + "-kubeapi"}[p.IntN(3)]
		fields := object{"name": name, "tags": []string{"kube_service_" + t.name + "_default_gone"}}
		p.addLoadBalancer(t, &truth{story: "a user's or an API server's"}, fields, t.addresses, 6443)
	}
	if p.chance(30) {
		p.addFloatingIP(object{}, "Floating IP for Kubernetes external service default/kept from cluster "+t.name, &truth{story: "a kept address"})
	}
	if p.chance(30) {
		p.truths[p.addPort(t, fmt.Sprint(t.prefix, 200+len(p.cloud["ports"])%50), object{"name": t.name + "-0"})] = &truth{story: "a user's port"}
	}
}

func encode(objects []object) []json.RawMessage {
	raw := make([]json.RawMessage, len(objects))
	for i, each := range objects {
		raw[i], _ = json.Marshal(each)
	}
	return raw
}

// seenFrom is the snapshot that a cluster takes, or with nil that cleanup does.
func (p *project) seenFrom(t *tenant, peers []*tenant) *snapshot.Snapshot {
	// The collector takes the time from the slowest of the services' clocks.
	state := snapshot.New(projectTime.Add(min(p.cloudSkew, p.kubeSkew)))
	state.Cloud = snapshot.Cloud{ProjectID: "project", Region: "RegionOne"}
	for _, collection := range shapes.Collections {
		if list, inCloud := strings.CutPrefix(collection.Source, "openstack."); inCloud {
			if p.encoded[list] == nil {
				p.encoded[list] = encode(p.cloud[list])
			}
			state.Set(collection.Source, p.encoded[list])
		} else if t != nil {
			state.Set(collection.Source, encode(t.objects(collection.Source)))
			state.Cluster = snapshot.Cluster{UID: t.uid, Context: t.uid, CreatedAt: p.kubeAgo(12 * day)}
		}
	}
	for _, peer := range peers {
		seen := p.seenFrom(peer, nil)
		state.Peers = append(state.Peers, snapshot.Peer{Cluster: seen.Cluster, Sources: seen.Sources, Kubernetes: seen.Kubernetes})
	}
	return state
}

func (t *tenant) objects(source string) []object {
	if source == "kubernetes.cloud_controllers" && t.controller {
		return []object{{"metadata": object{"namespace": "kube-system", "name": "occm"}, "flags": object{"cluster-name": t.name}}}
	}
	return map[string][]object{
		"kubernetes.nodes": t.nodes, "kubernetes.services": t.services, "kubernetes.ingresses": t.ingress,
		"kubernetes.persistentvolumes": t.volumes, "kubernetes.volumesnapshotcontents": t.copies,
	}[source]
}
