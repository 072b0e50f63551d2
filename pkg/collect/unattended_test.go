//go:build e2e

package collect

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const faults = `
{apiVersion: v1, kind: Service, metadata: {name: dangling, annotations: {loadbalancer.openstack.org/load-balancer-id: ` + unknownID + `}}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: cluster.x-k8s.io/v1, kind: Machine, metadata: {name: alpha-1},
 spec: {clusterName: alpha, providerID: "openstack:///{server:alpha-1}", infrastructureRef: {kind: OpenStackMachine, name: alpha-1}},
 status: {phase: Running, nodeRef: {name: alpha-1}, addresses: [{type: InternalIP, address: 10.0.1.11}]}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: OpenStackMachine, metadata: {name: alpha-1}, status: {addresses: [{type: InternalIP, address: 10.0.1.11}]}}`

// TestLabUnattended runs the CronJobs of docs/deploy as their pods would: with their arguments, variables and tokens, and no kubeconfig.
func TestLabUnattended(t *testing.T) {
	lab := scenario.Lab(t)
	kinds := map[string]string{"machines": "Machine", "openstackmachines": "OpenStackMachine"}
	for _, collection := range shapes.Collections {
		if r := (source{Collection: collection}).resource(); r.Name != "" && r.Version == "" {
			kind, known := kinds[r.Name]
			if !known {
				kind = "Some" + strings.TrimSuffix(r.Name, "s")
			}
			lab.DefineKind("alpha", r.Group+"/v1", kind, r.Name, true)
		}
	}
	check, repair := install(t, lab, "check", "lab-reader"), install(t, lab, "repair", "lab-appcred")

	check.run(0)
	check.run(0, "snapshot")
	lab.RemoveRoute("alpha", "10.244.2.0/24")
	contains(t, "check", check.run(3), "routes/missing-route")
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
	slices.Sort(patched)
	equal(t, "patched", slices.Compact(patched), "[machines/alpha-1/status openstackmachines/alpha-1/status services/dangling]")

	for _, tt := range []struct {
		pod
		method, path string
		status       int
	}{
		{repair, http.MethodPatch, "nodes/alpha-1?dryRun=All", http.StatusOK},
		{check, http.MethodPatch, "nodes/alpha-1?dryRun=All", http.StatusForbidden},
		{check, http.MethodGet, "configmaps", http.StatusForbidden},
		{check, http.MethodGet, "secrets", http.StatusForbidden},
		{check, http.MethodGet, "namespaces/kube-system/secrets/cloud-config", http.StatusForbidden},
		{repair, http.MethodGet, "namespaces/kube-system/secrets/cloud-config", http.StatusForbidden},
	} {
		response := lab.Call(testcloud.Spec{Method: tt.method, Path: "alpha/" + tt.path, Body: "{}", Header: http.Header{"Authorization": {"Bearer " + tt.token}}})
		equal(t, tt.method+" "+tt.path, response.Status, tt.status)
	}
}

type pod struct {
	t         *testing.T
	token     string
	args, env []string
	// files is what the pod has under /run.
	files string
}

func install(t *testing.T, lab *scenario.World, name, login string) pod {
	t.Helper()
	const namespace = "namespaces/kubectl-openstack/"
	var spec object
	for _, o := range documents(t, readFile(t, filepath.Join(testcloud.Root, "docs", "deploy", name+".yaml"))) {
		// The lab runs no pods and binds no volumes, so these two are only validated.
		switch o["kind"] {
		case "CronJob":
			spec = o.Object("spec.jobTemplate.spec.template.spec")
			lab.Do(http.MethodPost, "alpha/apis/batch/v1/"+namespace+"cronjobs?dryRun=All&fieldValidation=Strict", o)
		case "PersistentVolumeClaim":
			lab.Do(http.MethodPost, "alpha/"+namespace+"persistentvolumeclaims?dryRun=All&fieldValidation=Strict", o)
		default:
			lab.Apply("alpha", o)
		}
	}
	issued := lab.Do(http.MethodPost, "alpha/"+namespace+"serviceaccounts/"+spec.Text("serviceAccountName")+"/token", object{"spec": object{}})
	p := pod{t: t, token: issued.Text("status.token"), args: spec.Texts("containers.0.args"), files: t.TempDir()}

	server, _ := url.Parse(lab.URL("alpha"))
	p.env = []string{"PATH=" + os.Getenv("PATH"), "KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	for _, variable := range spec.Objects("containers.0.env") {
		p.env = append(p.env, variable.Text("name")+"="+variable.Text("value"))
	}
	authority, _ := base64.StdEncoding.DecodeString(documents(t, readFile(t, lab.Kubeconfig))[0].Text("clusters.0.cluster.certificate-authority-data"))
	for path, text := range map[string]string{
		"secrets/kubernetes.io/serviceaccount/token":  p.token,
		"secrets/kubernetes.io/serviceaccount/ca.crt": string(authority),
		"openstack/clouds.yaml":                       encode(t, object{"clouds": documents(t, readFile(t, lab.CloudsYAML))[0].Object("clouds").Only(login)}),
	} {
		path = filepath.Join(p.files, path)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	return p
}

// run uses a mount namespace, since client-go reads the token from a fixed path. With no arguments it runs the CronJob's.
func (p pod) run(code int, args ...string) string {
	p.t.Helper()
	if args == nil {
		args = p.args
	}
	command := exec.Command("unshare", slices.Concat(
		[]string{"--mount", "sh", "-c", `mount --bind "$0" /run && exec "$@"`, p.files, scenario.Binary(p.t)}, args)...)
	command.Dir, command.Env = p.files, p.env
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s: exit code %d, want %d\n%.3000s", args, got, code, output)
	}
	return string(output)
}
