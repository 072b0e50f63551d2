package watch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// run gives the plugin's output, and wants an exit code.
func (r *rig) run(code int, args ...string) string {
	r.t.Helper()
	var out strings.Builder
	if got := cli.Main(append([]string{"kubectl-openstack"}, args...), nil, &out, &out); got != code {
		r.t.Fatalf("%s: exit code %d\n%s", args, got, &out)
	}
	return out.String()
}

func TestHistoryTellsTheNight(t *testing.T) {
	r := newRig(t)
	r.options.Apply, r.options.History, r.options.Name = true, 50, "prod"
	r.start().awaitLease()
	r.RemovePair("alpha-2", podRange)
	r.cycles(2)
	r.undoLatest()
	r.cycles(1)

	// A person approves what watch holds, while watch is down.
	r.AddPair("alpha-3", "10.244.1.0/24")
	r.cycles(1)
	r.watcher.Close()
	r.run(0, "reconcile", "node/alpha-3", "--allow", "disruptive", "--apply")
	r.start()

	host, _ := os.Hostname()
	r.want(r.run(0, "history", r.state, "node/alpha-2", "--since", "1d"), `(?s)^Cluster prod, `+
		`.*changed +Port/alpha-2 lost.*started +error: Node/alpha-2.*repaired +Port/alpha-2: add address pair \S+ by watch on `+host+`, for Node/alpha-2`+
		`.*ended +Node/alpha-2.*undone +Port/alpha-2: remove.*started +error: Node/alpha-2`, "!alpha-3")
	all := r.run(0, "history", filepath.Join(r.state, "alpha"))
	r.want(all, `(?s)started[^\n]*alpha-3.*repaired +Port/alpha-3: remove address pair \S+ by \S+ on .*ended[^\n]*alpha-3`, "!left out")
	r.want(r.run(0, "undo", "--state-dir", r.state), "!timeline")
	if starts := strings.Count(all, "error: Node/alpha-2: port"); starts != 2 {
		t.Errorf("a restart must not start a finding again:\n%s", all)
	}
	r.want(r.run(0, "history", r.state, "-o", "json"), `"kind": "History"`, `"cluster": "prod"`, `"type": "undone"`)
	var piped strings.Builder
	cli.Main([]string{"kubectl-openstack", "history", "-"}, strings.NewReader(r.run(0, "history", r.state, "-o", "json")), &piped, &piped)
	if piped.String() != all {
		t.Errorf("through a pipe:\n%s", &piped)
	}
	r.want(r.run(0, "history", r.state, "--since", "1ns"), "no such entries")
	r.want(r.run(1, "history", t.TempDir()), "holds no history")

	path := filepath.Join(r.state, "alpha", "timeline.log")
	text, _ := os.ReadFile(path)
	write(t, path, strings.ReplaceAll(string(text), "\n", "\r\n")+`{"at": "20`)
	r.AddPair("alpha-2", podRange)
	r.cycles(1)
	r.want(r.run(0, "history", r.state), `ended +Node/alpha-2[^\n]*\n[^\n]*damaged lines, which are left out: 1`)
}

func TestOnlyTheClustersOwnChangesUseUpTheHistory(t *testing.T) {
	r := newRig(t)
	r.options.History = 50
	r.start()
	r.AddPair("beta-2", "10.9.9.9")
	r.AddRoute("beta", "10.9.0.0/24", "10.0.2.12")
	r.AddRule("beta-nodes", testcloud.Object{"protocol": "tcp", "remote_ip_prefix": "10.9.0.0/24"})
	r.Create("network", testcloud.Object{"name": "another"})
	if r.cycles(1); len(r.files("snapshots")) != 1 {
		t.Fatalf("%v\n%s", r.files("snapshots"), r.run(0, "history", r.state))
	}
	r.AddPair("alpha-2", "10.9.9.9")
	r.Update("router", "alpha", testcloud.Object{"name": "renamed"})
	r.AddRule("alpha-nodes", testcloud.Object{"protocol": "tcp", "remote_ip_prefix": "10.9.0.0/24"})
	r.cycles(1)
	r.want(r.run(0, "history", r.state), "Port/alpha-2", "Router/renamed", "SecurityGroup/alpha-nodes", "!beta")
}
