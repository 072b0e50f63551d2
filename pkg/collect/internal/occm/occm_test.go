package occm

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
)

func parseWorkload(t *testing.T, podSpec string) *workload.Workload {
	t.Helper()
	var w workload.Workload
	if err := yaml.Unmarshal([]byte(podSpec), &w.Spec.Template.Spec); err != nil {
		t.Fatal(err)
	}
	return &w
}

const script = `#!/bin/bash
set -o allexport
if [[ -f /etc/kubernetes/apiserver-url.env ]]; then
  source /etc/kubernetes/apiserver-url.env # --cluster-name=comment
fi
exec /usr/bin/openstack-cloud-controller-manager \
  --v=1 --cloud-config=$(CLOUD_CONFIG) \
  --cluster-name "${NAME}" --configure-cloud-routes=false \
  --controllers='*,-route' 2>&1 | tee --cluster-cidr=other`

func TestFlags(t *testing.T) {
	for name, tt := range map[string]struct{ containers, want string }{
		"chart": {`{args: [/bin/openstack-cloud-controller-manager, --v=2, "--cluster-name=$(NAME)", --password=x], env: [{name: A, value: eu}, {name: NAME, value: "prod_$(A)"}]}`,
			"map[cluster-name:prod_eu] []"},
		"spaces, last wins": {`{command: [openstack-cloud-controller-manager, --cluster-name, a], args: [--configure-cloud-routes, --cluster_name, b]}`,
			"map[cluster-name:b configure-cloud-routes:true] []"},
		"spellings of a switch": {`{command: [openstack-cloud-controller-manager, --configure-cloud-routes=False, --allocate-node-cidrs=1]}`,
			"map[allocate-node-cidrs:true configure-cloud-routes:false] []"},
		"repeated list": {`{command: [openstack-cloud-controller-manager, "--controllers=*", --controllers, -route]}`, "map[controllers:*,-route] []"},
		"escape":        {`{command: [openstack-cloud-controller-manager, "--cluster-name=$$(A)"]}`, "map[cluster-name:$(A)] []"},
		"from a Secret": {`{command: [openstack-cloud-controller-manager, "--cluster-name=x-$(A)"], env: [{name: A, valueFrom: {secretKeyRef: {key: k}}}]}`,
			"map[] [cluster-name]"},
		"entry point": {`{image: "r/openstack-cloud-controller-manager:v1", args: [--cluster-cidr=10.0.0.0/8]}`, "map[cluster-cidr:10.0.0.0/8] []"},
		"script": {fmt.Sprintf(`{command: [/bin/bash, -c, %q], env: [{name: CLOUD_CONFIG, value: /c}, {name: NAME, value: "a b"}]}`, script),
			"map[cloud-config:/c cluster-name:a b configure-cloud-routes:false controllers:*,-route] []"},
		"computed in a script": {`{command: [sh, -ec], args: ["N=$(hostname); openstack-cloud-controller-manager --cluster-name=$N"], env: [{name: "N", value: old}]}`,
			"map[] [cluster-name]"},
		"flags in a variable": {`{command: [sh, -c, "openstack-cloud-controller-manager $MORE"], env: [{name: MORE, value: "--v=1 --cluster-name=a"}]}`,
			"map[cluster-name:a] []"},
		"unknown flags": {`{command: [sh, -c, "openstack-cloud-controller-manager --cluster-name=a $MORE"]}`,
			"map[cluster-name:a] [allocate-node-cidrs cloud-config cloud-provider cluster-cidr configure-cloud-routes controllers " +
				"feature-gates node-status-update-frequency route-reconciliation-period]"},
		"behind a sidecar": {`{args: [--upstream, openstack-cloud-controller-manager, --cluster-name=no]}, {command: [/openstack-cloud-controller-manager]}`, "map[] []"},
		"only named":       {`{command: [operator, --image=r/openstack-cloud-controller-manager]}`, ""},
	} {
		got := ""
		if controller, ok := Find(parseWorkload(t, "containers: ["+tt.containers+"]")); ok {
			got = fmt.Sprint(controller.Flags.Values, controller.Flags.Unresolved)
		}
		if got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestMountedFilesAreLocated(t *testing.T) {
	w := parseWorkload(t, `
containers:
- volumeMounts:
  - {name: secret, mountPath: /etc/config/}
  - {name: map, mountPath: /etc/config/inner}
  - {name: secret, mountPath: /single.conf, subPath: cloud.conf}
  - {name: host, mountPath: /etc}
  - {name: both, mountPath: /both}
volumes:
- {name: secret, secret: {secretName: s}}
- {name: map, configMap: {name: m, items: [{key: k, path: dir/renamed}]}}
- {name: host, hostPath: {path: /etc}}
- {name: both, projected: {sources: [{secret: {name: s}}, {configMap: {name: m}}]}}`)
	for path, want := range map[string]string{
		"/etc/config/cloud.conf": "[{true s cloud.conf}]", "/single.conf": "[{true s cloud.conf}]",
		"/etc/config/inner/dir/renamed": "[{false m k}]", "/etc/config/inner/k": "[]",
		"/etc/configuration": "[]", "/elsewhere": "[]", "/both/a": "[{true s a} {false m a}]",
	} {
		if got := fmt.Sprint(w.Locate(w.Spec.Template.Spec.Containers[0], path)); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	}
}

const cloudConf = `; made by hand
[global]
password = "hunter2;#"
[Networking]
internal-network-name = a
Internal-Network-Name = "b, c" # two
ipv6-support-disabled = False
[Route]
router-id=r
[LoadBalancer]
manage-security-groups
lb-provider = ovn
unknown-key = 1
[LoadBalancerClass "x"]
subnet-id = other
`

func TestConfigKeepsSettingsAndNoSecret(t *testing.T) {
	const want = `{"global":{},"route":{"router-id":"r"},"networking":{"internal-network-name":["a","b, c"],"ipv6-support-disabled":false},` +
		`"loadbalancer":{"lb-provider":"ovn","manage-security-groups":true},"loadbalancerclass":{"x":{"subnet-id":"other"}}}`
	for _, text := range []string{cloudConf, "\ufeff" + strings.ReplaceAll(cloudConf, "\n", "\r\n")} {
		config, err := ParseConfig([]byte(text))
		if got, _ := json.Marshal(config); string(got) != want {
			t.Errorf("got %s, %v", got, err)
		}
		if global, err := ParseGlobal([]byte(text)); global.Password != "hunter2;#" {
			t.Errorf("got the password %q, %v", global.Password, err)
		}
	}
}

func TestConfigErrorsQuoteNothing(t *testing.T) {
	for text, want := range map[string]string{
		"[Global]\npassword = \"hunter2":        "it is not a valid cloud.conf (line 2)",
		"[LoadBalancer]\ninternal-lb = hunter2": "it is not a valid cloud.conf",
	} {
		if _, err := ParseConfig([]byte(text)); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(cloudConf)
	f.Add("[Route]\nrouter-id = \\")
	f.Fuzz(func(t *testing.T, text string) {
		const secret = "zq7xk9secret"
		config, err := ParseConfig([]byte("[Global]\npassword = " + secret + "\n" + text))
		written, _ := json.Marshal(config)
		if (config == nil) == (err == nil) || strings.Contains(fmt.Sprint(string(written), err), secret) && !strings.Contains(text, "zq7") {
			t.Errorf("got %s, %v", written, err)
		}
	})
}

func FuzzFlags(f *testing.F) {
	f.Add(script, "$(A)$(A)")
	f.Add(Program+" --cluster-name=`x` '\\", "\"")
	f.Fuzz(func(t *testing.T, text, value string) {
		for _, command := range [][]string{{"sh", "-c", text}, append([]string{Program}, strings.Split(text, " ")...)} {
			var w workload.Workload
			w.Spec.Template.Spec.Containers = []workload.Container{{Command: command, Env: []corev1.EnvVar{{Name: "A", Value: value}, {Name: "NAME", Value: value}}}}
			controller, _ := Find(&w)
			for name, got := range controller.Flags.Values {
				if flags[name] == 0 || strings.Contains(got, "\x00") {
					t.Errorf("kept --%s=%q", name, got)
				}
			}
			for _, name := range controller.Flags.Unresolved {
				if _, ok := controller.Flags.Values[name]; ok {
					t.Errorf("--%s is both known and unknown", name)
				}
			}
		}
	})
}

func TestOnlyANearMissIsAMisspeltSection(t *testing.T) {
	config, err := ParseConfig([]byte("[global]\nregion=a\n[Router]\nrouter-id=b\n[BlockStorage]\n[LoadBalancerClass \"dmz\"]\n# [Globl]\n[KeyManager]\n"))
	if err != nil || fmt.Sprint(config.MisspeltSections) != "[Router]" {
		t.Errorf("%+v, %v", config, err)
	}
}
