//go:build e2e

package realcluster

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

const brokenCluster = `
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: broken},
 spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackCluster, name: broken}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackCluster, metadata: {name: broken},
 spec: {identityRef: {name: cloud-config, cloudName: lab}, network: {filter: {name: beta}}, disableExternalNetwork: true,
        disableAPIServerFloatingIP: true, apiServerFixedIP: 10.0.2.200}}`

const brokenMachine = `
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {name: %[1]s},
 spec: {clusterName: broken, bootstrap: {dataSecretName: %[2]s},
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: OpenStackMachine, name: %[1]s}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: OpenStackMachine, metadata: {name: %[1]s}, spec: {%[3]s}}`

// Most of these mistakes show only in the provider's log.
func TestBrokenMachines(t *testing.T) {
	const flavor, image = "flavor: small, ", "image: {filter: {name: node}}, "
	mistakes := map[string]struct{ spec, want string }{
		"flavor":       {"flavor: smal, " + image, "no flavor named smal (the nearest is small)"},
		"image":        {flavor + "image: {filter: {name: nodes}}", "no image named nodes (the nearest is node)"},
		"orc":          {flavor + "image: {imageRef: {name: jammy}}", "no ORC Image named jammy"},
		"network":      {flavor + image + "ports: [{network: {filter: {name: betta}}}]", "no network named betta (the nearest is beta)"},
		"group":        {flavor + image + "securityGroups: [{filter: {name: beta-node}}]", "no security group named beta-node (the nearest is beta-nodes)"},
		"server-group": {flavor + image + "serverGroup: {filter: {name: spread}}", "no server group named spread"},
		"key":          {flavor + image + "sshKeyName: operator", "the provider's user has no key pair named operator"},
		"volume-type":  {flavor + image + "rootVolume: {sizeGiB: 1, type: DEFAULT}", "no volume type named DEFAULT (the nearest is __DEFAULT__)"},
		"identity":     {flavor + image + "identityRef: {name: absent, cloudName: lab}", "the Secret broken/absent with the provider's credentials"},
		"password":     {flavor + image + "identityRef: {name: stale, cloudName: lab}", "has not got past the login with the identityRef stale"},
		"no-data":      {flavor + image, "the Secret broken/absent with its bootstrap data"},
	}
	world := scenario.Lab(t)

	clouds, err := os.ReadFile(filepath.Join(os.Getenv("LAB_DIR"), "etc", "clouds.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	manage := []string{"kubectl", "-n", "broken"}
	run(t, "kubectl", "create", "namespace", "broken")
	t.Cleanup(func() {
		// The provider needs its Secret until the cluster has gone.
		run(t, append(manage, "delete", "cluster", "broken", "--timeout", "5m")...)
		run(t, "kubectl", "delete", "namespace", "broken", "--timeout", "5m")
	})
	for name, content := range map[string]string{
		"cloud-config": "clouds.yaml=" + string(clouds),
		"stale":        "clouds.yaml=" + strings.ReplaceAll(string(clouds), "username: lab", "username: nobody"),
		"bootstrap":    "value=#cloud-config",
	} {
		run(t, append(manage, "create", "secret", "generic", name, "--from-literal", content)...)
	}
	manifest := brokenCluster
	// A refused login is named once the provider has worked for a later Machine, so "password" must not come last.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(mistakes))) {
		data := map[bool]string{false: "bootstrap", true: "absent"}[name == "no-data"]
		manifest += fmt.Sprintf(brokenMachine, name, data, strings.TrimSuffix(mistakes[name].spec, ", "))
	}
	feed(t, manifest, append(manage, "create", "--validate=false", "-f", "-")...)

	eventually(t, "the provider to fail", func() string {
		servers := get(t, "-n", "broken", "openstackservers").Objects("items")
		servers = slices.DeleteFunc(servers, func(server object) bool {
			refusedByOpenStack := slices.Contains([]string{"key", "volume-type"}, server.Text("metadata.name"))
			return server.At("status.resolved") == nil || refusedByOpenStack && server.Text("status.instanceState") != "ERROR"
		})
		// A Machine gets no OpenStackServer while the provider cannot log in for it.
		return unless(len(servers) == len(mistakes)-2, len(servers), "servers")
	})
	report := wantExit(t, 3, prod{world, t}.plugin("check", "--capi-cluster", "broken/broken", "--grace", "0s", "-o", "json")).JSON()
	said := map[string]string{}
	for _, finding := range report.Objects("findings") {
		said[finding.Text("subject.name")] += finding.Text("message")
	}
	for name, mistake := range mistakes {
		if !strings.Contains(said[name], mistake.want) || strings.Count(said[name], "; ") != 1 {
			t.Errorf("Machine %s: %q, want only the cause %q", name, said[name], mistake.want)
		}
	}
}
