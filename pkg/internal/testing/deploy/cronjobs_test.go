//go:build e2e

package deploy

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

const faults = `
{apiVersion: v1, kind: Service, metadata: {name: dangling, annotations: {loadbalancer.openstack.org/load-balancer-id: 00000000-0000-4000-8000-00000000dead}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: alpha-1},
 spec: {clusterName: alpha, providerID: "openstack:///{server:alpha-1}", infrastructureRef: {kind: OpenStackMachine, name: alpha-1}},
 status: {phase: Running, nodeRef: {name: alpha-1}, addresses: [{type: InternalIP, address: 10.0.1.11}]}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: OpenStackMachine, metadata: {name: alpha-1}, status: {addresses: [{type: InternalIP, address: 10.0.1.11}]}}`

func TestLabCronJobs(t *testing.T) {
	lab := scenario.Lab(t)
	// The role is tried on every custom kind too.
	for _, collection := range shapes.Collections {
		if from := collection.From; from.Resource != "" && from.Version == "" {
			lab.DefineKind("alpha", from.Group+"/v1", collection.Kind, from.Resource, true)
		}
	}
	check, repair := install(t, lab, read(t, deployed("check.yaml")), "lab-reader"), install(t, lab, read(t, deployed("repair.yaml")), "lab-appcred")

	check.run(0)
	if output := check.run(0, "snapshot"); strings.Contains(output, "forbidden") {
		t.Errorf("the role lacks a source:\n%.3000s", output)
	}
	lab.RemoveRoute("alpha", "10.244.2.0/24")
	if output := check.run(3); !strings.Contains(output, "routes/missing-route") {
		t.Error(output)
	}
	repair.run(0)
	check.run(0)

	for _, fault := range documents(t, lab.Expand(faults)) {
		lab.Apply("alpha", fault)
	}
	lab.ResetLog()
	repair.run(0, "reconcile", "--apply", "--allow=disruptive", "--grace=0s", "--rule=loadbalancers/dangling-id,addresses/machine-incomplete")
	var patched []string
	for _, write := range lab.Writes() {
		_, resource, _ := strings.Cut(write.Path, "/default/")
		patched = append(patched, resource)
	}
	if slices.Sort(patched); strings.Join(slices.Compact(patched), " ") != "machines/alpha-1/status openstackmachines/alpha-1/status services/dangling" {
		t.Error("it patched ", patched)
	}

	repair.wantStatus(http.StatusOK, http.MethodPatch, "nodes/alpha-1?dryRun=All")
	check.wantStatus(http.StatusForbidden, http.MethodPatch, "nodes/alpha-1?dryRun=All")
	for _, path := range []string{"configmaps", "secrets", "namespaces/kube-system/secrets/cloud-config"} {
		check.wantStatus(http.StatusForbidden, http.MethodGet, path)
		repair.wantStatus(http.StatusForbidden, http.MethodGet, path)
	}
}
