package collect

import (
	"slices"
)

// param names an OpenStack object by its ID or by a filter.
type param struct {
	ID     string `json:"id"`
	Filter struct {
		Name string `json:"name"`
	} `json:"filter"`
	ImageRef struct {
		Name string `json:"name"`
	} `json:"imageRef"`
}

// providerSpec has what the spec of an OpenStackMachine, OpenStackServer or OpenStackCluster refers to.
type providerSpec struct {
	IdentityRef struct {
		Type string `json:"type"`
		Name string `json:"name"`
	} `json:"identityRef"`
	Image          param   `json:"image"`
	Network        param   `json:"network"`
	Router         param   `json:"router"`
	Subnets        []param `json:"subnets"`
	SecurityGroups []param `json:"securityGroups"`
	Ports          []struct {
		Network        param   `json:"network"`
		SecurityGroups []param `json:"securityGroups"`
		FixedIPs       []struct {
			Subnet param `json:"subnet"`
		} `json:"fixedIPs"`
	} `json:"ports"`
}

// providerView is one of the provider's objects.
type providerView struct {
	Metadata struct {
		kubeMetadata
		DeletedAt string `json:"deletionTimestamp"`
	} `json:"metadata"`
	Spec   providerSpec `json:"spec"`
	Status struct {
		InstanceID string      `json:"instanceID"`
		Ready      bool        `json:"ready"`
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

func (p providerView) key() string { return p.Metadata.Namespace + "/" + p.Metadata.Name }

// isReady reads the conditions too, because the provider leaves status.ready true when something fails that was ready.
func (p providerView) isReady() bool {
	has := func(name, status string) bool { return slices.Contains(p.Status.Conditions, condition{name, status}) }
	return (p.Status.Ready || has("Ready", "True")) && !has("Ready", "False") && !has("OpenStackAuthenticationSucceeded", "False")
}

// clusterAPIState is what the machine controller still has to do for our cluster.
type clusterAPIState struct {
	clusters []clusterView
	// unbuilt holds the specs of the Machines that have no server, and of an OpenStackCluster or bastion that is not ready.
	unbuilt []providerSpec
	// needed holds the Secrets and shared identities that those need, and that a deletion needs.
	needed []neededObject
	// servers holds the IDs that the provider has recorded and that are in no providerID. An ID may be empty.
	servers []string
}

func (r *references) clusterAPI() *clusterAPIState {
	if r.capi != nil {
		return r.capi
	}
	r.capi = &clusterAPIState{}
	for _, machine := range views[machineView](r.s.Items(openShiftMachines)) {
		if machine.serverID() == "" {
			r.capi.unbuilt = append(r.capi.unbuilt, providerSpec{})
		}
	}
	all, owners := views[machineView](r.s.Items(machines)), views[clusterView](r.s.Items(clusterObjects))
	ours := setOf(append(ourClusters(owners, all, r.nodeServers), r.s.Cluster.CAPICluster))
	for _, cluster := range owners {
		if ours[cluster.key()] {
			r.addCluster(cluster, slices.DeleteFunc(slices.Clone(all), func(m machineView) bool { return m.cluster() != cluster.key() }))
		}
	}
	return r.capi
}

func (r *references) addCluster(cluster clusterView, members []machineView) {
	state, namespace := r.capi, cluster.Metadata.Namespace
	state.clusters = append(state.clusters, cluster)
	infrastructure := r.providerObjects("kubernetes.openstackclusters")[namespace+"/"+cluster.Spec.InfrastructureRef.Name]
	add := func(object providerView, unbuilt bool) {
		if unbuilt {
			state.unbuilt = append(state.unbuilt, object.Spec)
		}
		state.needed = append(state.needed, identityOfSpec(namespace, object.Spec), identityOfSpec(namespace, infrastructure.Spec))
	}
	if infrastructure.Metadata.Name != "" && (!infrastructure.isReady() || infrastructure.Metadata.DeletedAt != "") {
		add(infrastructure, infrastructure.Metadata.DeletedAt == "")
	}
	recorded := r.providerObjects("kubernetes.openstackservers")
	if bastion, found := recorded[cluster.key()+"-bastion"]; found {
		if state.servers = append(state.servers, bastion.Status.InstanceID); !bastion.isReady() {
			add(bastion, true)
		}
	}
	members = slices.DeleteFunc(members, func(m machineView) bool { return m.serverID() != "" && m.Metadata.DeletedAt == "" })
	if len(members) == 0 {
		return
	}
	specs := r.providerObjects("kubernetes.openstackmachines")
	for _, machine := range members {
		unbuilt := machine.Metadata.DeletedAt == ""
		if unbuilt {
			state.needed = append(state.needed, secretNamed(namespace, machine.Spec.Bootstrap.DataSecretName))
		}
		key := namespace + "/" + machine.Spec.InfrastructureRef.Name
		state.servers = append(state.servers, recorded[key].Status.InstanceID)
		add(specs[key], unbuilt)
	}
}

func (r *references) providerObjects(source string) map[string]providerView {
	byKey := map[string]providerView{}
	for _, object := range views[providerView](r.s.Items(source)) {
		byKey[object.key()] = object
	}
	return byKey
}

// namedByUnbuilt returns the IDs of one kind that the specs of what is not built yet hold. An ID may be empty.
func (r *references) namedByUnbuilt(source string) []string {
	named := map[string][]param{}
	for _, spec := range r.clusterAPI().unbuilt {
		named[networks] = append(named[networks], spec.Network)
		named[routers] = append(named[routers], spec.Router)
		named[subnets] = append(named[subnets], spec.Subnets...)
		named[securityGroups] = append(named[securityGroups], spec.SecurityGroups...)
		for _, port := range spec.Ports {
			named[networks] = append(named[networks], port.Network)
			named[securityGroups] = append(named[securityGroups], port.SecurityGroups...)
			for _, fixed := range port.FixedIPs {
				named[subnets] = append(named[subnets], fixed.Subnet)
			}
		}
	}
	var ids []string
	for _, each := range named[source] {
		ids = append(ids, each.ID)
	}
	return ids
}

func identityOfSpec(namespace string, spec providerSpec) neededObject {
	if spec.IdentityRef.Type == "ClusterIdentity" {
		return neededObject{kind: "OpenStackClusterIdentity", resource: clusterIdentities, name: spec.IdentityRef.Name}
	}
	return secretNamed(namespace, spec.IdentityRef.Name)
}
