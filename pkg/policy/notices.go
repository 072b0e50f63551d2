package policy

import (
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// firstSources are the sources of the first release. Its snapshots and its roles lack every other source.
var firstSources = strings.Fields(`
	kubernetes.nodes kubernetes.services kubernetes.ingresses kubernetes.persistentvolumes kubernetes.volumeattachments
	kubernetes.volumesnapshotcontents kubernetes.certificatesigningrequests kubernetes.cloud_controllers
	kubernetes.daemonsets kubernetes.deployments kubernetes.cni_configmaps kubernetes.calico_ippools
	kubernetes.calico_blockaffinities kubernetes.calico_felixconfigurations kubernetes.ciliumnodes
	kubernetes.clusters kubernetes.machines kubernetes.openstackclusters kubernetes.openstackmachines
	kubernetes.openstackservers kubernetes.openshift_machines
	openstack.servers openstack.ports openstack.networks openstack.rbac_policies openstack.subnets openstack.routers
	openstack.security_groups openstack.address_groups openstack.floatingips openstack.network_quotas openstack.compute_quotas
	openstack.loadbalancers openstack.listeners openstack.pools openstack.members openstack.healthmonitors
	openstack.volumes openstack.volume_snapshots`)

// unreadNotice names the newer sources that the rules would have read and did without. It is empty if there is none.
func unreadNotice(wanted sourceSet, state *snapshot.Snapshot) string {
	unread := map[snapshot.State][]string{}
	for _, collection := range shapes.Collections {
		if name := collection.Source; wanted[name] && !slices.Contains(firstSources, name) {
			unread[state.Source(name).State] = append(unread[state.Source(name).State], name)
		}
	}
	var sentences []string
	for _, group := range []struct {
		state          snapshot.State
		reason, advice string
	}{
		{snapshot.NotCollected, "The snapshot does not hold ", "Take a new snapshot with this version of the plugin"},
		{snapshot.Forbidden, "The credentials may not read ", "Allow them to read what is listed; docs/deploy/check.yaml has the Kubernetes role"},
		{snapshot.Failed, "The API failed to list ", "Try again; a snapshot has each error under `sources`"},
	} {
		if sources := unread[group.state]; len(sources) > 0 {
			sentences = append(sentences, group.reason+strings.Join(sources, ", ")+". "+group.advice+".")
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	return "Some data was not looked at, so a problem or its cause may be missing from this report. " + strings.Join(sentences, " ")
}
