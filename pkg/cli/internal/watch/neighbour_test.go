package watch_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/watch"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const leasePath = "alpha/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/kubectl-openstack"

func (r *rig) editKubeconfig(change func(*clientcmdapi.Config)) {
	r.t.Helper()
	file, err := clientcmd.LoadFromFile(r.Kubeconfig)
	if err == nil {
		change(file)
		err = clientcmd.WriteToFile(*file, r.Kubeconfig)
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) asFleet(contexts ...string) {
	r.options.Members = func(ctx context.Context, runner *pipeline.Runner) ([]pipeline.Member, error) {
		return runner.Members(ctx, pipeline.Fleet{Base: r.options.Target, Contexts: contexts})
	}
}

// replica is another process with a disk of its own.
func (r *rig) replica() *rig {
	other := *r
	other.watcher, other.state, other.log = nil, r.t.TempDir(), &log{}
	other.options.Directory = func(cluster string) string { return filepath.Join(other.state, cluster) }
	other.options.Print, other.options.Note = other.log.add, other.log.add
	return &other
}

func (r *rig) undoLatest() {
	r.t.Helper()
	journals := r.files("journals")
	undo, err := pipeline.NewRunner(pipeline.Options{}).Undo(r.t.Context(), r.options.Target, journals[len(journals)-1], true)
	if err == nil {
		_, err = undo.Apply(r.t.Context(), r.log.add)
	}
	if err != nil || r.hasPair() {
		r.t.Fatalf("the undo: %v\n%s", err, r.log.take())
	}
}

func TestItStaysWithTheClusterThatItStartedOn(t *testing.T) {
	for _, fleet := range []bool{false, true} {
		r := newRig(t)
		if r.options.Apply = true; fleet {
			r.asFleet("alpha")
		}
		r.start().awaitLease()
		r.editKubeconfig(func(file *clientcmdapi.Config) { file.CurrentContext = "beta" })
		r.cycles(2)
		r.want(r.get("/metrics"), `runs_total\{cluster="alpha"\} 3`, `check_complete\{cluster="alpha"\} 1`, "!beta")

		r.editKubeconfig(func(file *clientcmdapi.Config) { file.Contexts["alpha"] = file.Contexts["beta"] })
		r.cycles(2)
		r.want(r.get("/metrics"), `check_complete\{cluster="alpha"\} 0`, `leader\{cluster="alpha"\} 0`)
		r.want(r.log.take(), "leads to another cluster")
		for _, write := range r.Writes() {
			r.want(write.String(), "!beta")
		}
		r.watcher.Close()
	}
}

func TestARefusedPasswordIsSentOnce(t *testing.T) {
	for _, fleet := range []bool{false, true} {
		r := newRig(t)
		if fleet {
			r.asFleet("alpha", "beta")
			r.options.Shard = watch.Shard{Index: 0, Count: 1}
		}
		good, err := os.ReadFile(r.CloudsYAML)
		if err != nil {
			t.Fatal(err)
		}
		write(t, r.CloudsYAML, strings.ReplaceAll(string(good), "lab-password", "old"))
		r.start().cycles(5)
		refused := 0
		for _, request := range r.Requests() {
			if request.Status == http.StatusUnauthorized {
				refused++
			}
		}
		if refused != 1 {
			t.Errorf("fleet %t: Keystone refused %d logins", fleet, refused)
		}
		r.want(r.log.take(), "rejected the password")
		write(t, r.CloudsYAML, string(good))
		r.cycles(1)
		r.want(r.get("/metrics"), `check_complete\{cluster="alpha"\} 1`)
	}
}

func TestAnUndoBindsEveryReplicaUntilAPersonReleasesIt(t *testing.T) {
	first := newRig(t)
	first.options.Apply = true
	first.RemovePair("alpha-2", podRange)
	first.start().awaitLease()
	first.cycles(1)
	first.watcher.Close()
	first.undoLatest()

	second := first.replica()
	second.start().awaitLease()
	if second.cycles(3); second.hasPair() {
		t.Fatal("another replica made the repair again")
	}
	second.want(second.log.take(), "held .*reversed the repair with the undo command")
	for _, finding := range second.report().Findings {
		if finding.Rule == "watch/repair-undone" {
			key := strings.TrimSuffix(finding.Commands[0][6], "-")
			second.Do(http.MethodPatch, leasePath, testcloud.Object{"metadata": testcloud.Object{"annotations": testcloud.Object{key: nil}}})
		}
	}
	if second.cycles(1); !second.hasPair() {
		t.Error("the advice does not release the repair:\n" + second.log.take())
	}
}

func TestAnUndoThatCannotReachTheClusterIsFoundInAnOldJournal(t *testing.T) {
	r := newRig(t)
	r.options.Apply = true
	r.RemovePair("alpha-2", podRange)
	r.start().awaitLease()
	r.cycles(1)
	r.watcher.Close()
	memory := filepath.Join(r.state, "alpha", "repairs.json")
	text, _ := os.ReadFile(memory)
	write(t, memory, strings.ReplaceAll(string(text), fmt.Sprintf(`"%d-`, time.Now().Year()), `"2020-`))
	r.start().cycles(1)
	r.watcher.Close()

	r.Intercept(testcloud.On("^GET alpha", 0, testcloud.Unavailable))
	r.undoLatest()
	r.want(r.log.take(), "watch could not be told")
	r.Intercept(nil)
	r.start().awaitLease()
	if r.cycles(2); r.hasPair() {
		t.Error("it made the repair again")
	}
	r.want(fmt.Sprint(r.Get(leasePath)), "stopped-[0-9a-f]+:undone")
}

func TestALeaderThatCannotReadGivesUpTheLease(t *testing.T) {
	for _, blindTo := range []string{"POST identity", "GET network"} {
		first := newRig(t)
		first.options.Apply = true
		first.start().awaitLease()
		second := first.replica().start()
		first.Intercept(testcloud.On(blindTo, 0, testcloud.ServerError))
		first.cycles(1)
		first.want(first.get("/metrics"), `leader\{cluster="alpha"\} 0`)
		first.Intercept(nil)
		second.cycles(1)
		second.awaitLease()
		first.watcher.Close()
		second.watcher.Close()
	}
}

func TestARepairThatCannotBeJournalledCountsAsFailed(t *testing.T) {
	r := newRig(t)
	r.options.Apply = true
	r.RemovePair("alpha-2", podRange)
	r.start().awaitLease()
	write(t, filepath.Join(r.state, "alpha", "journals"), "a file in the directory's place")
	if r.cycles(1); r.hasPair() {
		t.Error("it wrote without a journal")
	}
	r.want(r.get("/metrics"), `status="failed"\} 1`, `status="skipped"\} 0`)
	r.want(r.log.take(), "without a journal")
}

func TestTheLossOfAllRoutesIsRepairedAlsoAfterARestart(t *testing.T) {
	r := newRig(t)
	r.options.Apply = true
	r.start()
	r.Update("router", "alpha", testcloud.Object{"routes": []string{}})
	r.start().awaitLease()
	r.want(r.log.take(), `started +error +Node/alpha-2: .*\[routes/missing-route\]`)
	if r.cycles(1); len(r.Find("router", "alpha").Objects("routes")) != 6 {
		t.Errorf("the routes are %v:\n%s", r.Find("router", "alpha")["routes"], r.log.take())
	}
}

func TestTheLogNamesARuleWhenItBecomesSkipped(t *testing.T) {
	r := newRig(t)
	r.start()
	r.Intercept(testcloud.On("/routers", 0, testcloud.Forbidden))
	r.cycles(2)
	if log := r.log.take(); strings.Count(log, "are now skipped") != 1 || !strings.Contains(log, "routes/missing-route") {
		t.Error(log)
	}
	r.Intercept(nil)
	r.cycles(1)
	r.want(r.log.take(), "run again: .*routes/missing-route")
}

func TestNoOtherProgramsTextIsLoggedOrPublished(t *testing.T) {
	const marker = "zebra crossing"
	r := newRig(t)
	r.options.Repair.Plan.Rules, r.options.Target.Grace = nil, 0
	r.options.Apply, r.options.PublishEvents, r.options.PublishReports = true, true, true
	r.DefineKind("alpha", "openreports.io/v1alpha1", "ClusterReport", "clusterreports", false)
	r.Edit("servers", "alpha-3", func(server testcloud.Object) {
		server["status"], server["fault"] = "ERROR", testcloud.Object{"message": marker}
	})
	r.Apply("alpha", testcloud.Object{
		"apiVersion": "v1", "kind": "Service", "spec": testcloud.Object{"type": "LoadBalancer", "ports": []testcloud.Object{{"port": 80}}},
		"metadata": testcloud.Object{"name": "web", "namespace": "default", "annotations": testcloud.Object{"loadbalancer.openstack.org/subnet-id": marker}},
	})
	r.RemovePair("alpha-2", podRange)
	refuse := func(e testcloud.Exchange) {
		http.Error(e.Writer, `{"NeutronError": {"message": "`+marker+`"}}`, http.StatusBadRequest)
	}
	r.start().awaitLease()
	r.want(r.get("/report.json"), marker)
	var shown []string
	for _, pattern := range []string{"^PUT network", "^(POST|PATCH) alpha .*events", "^GET volume", "^GET alpha", "^POST identity"} {
		r.Intercept(testcloud.On(pattern, 0, refuse))
		r.cycles(1)
		shown = append(shown, r.get("/metrics"), r.request(http.MethodGet, "/readyz").Body.String())
	}
	for _, write := range r.Writes() {
		shown = append(shown, string(write.Body))
	}
	r.want(strings.Join(shown, "\n")+r.log.take(), "!"+marker, "FindingStarted", "ClusterReport", `failed .*Port/alpha-2.*400 Bad Request`)
}

func TestReportsAreNotServedToStrangers(t *testing.T) {
	r := newRig(t)
	r.options.HideReports = true
	r.start()
	for path, want := range map[string]int{"/": http.StatusForbidden, "/report.json": http.StatusForbidden, "/metrics": http.StatusOK, "/readyz": http.StatusOK} {
		if got := r.request(http.MethodGet, path).Code; got != want {
			t.Errorf("%s gives %d", path, got)
		}
	}
	for host, want := range map[string]int{
		"127.0.0.1:9809": http.StatusOK, "[::1]:9809": http.StatusOK, "LocalHost": http.StatusOK, "laptop:1": http.StatusOK,
		"example.com:9809": http.StatusForbidden, "localhost.example.com": http.StatusForbidden, "127.0.0.1.example.com": http.StatusForbidden, "": http.StatusForbidden,
	} {
		request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/healthz", nil), httptest.NewRecorder()
		request.Host = host
		if watch.OnlyForLoopback(r.handler, "laptop").ServeHTTP(response, request); response.Code != want {
			t.Errorf("the host %q gives %d", host, response.Code)
		}
	}
}
