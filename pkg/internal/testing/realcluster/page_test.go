//go:build e2e

package realcluster

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

// waivedService names a load balancer that is gone, which a disruptive repair would correct.
const waivedService = `{"apiVersion": "v1", "kind": "Service", "spec": {"type": "LoadBalancer", "ports": [{"port": 80}]}, "metadata": {"name": "demo",
	"labels": {"team": "sandbox"}, "annotations": {"loadbalancer.openstack.org/load-balancer-id": "00000000-0000-4000-8000-00000000dead"}}}`

// The lab has a network namespace of its own, so these ports are free.
const metricsPort, prometheusAddress, alertmanagerAddress = "9809", "127.0.0.1:9090", "127.0.0.1:9093"

func TestOneFaultIsOnePageWhoseCommandRepairsIt(t *testing.T) {
	w := scenario.Lab(t)
	t.Cleanup(func() { run(t, "kubectl", "delete", "service", "demo", "--ignore-not-found") })
	feed(t, waivedService, "kubectl", "create", "-f", "-")
	installChart(t, "alpha-1", "--set", "clusterName=alpha,interval=5s,extraArgs={--grace=0s}",
		"--set-json", `config.waivers=[{"rule": "*", "selector": "team=sandbox", "reason": "a sandbox", "expires": "2099-01-01"}]`)
	run(t, "kubectl", "rollout", "status", "-n", chartNamespace, "statefulset/"+chartNamespace, "--timeout", "6m")
	keepRunning(t, "kubectl", "port-forward", "-n", chartNamespace, "statefulset/"+chartNamespace, metricsPort)
	pages := startPaging(t)

	w.DetachGroup("alpha-3", "alpha-nodes")
	eventually(t, "the page, and the effects that come last", func() string {
		series := download(t, "http://"+prometheusAddress+`/api/v1/query?query=kubectl_openstack_finding{effect="true",rule=~"nodes/.*"}`)
		return unless(len(pages()) > 0 && strings.Contains(series, "alpha-3"), pages(), series)
	})
	alert := pages()[0].Object("alerts.0.annotations")
	t.Log(alert)
	command := regexp.MustCompile(`To repair it, run: kubectl openstack (.*)`).FindStringSubmatch(alert.Text("description"))
	if command == nil || !strings.HasPrefix(alert.Text("summary"), "Cluster alpha, Node alpha-3: ") {
		t.Fatal("the page lacks the cluster, the node or the command")
	}

	run(t, "kubectl", "--kubeconfig", w.Kubeconfig, "config", "use-context", "beta")
	w.ResetLog()
	wantExit(t, 0, w.Run(strings.Fields(command[1])...))
	if writes := w.Writes(); len(writes) != 1 || !strings.HasSuffix(writes[0].Path, w.Expand("{port:alpha-3}")) {
		t.Error("it wrote ", writes)
	}
	everything := w.Run("reconcile", "--context", "alpha", "--allow", "disruptive", "--grace", "0s", "-o", "json")
	waived := w.Run("check", "--context", "alpha", "--rule", "loadbalancers/dangling-id", "--grace", "0s", "-o", "json")
	if len(everything.JSON().Objects("actions")) > 0 || waived.JSON().Text("findings.0.waiver.reason") != "a sandbox" {
		t.Error("a run without the chart's config does not obey its waiver:\n", everything.Stdout, waived.Stdout)
	}

	var story string
	eventually(t, "the end of the story", func() string {
		ofPod := run(t, "kubectl", "exec", "-n", chartNamespace, "statefulset/"+chartNamespace, "--", "/kubectl-openstack", "history", "/run/state", "-o", "json")
		history := w.Command("history", "-", "node/alpha-3")
		history.Stdin = strings.NewReader(ofPod)
		output, _ := history.CombinedOutput()
		story = string(output)
		return unless(regexp.MustCompile(`(?s)changed +Port/alpha-3.*started .*repaired +Port/alpha-3[^\n]* by .*ended [^\n]*nodes/`).MatchString(story), story)
	})
	t.Log(story)
	if all := pages(); len(all) != 1 || len(all[0].Objects("alerts")) != 1 {
		t.Error("want one notification with one alert: ", all)
	}
	awaitAllPass(t, podRequests(t))
}

// startPaging runs Prometheus with the chart's rules, and Alertmanager. It returns a function that gives the notifications so far.
func startPaging(t *testing.T) func() []object {
	var mutex sync.Mutex
	var notifications []object
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		var notification object
		_ = json.NewDecoder(request.Body).Decode(&notification)
		mutex.Lock()
		defer mutex.Unlock()
		notifications = append(notifications, notification)
	}))
	t.Cleanup(webhook.Close)
	rules, err := os.ReadFile(filepath.Join(manifests, "chart", "files", "alerts.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	directory := t.TempDir()
	for name, text := range map[string]string{
		// The tests of the rules cover the waiting time.
		"rules.yaml": strings.Replace(string(rules), "for: 5m", "for: 20s", 1),
		"prometheus.yaml": fmt.Sprintf(`{global: {scrape_interval: 3s, evaluation_interval: 3s}, rule_files: [rules.yaml],
  alerting: {alertmanagers: [{static_configs: [{targets: [%q]}]}]},
  scrape_configs: [{job_name: watch, honor_labels: true, static_configs: [{targets: ["127.0.0.1:%s"]}]}]}`, alertmanagerAddress, metricsPort),
		"alertmanager.yaml": fmt.Sprintf(`{route: {receiver: hook, group_by: [cluster], group_wait: 1s, group_interval: 1s},
  receivers: [{name: hook, webhook_configs: [{url: %q, send_resolved: false}]}]}`, webhook.URL),
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	keepRunning(t, "prometheus-alertmanager", "--web.listen-address="+alertmanagerAddress, "--cluster.listen-address=",
		"--config.file="+filepath.Join(directory, "alertmanager.yaml"), "--storage.path="+directory)
	keepRunning(t, "prometheus", "--web.listen-address="+prometheusAddress,
		"--config.file="+filepath.Join(directory, "prometheus.yaml"), "--storage.tsdb.path="+directory)
	return func() []object {
		mutex.Lock()
		defer mutex.Unlock()
		return notifications
	}
}

// keepRunning runs a program in the lab's environment until the test ends.
func keepRunning(t *testing.T, args ...string) {
	t.Helper()
	var output strings.Builder
	command := exec.CommandContext(t.Context(), "bash", append([]string{"-c", `eval "$("$0" env)" && exec "$@"`, lab}, args...)...)
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = command.Wait(); t.Failed() {
			t.Logf("%s:\n%.3000s", args, &output)
		}
	})
}

// download gives the error while the server does not answer.
func download(t *testing.T, address string) string {
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
