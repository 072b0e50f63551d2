package collect

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// references finds the IDs that a snapshot's objects refer to.
type references struct {
	s           *snapshot.Snapshot
	ports       []portView
	nodeServers []string
	services    []kubeObject
	capi        *clusterAPIState
	classes     map[string]bool
}

type portView struct {
	cloudObject
	NetworkID      string           `json:"network_id"`
	DeviceID       string           `json:"device_id"`
	DeviceOwner    string           `json:"device_owner"`
	FixedIPs       []shapes.FixedIP `json:"fixed_ips"`
	SecurityGroups []string         `json:"security_groups"`
}

// ofServer and routerInterfaceOwners are is_server_port and is_router_interface of lib.cloud.
func (p portView) ofServer() bool {
	return strings.HasPrefix(p.DeviceOwner, "compute:") || strings.HasPrefix(p.DeviceOwner, "baremetal:")
}

var routerInterfaceOwners = []string{"network:router_interface", "network:router_interface_distributed", "network:ha_router_replicated_interface"}

// machineView serves for Nodes too.
type machineView struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		DeletedAt string `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec struct {
		ProviderID  string `json:"providerID"`
		ClusterName string `json:"clusterName"`
		Bootstrap   struct {
			DataSecretName string `json:"dataSecretName"`
		} `json:"bootstrap"`
		InfrastructureRef struct {
			Name string `json:"name"`
		} `json:"infrastructureRef"`
	} `json:"spec"`
}

func (m machineView) serverID() string { return shapes.ServerID(m.Spec.ProviderID) }

func (m machineView) cluster() string { return m.Metadata.Namespace + "/" + m.Spec.ClusterName }

func serverIDs(list objects) []string {
	var ids []string
	for _, machine := range views[machineView](list) {
		if id := machine.serverID(); id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func newReferences(s *snapshot.Snapshot) *references {
	return &references{s: s, ports: views[portView](s.Items(ports)), nodeServers: serverIDs(s.Items(nodes))}
}

// clusterServers leaves out the Machines of other clusters, whose servers may be in any project.
func (r *references) clusterServers() []string {
	ids := slices.Concat(r.nodeServers, serverIDs(r.s.Items(openShiftMachines)))
	all := views[machineView](r.s.Items(machines))
	ours := setOf(ourClusters(views[clusterView](r.s.Items(clusterObjects)), all, r.nodeServers))
	ours[r.s.Cluster.CAPICluster] = true
	for _, machine := range all {
		if ours[machine.cluster()] {
			ids = append(ids, machine.serverID())
		}
	}
	return ids
}

func (r *references) servers() []string {
	ids := slices.Concat(r.clusterServers(), r.clusterAPI().servers)
	for _, port := range r.ports {
		if port.ofServer() && !port.foreign(r.s.Cloud.ProjectID) {
			ids = append(ids, port.DeviceID)
		}
	}
	type attached struct {
		Attachments []struct {
			ServerID string `json:"server_id"`
		} `json:"attachments"`
	}
	for _, volume := range views[attached](r.s.Items(volumes)) {
		for _, attachment := range volume.Attachments {
			ids = append(ids, attachment.ServerID)
		}
	}
	return ids
}

// portlessServers are the cluster's servers that exist and have no listed port: it is newer than the list, or another project's.
func (r *references) portlessServers() []string {
	if r.s.Source(ports).State != snapshot.Complete {
		return nil
	}
	lacking := setOf(idsOf(r.s.Items(servers)))
	for _, port := range r.ports {
		delete(lacking, port.DeviceID)
	}
	var ids []string
	for _, id := range r.clusterServers() {
		if lacking[id] {
			delete(lacking, id)
			ids = append(ids, id)
		}
	}
	return ids
}

const annotationPrefix = "loadbalancer.openstack.org/"

// annotated returns the values of one of the cloud controller's annotations, from every Service that has it.
func (r *references) annotated(key string) []string {
	if r.services == nil {
		r.services = views[kubeObject](r.s.Items(services))
	}
	var ids []string
	for _, service := range r.services {
		if id := service.Metadata.Annotations[annotationPrefix+key]; id != "" {
			ids = append(ids, id)
		}
	}
	return ids
}

func (r *references) loadBalancers() []string { return r.annotated("load-balancer-id") }

func (r *references) vipPorts() []string { return r.annotated("port-id") }

// askedFor returns the networks and subnets that Services and cloud.conf choose for load balancers.
// It leaves out the external networks and their subnets, which have a list of their own.
func (r *references) askedFor() (networkIDs, subnetIDs []string) {
	networkIDs = slices.Concat(r.annotated("network-id"), r.annotated("floating-network-id"))
	subnetIDs = slices.Concat(r.annotated("subnet-id"), r.annotated("member-subnet-id"), r.annotated("floating-subnet-id"))
	for _, controller := range views[shapes.CloudController](r.s.Items(cloudControllers)) {
		if config := controller.Config; config != nil {
			placements := []*shapes.LoadBalancerPlacement{&config.LoadBalancer.LoadBalancerPlacement}
			for _, class := range slices.Sorted(maps.Keys(config.LoadBalancerClass)) {
				placements = append(placements, config.LoadBalancerClass[class])
			}
			for _, p := range placements {
				networkIDs = append(networkIDs, p.NetworkID, p.FloatingNetworkID)
				subnetIDs = append(subnetIDs, p.SubnetID, p.MemberSubnetID, p.FloatingSubnetID)
			}
		}
	}
	for _, external := range views[shapes.Network](r.s.Items(externalNetworks)) {
		networkIDs = slices.DeleteFunc(networkIDs, func(id string) bool { return id == external.ID })
		subnetIDs = slices.DeleteFunc(subnetIDs, func(id string) bool { return slices.Contains(external.Subnets, id) })
	}
	return networkIDs, subnetIDs
}

func (r *references) volumes() []string {
	type persistentVolume struct {
		Spec struct {
			CSI struct {
				Driver       string `json:"driver"`
				VolumeHandle string `json:"volumeHandle"`
			} `json:"csi"`
			Cinder struct {
				VolumeID string `json:"volumeID"`
			} `json:"cinder"`
		} `json:"spec"`
	}
	var ids []string
	for _, volume := range views[persistentVolume](r.s.Items(persistentVolumes)) {
		if volume.Spec.CSI.Driver == "cinder.csi.openstack.org" {
			ids = append(ids, strings.ToLower(volume.Spec.CSI.VolumeHandle))
		}
		ids = append(ids, strings.ToLower(volume.Spec.Cinder.VolumeID))
	}
	return ids
}

func (r *references) routers() []string {
	ids := r.namedByUnbuilt(routers)
	for _, controller := range views[shapes.CloudController](r.s.Items(cloudControllers)) {
		if controller.Config != nil {
			ids = append(ids, controller.Config.Route.RouterID)
		}
	}
	for _, port := range r.ports {
		if slices.Contains(routerInterfaceOwners, port.DeviceOwner) && !port.foreign(r.s.Cloud.ProjectID) {
			ids = append(ids, port.DeviceID)
		}
	}
	return ids
}

type vipView struct {
	NetworkID string `json:"vip_network_id"`
	SubnetID  string `json:"vip_subnet_id"`
}

// inside leaves out the ports of floating IPs and gateways: they are on external networks, whose subnets a member cannot read.
func (p portView) inside() bool {
	return p.DeviceOwner != "network:floatingip" && p.DeviceOwner != "network:router_gateway"
}

func (r *references) networks() []string {
	var ids []string
	for _, port := range r.ports {
		if port.inside() {
			ids = append(ids, port.NetworkID)
		}
	}
	for _, vip := range views[vipView](r.s.Items(loadBalancers)) {
		ids = append(ids, vip.NetworkID)
	}
	asked, _ := r.askedFor()
	return slices.Concat(ids, asked, r.namedByUnbuilt(networks))
}

func (r *references) subnets() []string {
	var ids []string
	for _, port := range r.ports {
		for _, address := range port.FixedIPs {
			if port.inside() {
				ids = append(ids, address.SubnetID)
			}
		}
	}
	for _, vip := range views[vipView](r.s.Items(loadBalancers)) {
		ids = append(ids, vip.SubnetID)
	}
	_, asked := r.askedFor()
	return slices.Concat(ids, asked, r.namedByUnbuilt(subnets))
}

// groups takes only the ports of our servers. Every amphora's ports have a group that Octavia keeps to itself.
func (r *references) groups() []string {
	ours := setOf(r.nodeServers)
	var ids []string
	for _, port := range r.ports {
		ofServer := port.ofServer() || port.DeviceOwner == "trunk:subport"
		if ours[port.DeviceID] || ofServer && !port.foreign(r.s.Cloud.ProjectID) {
			ids = append(ids, port.SecurityGroups...)
		}
	}
	return append(ids, r.namedByUnbuilt(securityGroups)...)
}

func (r *references) addressGroups() []string {
	type group struct {
		Rules []struct {
			AddressGroupID string `json:"remote_address_group_id"`
		} `json:"security_group_rules"`
	}
	var ids []string
	for _, g := range views[group](r.s.Items(securityGroups)) {
		for _, rule := range g.Rules {
			ids = append(ids, rule.AddressGroupID)
		}
	}
	return ids
}
