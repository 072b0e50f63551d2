package watch_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/watch"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"k8s.io/cli-runtime/pkg/genericclioptions"
)

const (
	podRange    = "10.244.2.0/24"
	missingPair = `kubectl_openstack_finding\{cause="[^"]+",cluster="alpha",command="kubectl openstack reconcile node/alpha-2 --rule routes/missing-address-pair --context alpha",effect="false",kind="Node",name="alpha-2",namespace="",rule="routes/missing-address-pair",severity="error"\} 1`
)

// rig runs a watcher against the in-process cloud, one cycle at a time.
type rig struct {
	*testcloud.Cloud
	t       *testing.T
	state   string
	options watch.Options
	watcher *watch.Watcher
	handler http.Handler
	log     *log
}

type log struct {
	mutex sync.Mutex
	lines []string
}

func (l *log) add(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.lines = append(l.lines, line)
}

// take returns what was written since the last call.
func (l *log) take() string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	text := strings.Join(l.lines, "\n")
	l.lines = nil
	return text
}

func newRig(t *testing.T) *rig {
	r := &rig{Cloud: testcloud.Start(t, testcloud.Options{}), t: t, state: t.TempDir(), log: &log{}}
	r.Setenv()
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	target := pipeline.Target{Grace: 15 * time.Minute}
	target.Connect.Kube, target.Connect.Limits.Pause = genericclioptions.NewConfigFlags(false), time.Millisecond
	r.options = watch.Options{
		Load: func() (pipeline.Options, error) { return pipeline.Options{}, nil }, Target: target, Interval: time.Minute,
		Repair:    pipeline.RepairOptions{Plan: plan.Options{Rules: []string{"routes"}}},
		Directory: func(cluster string) string { return filepath.Join(r.state, cluster) }, KeepJournals: true,
		LeaseNamespace: "kube-system", Print: r.log.add, Note: r.log.add,
	}
	return r
}

// start makes a new watcher, as after a restart, and runs its first cycle.
func (r *rig) start() *rig {
	r.t.Helper()
	if r.watcher != nil {
		r.watcher.Close()
	}
	watcher, err := watch.New(r.options)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(watcher.Close)
	r.watcher, r.handler = watcher, watcher.Handler()
	r.cycles(1)
	return r
}

func (r *rig) awaitLease() {
	r.Await("the Lease", func() bool {
		return strings.Contains(r.get("/metrics"), `kubectl_openstack_leader{cluster="`+cmp.Or(r.options.Name, "alpha")+`"} 1`)
	})
}

func (r *rig) cycles(n int) {
	for range n {
		r.watcher.Cycle(r.t.Context())
	}
}

func (r *rig) request(method, path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, httptest.NewRequestWithContext(r.t.Context(), method, path, nil))
	return response
}

func (r *rig) get(path string) string {
	r.t.Helper()
	response := r.request(http.MethodGet, path)
	if response.Code != http.StatusOK {
		r.t.Fatalf("%s: %d %s\n%s", path, response.Code, response.Body, r.log.take())
	}
	return response.Body.String()
}

func (r *rig) report() (document report.Report) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.get("/report.json")), &document); err != nil {
		r.t.Fatal(err)
	}
	return document
}

// want takes regular expressions. One that starts with ! must not match.
func (r *rig) want(text string, patterns ...string) {
	r.t.Helper()
	for _, pattern := range patterns {
		if expression, negated := strings.CutPrefix(pattern, "!"); regexp.MustCompile(expression).MatchString(text) == negated {
			r.t.Fatalf("want %s in:\n%.6000s\nlog:\n%s", pattern, regexp.MustCompile(`(?m)^(#|go_|process_|.*severity="(info|warning)"\} 0).*\n`).ReplaceAllString(text, ""), r.log.take())
		}
	}
}

func (r *rig) hasPair() bool {
	text, _ := json.Marshal(r.Find("port", "alpha-2")["allowed_address_pairs"])
	return strings.Contains(string(text), podRange)
}

func (r *rig) files(folder string) []string {
	names, _ := filepath.Glob(filepath.Join(r.state, "alpha", folder, "*"))
	return names
}
