package watch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/watch"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func TestAFindingComesAndGoes(t *testing.T) {
	r := newRig(t)
	r.options.History = 2
	r.start()
	r.want(r.get("/metrics"), `findings\{cluster="alpha",rule="routes/missing-route",severity="error"\} 0`, `check_complete\{cluster="alpha"\} 1`, "!"+missingPair)
	r.want(r.log.take(), "alpha: No problems found")

	r.RemovePair("alpha-2", podRange)
	r.cycles(2)
	r.want(r.get("/metrics"), missingPair, `runs_total\{cluster="alpha"\} 3`)
	r.want(r.get("/"), "no address pair")
	r.want(r.log.take(), `^\S+ alpha: started +error +Node/alpha-2: .*\[routes/missing-address-pair\]$`)
	first := r.files("snapshots")

	r.AddPair("alpha-2", podRange)
	r.cycles(1)
	r.want(r.get("/metrics"), "!"+missingPair)
	r.want(r.log.take(), "ended +error +Node/alpha-2")
	r.start()
	if last := r.files("snapshots"); len(first) != 2 || len(last) != 2 || last[0] != first[1] {
		t.Errorf("want one snapshot for each change, the last two of them, and none for a restart: %v, then %v", first, last)
	}
	if code := r.request(http.MethodPost, "/report.json").Code; code != http.StatusMethodNotAllowed || len(r.Writes()) > 0 {
		t.Errorf("POST gives %d; writes: %v", code, r.Writes())
	}
}

func TestAFailedOrPartialReadClearsNothing(t *testing.T) {
	r := newRig(t)
	r.RemovePair("alpha-2", podRange)
	r.start()
	r.AddPair("alpha-2", podRange)
	for _, pattern := range []string{"GET network", "POST identity"} {
		r.Intercept(testcloud.On(pattern, 0, testcloud.ServerError))
		if r.watcher.Cycle(t.Context()) {
			t.Errorf("without %s, the cycle gives no reason to back off", pattern)
		}
		r.want(r.get("/metrics"), missingPair, `check_complete\{cluster="alpha"\} 0`, `rule_skipped\{cluster="alpha",rule="routes/missing-route"\} 1`,
			`!kubectl_openstack_findings\{cluster="alpha",rule="routes/missing-route"`)
		r.want(r.get("/"), "!No problems found")
		r.want(r.log.take(), "!ended", "warning: the check", "!internal server error while")
		if document := r.report(); document.Summary.Errors != 1 || document.Summary.Skipped == 0 {
			t.Errorf("without %s: %+v", pattern, document.Summary)
		}
	}
	if code := r.request(http.MethodGet, "/readyz").Code; code != http.StatusServiceUnavailable {
		t.Errorf("/readyz gives %d", code)
	}
	r.Intercept(nil)
	r.cycles(1)
	r.want(r.get("/metrics")+r.get("/readyz"), "!"+missingPair, `check_complete\{cluster="alpha"\} 1`, `failures_total\{cluster="alpha"\} 2`)
}

func TestOctaviaIsNotAskedForItsQuotasInEveryCycle(t *testing.T) {
	for _, fleet := range []bool{false, true} {
		r := newRig(t)
		r.options.Repair.Plan.Rules = []string{"quota"}
		r.options.Load = func() (pipeline.Options, error) {
			return pipeline.Options{Config: &config.Config{OctaviaQuotas: true}}, nil
		}
		if fleet {
			r.options.Members = func(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
				return runner.Members(ctx, pipeline.Fleet{Base: r.options.Target, Contexts: []string{"alpha", "beta"}})
			}
		}
		r.start().cycles(2)
		asked := 0
		for _, request := range r.Requests() {
			if strings.Contains(request.Path, "/lbaas/quotas/") {
				asked++
			}
		}
		if asked != 1 {
			t.Errorf("fleet %t: Octavia was asked for its quotas %d times, want once", fleet, asked)
		}
	}
}

func TestRotatedCredentialsAreUsed(t *testing.T) {
	r := newRig(t)
	good, err := os.ReadFile(r.CloudsYAML)
	if err != nil {
		t.Fatal(err)
	}
	write(t, r.CloudsYAML, "clouds: {}")
	r.start()
	if response := r.request(http.MethodGet, "/report.json"); response.Code != http.StatusServiceUnavailable {
		t.Errorf("before any check: %d %s", response.Code, response.Body)
	}
	r.want(r.get("/metrics")+r.get("/healthz"), `check_complete\{cluster="alpha"\} 0`, "!kubectl_openstack_findings")
	write(t, r.CloudsYAML, string(good))
	r.cycles(1)
	r.want(r.get("/metrics"), `check_complete\{cluster="alpha"\} 1`)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

const manyFindings = `# METADATA
# title: Many
# custom: {severity: warning, requires: [kubernetes.nodes]}
package rules.routes.many

findings contains {"subject": {"kind": "Port", "id": $"{n}", "name": $"a\"b\n{n}"}, "message": "is one"} if some n in numbers.range(1, %d)
`

func TestAChangedPolicyIsUsedAndABrokenOneIsNot(t *testing.T) {
	r, directory := newRig(t), t.TempDir()
	// A mounted ConfigMap changes by a swap of the link ..data.
	mount := func(version, text string) {
		data := filepath.Join(directory, "..data")
		_, _ = os.Remove(data), os.Symlink("..data/many.rego", filepath.Join(directory, "many.rego"))
		if err := errors.Join(os.Mkdir(filepath.Join(directory, version), 0o700), os.Symlink(version, data)); err != nil {
			t.Fatal(err)
		}
		write(t, filepath.Join(data, "many.rego"), text)
	}
	r.options.Repair.Plan.Rules = []string{"routes/many"}
	r.options.Load = func() (pipeline.Options, error) { return pipeline.Options{Policies: []string{directory}}, nil }
	mount("..1", fmt.Sprintf(manyFindings, 1))
	r.start()
	mount("..2", "package rules.routes.many\n\nfindings contains")
	r.cycles(1)
	r.want(r.get("/metrics"), "reload_failed 1", `findings\{cluster="alpha",rule="routes/many",severity="warning"\} 1\n`)
	r.want(strings.Join(r.report().Notices, " "), "(?s)the last good ones stay: .*many.rego")

	mount("..3", fmt.Sprintf(manyFindings, 60))
	r.cycles(1)
	metrics := r.get("/metrics")
	r.want(metrics, "reload_failed 0", `routes/many",severity="warning"\} 60\n`, `finding_series_omitted\{cluster="alpha",rule="routes/many"\} 10`)
	if series := strings.Count(metrics, "\nkubectl_openstack_finding{"); series != 50 {
		t.Errorf("%d series name an object", series)
	}
}

func TestRepairsNeedTwoChecksAndStopWhenTheyDoNotLast(t *testing.T) {
	r := newRig(t)
	r.options.Apply, r.options.PublishEvents = true, true
	r.start().awaitLease()
	for repair := 1; repair <= 3; repair++ {
		r.RemovePair("alpha-2", podRange)
		if r.cycles(1); r.hasPair() {
			t.Fatal("one check was enough")
		}
		if r.cycles(1); !r.hasPair() || len(r.files("journals")) != repair {
			t.Fatalf("repair %d: %v\n%s", repair, r.files("journals"), r.log.take())
		}
		r.want(r.log.take(), "repaired +error +Node/alpha-2")
		if repair == 2 {
			r.start().awaitLease()
		}
	}
	r.RemovePair("alpha-2", podRange)
	r.cycles(2)
	r.start().awaitLease()
	if r.cycles(2); r.hasPair() {
		t.Error("it made a fourth repair")
	}
	r.want(r.get("/metrics"), missingPair, `name="alpha-2",namespace="",rule="watch/repair-undone"`)
	r.want(r.log.take(), "something else manages this resource")

	var events []string
	for _, event := range r.List("alpha/events") {
		if event.Text("involvedObject.uid") != r.Get("alpha/nodes/alpha-2").Text("metadata.uid") {
			t.Errorf("kubectl describe would not show %v", event)
		}
		events = append(events, event.Text("type")+" "+event.Text("reason"))
	}
	if slices.Sort(events); strings.Join(events, ", ") != "Normal FindingRepaired, Warning FindingStarted, Warning FindingStarted" {
		t.Error(events)
	}
	s, err := pipeline.NewRunner(pipeline.Options{}).Open(t.Context(), r.options.Target, pipeline.Request{Sources: pipeline.Everything})
	if err != nil || len(s.State.Items("kubernetes.events")) > 0 {
		t.Errorf("our own Events reach the rules: %v", err)
	}
}

func TestAFailedCheckBetweenTwoSightingsConfirmsNothing(t *testing.T) {
	r := newRig(t)
	r.options.Apply = true
	r.RemovePair("alpha-2", podRange)
	r.AddPair("alpha-3", "10.244.1.0/24")
	r.start().awaitLease()
	r.Intercept(testcloud.On("GET network", 0, testcloud.ServerError))
	r.cycles(1)
	r.Intercept(nil)
	if r.cycles(1); r.hasPair() {
		t.Error("it repaired after one check")
	}
	r.awaitLease()
	// Removing the pair from alpha-3 is disruptive, and no gate is open.
	r.cycles(1)
	r.want(r.get("/metrics"), "!"+missingPair, `actions_total\{cluster="alpha",status="done"\} 1`, `name="alpha-3"`, `held_actions\{cluster="alpha"\} 1`,
		`command="kubectl openstack reconcile node/alpha-3 --rule \S+ --allow disruptive --context alpha"`)
	r.cycles(2)
	if log := r.log.take(); strings.Count(log, "remove address pair 10.244.1.0/24: it needs --allow disruptive") != 1 {
		t.Error("want the held action once in:\n" + log)
	}
}

func TestOnlyTheHolderOfTheLeaseRepairs(t *testing.T) {
	first := newRig(t)
	first.options.Apply = true
	first.start().awaitLease()
	second := *first
	second.watcher = nil
	first.RemovePair("alpha-2", podRange)
	if second.start().cycles(2); second.hasPair() {
		t.Fatal("the second replica wrote")
	}
	first.watcher.Close()
	second.awaitLease()
	if second.cycles(1); !second.hasPair() {
		t.Error("the second replica did not take over:\n" + second.log.take())
	}
}

func TestAClusterReportIsWrittenOnceItsKindExistsAndThenOnlyForAChange(t *testing.T) {
	r := newRig(t)
	r.options.PublishReports = true
	r.start()
	r.want(r.log.take(), "does not have the OpenReports CRDs")
	r.DefineKind("alpha", "openreports.io/v1alpha1", "ClusterReport", "clusterreports", false)
	r.cycles(2)
	r.RemovePair("alpha-2", podRange)
	r.cycles(1)
	stored := r.Get("alpha/apis/openreports.io/v1alpha1/clusterreports/kubectl-openstack")
	if got := fmt.Sprint(stored.Text("summary.fail"), stored.Text("results.0.policy"), stored.Text("results.0.resources.0.name")); got != "1routes/missing-address-pairalpha-2" {
		t.Error(stored)
	}
	// The first patch finds nothing, and is followed by a creation.
	if writes := r.Writes(); len(writes) != 3 {
		t.Error(writes)
	}
}

func TestAFleetIsSharedByProjectAndMayChange(t *testing.T) {
	r, contexts := newRig(t), []string{"alpha", "beta"}
	r.options.Members = func(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
		return runner.Members(ctx, pipeline.Fleet{Base: r.options.Target, Contexts: contexts})
	}
	names := func() (all []string) {
		var document report.Fleet
		if err := json.Unmarshal([]byte(r.get("/report.json")), &document); err != nil {
			t.Fatal(err)
		}
		for _, cluster := range document.Clusters {
			all = append(all, fmt.Sprint(cluster.Name, cluster.Exit))
		}
		return all
	}
	r.RemovePair("alpha-2", podRange)
	var shares []string
	for _, text := range []string{"0/3", "1/3", "2/3"} {
		r.options.Shard, _ = watch.ParseShard(text)
		r.start().get("/readyz")
		shares = append(shares, strings.Join(names(), "+"))
	}
	if slices.Sort(shares); strings.Join(shares, " ") != "  alpha3+beta0" {
		t.Errorf("the shards have %q", shares)
	}

	r.options.Shard = watch.Shard{}
	r.start()
	r.want(r.get("/metrics")+r.get("/"), missingPair, `check_complete\{cluster="beta"\} 1`, "no address pair")
	contexts = []string{"beta", "gone"}
	r.cycles(1)
	r.want(r.get("/metrics"), `!cluster="alpha"`, `runs_total\{cluster="beta"\} 2`, "fleet_list_failed 1")
}

func TestACheckWithEveryRuleIsComplete(t *testing.T) {
	r := newRig(t)
	r.options.Repair.Plan.Rules = nil
	r.start()
	r.want(r.get("/metrics"), `check_complete\{cluster="alpha"\} 1`)
	r.want(r.log.take(), "!not complete")
}

func TestAFindingEndsAlthoughWhatItsSymptomCalledForIsNoLongerRead(t *testing.T) {
	const pending = `findings\{cluster="alpha",rule="volumes/claim-pending",severity="info"\} `
	r := newRig(t)
	r.options.Repair.Plan.Rules = []string{"volumes/claim-pending"}
	r.Apply("alpha", testcloud.Object{"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": testcloud.Object{"name": "cinder"}, "provisioner": "cinder.csi.openstack.org"})
	r.Apply("alpha", testcloud.Object{
		"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": testcloud.Object{"namespace": "default", "name": "data"},
		"spec": testcloud.Object{"storageClassName": "cinder"}, "status": testcloud.Object{"phase": "Pending"},
	})
	r.start()
	r.want(r.get("/metrics"), pending+"1")

	r.Do(http.MethodDelete, "alpha/namespaces/default/persistentvolumeclaims/data", nil)
	r.cycles(1)
	r.want(r.get("/metrics"), pending+"0")
}
