//go:build e2e

package deploy

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const namespace = "kubectl-openstack"

// pod runs the binary as a pod would: with the pod's arguments, variables, files and token, and with no kubeconfig.
type pod struct {
	t         *testing.T
	lab       *scenario.World
	token     string
	args, env []string
	// files is what the pod has under /run.
	files string
}

// install applies manifests to the lab, and returns the pod of their workload, which logs in to OpenStack as login.
func install(t *testing.T, lab *scenario.World, manifests, login string) pod {
	t.Helper()
	p, configMaps := pod{t: t, lab: lab, files: t.TempDir()}, map[string]object{}
	var spec object
	for _, o := range documents(t, manifests) {
		// The lab runs no pods, binds no volumes and has no Prometheus Operator. Those kinds are only validated, or left out.
		switch o["kind"] {
		case "CronJob":
			spec = o.Object("spec.jobTemplate.spec.template.spec")
			validate(lab, o)
		case "StatefulSet":
			spec = o.Object("spec.template.spec")
			validate(lab, o)
		case "ConfigMap":
			configMaps[o.Text("metadata.name")] = o.Object("data")
			validate(lab, o)
		case "PersistentVolumeClaim", "Service":
			validate(lab, o)
		case "ServiceMonitor", "PrometheusRule":
		default:
			lab.Apply("alpha", o)
		}
	}
	issued := lab.Do(http.MethodPost, "alpha/namespaces/"+namespace+"/serviceaccounts/"+spec.Text("serviceAccountName")+"/token", object{"spec": object{}})
	p.token, p.args = issued.Text("status.token"), spec.Texts("containers.0.args")

	server, _ := url.Parse(lab.URL("alpha"))
	p.env = []string{"PATH=" + os.Getenv("PATH"), "KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
	for _, variable := range spec.Objects("containers.0.env") {
		p.env = append(p.env, variable.Text("name")+"="+variable.Text("value"))
	}
	for i := range p.args {
		p.args[i] = strings.ReplaceAll(p.args[i], "$(POD_INDEX)", "0")
	}
	authority, _ := base64.StdEncoding.DecodeString(documents(t, read(t, lab.Kubeconfig))[0].Text("clusters.0.cluster.certificate-authority-data"))
	clouds, _ := json.Marshal(object{"clouds": documents(t, read(t, lab.CloudsYAML))[0].Object("clouds").Only(login)})
	p.put("secrets/kubernetes.io/serviceaccount/token", p.token)
	p.put("secrets/kubernetes.io/serviceaccount/ca.crt", string(authority))
	p.put("openstack/clouds.yaml", string(clouds))
	for _, volume := range spec.Objects("volumes") {
		for name, text := range configMaps[volume.Text("configMap.name")] {
			p.put(volume.Text("name")+"/"+name, text.(string))
		}
	}
	return p
}

func validate(lab *scenario.World, o object) {
	group := "apis/"
	if o["apiVersion"] == "v1" {
		group = "api/"
	}
	plural := strings.ToLower(o.Text("kind")) + "s"
	lab.Do(http.MethodPost, "alpha/"+group+o.Text("apiVersion")+"/namespaces/"+namespace+"/"+plural+"?dryRun=All&fieldValidation=Strict", o)
}

func (p pod) put(path, text string) {
	p.t.Helper()
	path = filepath.Join(p.files, path)
	if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
		p.t.Fatal("cannot write", path)
	}
}

// command uses a mount namespace, since client-go reads the token from a fixed path.
func (p pod) command(args ...string) *exec.Cmd {
	command := exec.CommandContext(p.t.Context(), "unshare", slices.Concat(
		[]string{"--mount", "sh", "-c", `mount --bind "$0" /run && exec "$@"`, p.files, scenario.Binary(p.t)}, args)...)
	command.Dir, command.Env = p.files, p.env
	return command
}

// run wants an exit code. With no arguments it runs the pod's own.
func (p pod) run(code int, args ...string) string {
	p.t.Helper()
	if args == nil {
		args = p.args
	}
	command := p.command(args...)
	output, _ := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		p.t.Fatalf("%s: exit code %d, want %d\n%.3000s", args, got, code, output)
	}
	return string(output)
}

// wantStatus sends a request with the pod's token.
func (p pod) wantStatus(status int, method, path string) {
	p.t.Helper()
	spec := testcloud.Spec{Method: method, Path: "alpha/" + path, Body: "{}", Header: http.Header{"Authorization": {"Bearer " + p.token}}}
	if got := p.lab.Call(spec).Status; got != status {
		p.t.Errorf("%s %s: %d, want %d", method, path, got, status)
	}
}
