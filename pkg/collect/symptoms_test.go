package collect

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const managedCluster = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: a, name: ours}, spec: {infrastructureRef: {name: ours}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {namespace: a, name: ours}, spec: {identityRef: {name: login}}, status: {ready: true}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: a, name: built}, spec: {clusterName: ours, providerID: "openstack:///{server:alpha-1}"}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: a, name: theirs}, spec: {clusterName: theirs}}
---
{apiVersion: v1, kind: Secret, metadata: {namespace: a, name: login}, data: {clouds.yaml: aHVudGVyMg==}}`

func waitingMachine(name, spec string) string {
	return fmt.Sprintf(`
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: a, name: %[1]s},
 spec: {clusterName: ours, bootstrap: {dataSecretName: data}, infrastructureRef: {name: %[1]s}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackMachine, metadata: {namespace: a, name: %[1]s}, spec: %[2]s}`, name, spec)
}

func readOnSymptom(s *snapshot.Snapshot) string {
	var names []string
	for _, collection := range shapes.Collections {
		if collection.Is(shapes.OnSymptom) && s.Source(collection.Source).State == snapshot.Complete {
			names = append(names, collection.Source[strings.Index(collection.Source, ".")+1:])
		}
	}
	return strings.Join(names, " ")
}

func TestWhatASpecNamesIsReadOnlyWhileAMachineWaits(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	put(t, cloud, "alpha", managedCluster)
	s := take(t, Options{})
	equal(t, "sources of a healthy cluster", readOnSymptom(s), "management_deployments")
	equal(t, "lookups of a healthy cluster", s.Lookups, "[]")

	cloud.Put("images", object{"id": "1", "name": "theirs", "visibility": "community", "note": "hunter2"})
	cloud.Put("images", object{"id": "2", "name": "theirs", "visibility": "shared", "member_status": "pending"})
	cloud.Put("images", object{"id": "3", "name": "unasked", "visibility": "community"})
	put(t, cloud, "alpha", waitingMachine("b", `{image: {filter: {name: theirs}}, ports: [{network: {id: `+unknownID+`}}]}`))
	put(t, cloud, "alpha", waitingMachine("c", `{image: {id: `+unknownID+`}}`))
	s = take(t, Options{})
	contains(t, "sources", readOnSymptom(s), "nova_zones nova_keypairs glance_images shared_networks shared_subnets cinder_zones cinder_types")
	equal(t, "images", column(s, images, "name"), "node theirs theirs")
	equal(t, "unlisted", column(s, images, "unlisted"), "false true true")
	equal(t, "zones", column(s, "openstack.cinder_zones", "name"), "nova")
	equal(t, "lookups", s.Lookups, fmt.Sprintf("[{Image %[1]s not-found } {Network %[1]s not-found } {Secret a/data not-found } {Secret a/login found }]", unknownID))
	if document := encode(t, s); strings.Contains(document, "hunter2") || strings.Contains(document, "aHVudGVyMg") {
		t.Error("the snapshot holds a Secret's data or an image's property")
	}
	for _, request := range cloud.Requests() {
		if strings.Contains(request.Path, "/a/secrets/") {
			contains(t, request.Path, request.Header.Get("Accept"), "as=PartialObjectMetadata")
		}
	}
	equal(t, "sources that no rule wants", readOnSymptom(take(t, Options{}, machines, clusterObjects, "kubernetes.openstackmachines")), "")
}

func TestAPendingClaimCallsForZonesAndTypes(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	put(t, cloud, "alpha", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {namespace: a, name: a}, status: {phase: Pending}}`)
	contains(t, "sources", readOnSymptom(take(t, Options{})), "nova_zones cinder_zones cinder_types")
}
