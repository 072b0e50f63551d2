//go:build e2e

package deploy

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const podRange = "10.244.2.0/24"

func render(t *testing.T, values string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), "helm", "template", namespace, deployed("chart"), "--namespace", namespace, "--set", values)
	command.Stderr = os.Stderr
	manifests, err := command.Output()
	if err != nil {
		t.Fatalf("helm: %v; `make e2e` installs it", err)
	}
	return "{apiVersion: v1, kind: Namespace, metadata: {name: " + namespace + "}}\n---\n" + string(manifests)
}

// daemon is a process that serves HTTP on loopback.
type daemon struct {
	*exec.Cmd
	t            *testing.T
	address, log string
}

func start(t *testing.T, command func(address string) *exec.Cmd) *daemon {
	t.Helper()
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_ = free.Close()
	d := &daemon{Cmd: command(free.Addr().String()), t: t, address: free.Addr().String(), log: filepath.Join(t.TempDir(), "log")}
	log, err := os.Create(d.log)
	if d.Stdout, d.Stderr = log, log; err == nil {
		err = d.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _, _, _ = d.Process.Kill(), d.Wait(), log.Close(); t.Failed() {
			t.Logf("%s:\n%.6000s", d.Args, read(t, d.log))
		}
	})
	return d
}

// get is empty while the daemon does not answer.
func (d *daemon) get(path string) string {
	request, _ := http.NewRequestWithContext(d.t.Context(), http.MethodGet, "http://"+d.address+path, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// await polls until the page matches the pattern, or with a leading ! until it answers and does not match.
func (d *daemon) await(path, pattern string) {
	d.t.Helper()
	expression, negated := strings.CutPrefix(pattern, "!")
	for deadline := time.Now().Add(4 * time.Minute); ; time.Sleep(300 * time.Millisecond) {
		page := d.get(path)
		if page != "" && regexp.MustCompile(expression).MatchString(page) != negated {
			return
		}
		if time.Now().After(deadline) {
			d.t.Fatalf("%s never gave %s:\n%.3000s", path, pattern, page)
		}
	}
}

func (p pod) watch() *daemon {
	return start(p.t, func(address string) *exec.Cmd { return p.command(append(slices.Clone(p.args), "--listen="+address)...) })
}

// prometheus runs the chart's rules without their waiting times, which the promtool tests cover.
func prometheus(t *testing.T, manifests string, targets ...*daemon) *daemon {
	all, directory := documents(t, manifests), t.TempDir()
	rules := all[slices.IndexFunc(all, func(o object) bool { return o["kind"] == "PrometheusRule" })].Object("spec")
	for _, rule := range rules.Objects("groups.0.rules") {
		delete(rule, "for")
	}
	var addresses []string
	for _, target := range targets {
		addresses = append(addresses, target.address)
	}
	for name, content := range map[string]object{"rules.yaml": rules, "prometheus.yaml": {
		"global": object{"scrape_interval": "1s", "evaluation_interval": "1s"}, "rule_files": []string{"rules.yaml"},
		"scrape_configs": []object{{"job_name": "watch", "honor_labels": true, "static_configs": []object{{"targets": addresses}}}},
	}} {
		if text, err := json.Marshal(content); err != nil || os.WriteFile(filepath.Join(directory, name), text, 0o600) != nil {
			t.Fatal("cannot write ", name)
		}
	}
	return start(t, func(address string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "prometheus", "--web.listen-address="+address,
			"--config.file="+filepath.Join(directory, "prometheus.yaml"), "--storage.tsdb.path="+directory)
	})
}

func TestLabChart(t *testing.T) {
	lab := scenario.Lab(t)
	manifests := render(t, "clusterName=alpha,interval=3s,extraArgs={--rule=routes/missing-address-pair},repair.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true")
	one, two := install(t, lab, manifests, "lab-appcred"), install(t, lab, manifests, "lab-appcred")
	for _, path := range []string{"secrets", "apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kube-scheduler"} {
		one.wantStatus(http.StatusForbidden, http.MethodGet, path)
	}
	one.wantStatus(http.StatusForbidden, http.MethodPatch, "nodes/alpha-1?dryRun=All")

	const leads, repairs = `_leader\{.*\} 1`, `actions_total\{.*status="done"\} `
	first := one.watch()
	first.await("/metrics", leads)
	second := two.watch()
	server := prometheus(t, manifests, first, second)
	second.await("/readyz", "ok")

	t.Log("The alert names the node, and clears after the repair, which only the holder of the Lease makes.")
	const alert = `Cluster alpha, Node alpha-2: `
	lab.RemovePair("alpha-2", podRange)
	server.await("/api/v1/alerts", alert+`[^}]*},"state":"firing"`)
	first.await("/metrics", repairs+"1")
	server.await("/api/v1/alerts", "!"+alert)
	second.await("/metrics", repairs+"0")
	for _, panel := range documents(t, read(t, deployed("chart/files/dashboard.json")))[0].Objects("panels") {
		server.await("/api/v1/query?query="+url.QueryEscape(strings.ReplaceAll(panel.Text("targets.0.expr"), "$cluster", ".*")), `"status":"success"`)
	}
	lab.Await("the Events", func() bool {
		events := fmt.Sprint(lab.List("alpha/events?fieldSelector=involvedObject.uid=" + lab.Get("alpha/nodes/alpha-2").Text("metadata.uid")))
		return strings.Contains(events, "FindingStarted") && strings.Contains(events, "FindingRepaired")
	})

	t.Log("The other replica takes over after a kill. Without Neutron nothing is clean.")
	_ = first.Process.Kill()
	lab.Intercept(testcloud.On("^GET network", 0, testcloud.LostReply))
	second.await("/metrics", `check_complete\{.*\} 0`)
	second.await("/metrics", `!kubectl_openstack_findings\{.*missing-address-pair`)
	lab.Intercept(nil)
	second.await("/metrics", `check_complete\{.*\} 1`)
	second.await("/metrics", leads)

	t.Log("A writer that keeps removing the pair gets three repairs, and then a finding.")
	for repair := 1; repair <= 3; repair++ {
		lab.RemovePair("alpha-2", podRange)
		second.await("/metrics", fmt.Sprint(repairs, repair))
	}
	lab.RemovePair("alpha-2", podRange)
	server.await("/api/v1/alerts", "The repair of Node alpha-2 in cluster")
	second.await("/metrics", repairs+"3")

	if listed := two.run(0, "undo", "--state-dir", "/run/state"); strings.Count(listed, ".jsonl") != 3 {
		t.Error(listed)
	}
	two.run(0, "undo", "--state-dir", "/run/state", "--last", "--apply")
	if err := second.Process.Signal(syscall.SIGTERM); err != nil || second.Wait() != nil {
		t.Errorf("after SIGTERM: %v, %s", err, second.ProcessState)
	}
}

func TestLabAcceptsTheChartWithEveryOption(t *testing.T) {
	lab := scenario.Lab(t)
	const options = "replicas=2,hostNetwork=true,persistence.enabled=true,serviceMonitor.enabled=true,publish={events,reports}," +
		`repair.enabled=true,repair.allow={disruptive,delete},repair.quarantine=24h,policies.own\.rego=package own,config.cluster.name=alpha,` +
		"serveReports=true,podSecurityContext.fsGroup=null,extraEnv[0].name=HTTPS_PROXY,extraEnv[0].value=," +
		"extraVolumes[0].name=login,extraVolumes[0].secret.secretName=login,extraVolumeMounts[0].name=login,extraVolumeMounts[0].mountPath=/run/login"
	if p := install(t, lab, render(t, options), "lab-reader"); !slices.Contains(p.args, "--allow=disruptive,delete") {
		t.Error(p.args)
	}
	fleet := install(t, lab, render(t, options+",fleet.capiClusters={default/*},fleet.secretNamespaces={default}"), "lab-reader")
	fleet.wantStatus(http.StatusNotFound, http.MethodGet, "namespaces/default/secrets/alpha-kubeconfig")
	fleet.wantStatus(http.StatusForbidden, http.MethodGet, "namespaces/kube-system/secrets/cloud-config")
}

// managedBeta makes alpha the management cluster of beta.
const managedBeta = `
{apiVersion: cluster.x-k8s.io/v1, kind: Cluster, metadata: {name: beta}, spec: {infrastructureRef: {kind: OpenStackCluster, name: beta}}}
---
{apiVersion: infrastructure.cluster.x-k8s.io/v1, kind: OpenStackCluster, metadata: {name: beta}, spec: {identityRef: {name: beta-cloud, cloudName: lab}}}`

func TestLabChartChecksBothKindsOfFleetUnderItsOwnRole(t *testing.T) {
	lab := scenario.Lab(t)
	lab.DefineKind("alpha", "cluster.x-k8s.io/v1", "Cluster", "clusters", true)
	lab.DefineKind("alpha", "infrastructure.cluster.x-k8s.io/v1", "OpenStackCluster", "openstackclusters", true)
	ofBeta := strings.Replace(read(t, lab.Kubeconfig), `"current-context": "alpha"`, `"current-context": "beta"`, 1)
	ofBeta = strings.Replace(ofBeta, "current-context: alpha", "current-context: beta", 1)
	for name, data := range map[string]object{"beta-kubeconfig": {"value": ofBeta}, "beta-cloud": {"clouds.yaml": read(t, lab.CloudsYAML)}} {
		lab.Apply("alpha", object{"apiVersion": "v1", "kind": "Secret", "metadata": object{"name": name}, "stringData": data})
	}
	for _, o := range documents(t, managedBeta) {
		lab.Apply("alpha", o)
	}
	capi := install(t, lab, render(t, "fleet.capiClusters={default/*},fleet.secretNamespaces={default}"), "lab-reader")
	capi.watch().await("/metrics", `check_complete\{cluster="default/beta"\} 1`)

	contexts := install(t, lab, render(t, "fleet.kubeconfigSecret=clusters,fleet.contexts={beta}"), "lab-reader")
	contexts.put("kubeconfig/config", read(t, lab.Kubeconfig))
	contexts.watch().await("/metrics", `check_complete\{cluster="beta"\} 1`)
}
