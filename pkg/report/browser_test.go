//go:build e2e

package report_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// pageOf is the report of a cluster near a quota, in which every third node lacks its route.
func pageOf(t *testing.T, nodes int) string {
	result := &policy.Result{}
	topology := &views.Topology{Routers: []views.Router{{Name: "router", NetworkIDs: []string{"net"}}}}
	for i := range nodes {
		node := views.Node{Name: fmt.Sprintf("node-%03d", i), NetworkID: new("net"), InternalIPs: []string{"fd00:1234:5678:9abc:def0::1"}}
		if node.Checked = true; i%3 == 2 {
			node.Problems = []views.Problem{{Rule: "routes/missing-route", Severity: policy.Error, Fingerprint: node.Name, CutsTraffic: true}}
			result.Findings = append(result.Findings, policy.Finding{
				Rule: "routes/missing-route", Severity: policy.Error, Fingerprint: node.Name, Cause: "No route", Message: oddName,
				Subject: snapshot.Ref{Kind: "Node", Name: node.Name}, Advice: "Add it", Evidence: json.RawMessage(`{"router": "r"}`),
			})
		}
		topology.Nodes = append(topology.Nodes, node)
	}
	result.Findings = append(result.Findings, policy.Finding{Rule: "quota/headroom", Severity: policy.Warning, Fingerprint: "quota"})
	export := report.Export{Report: report.New(&snapshot.Snapshot{}, result)}
	return rendered(t, func(out io.Writer) error { return export.HTML(out, topology) })
}

// browse runs testdata/driver.html on the page in headless Chromium.
func browse(t *testing.T, page string) (seen map[string]string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/":
			http.ServeFile(w, r, "testdata/driver.html")
		case "/report":
			_, _ = io.WriteString(w, page)
		default:
			t.Errorf("the page asked for %s", r.URL)
		}
	}))
	defer server.Close()

	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--enable-logging=stderr", "--user-data-dir=" + t.TempDir(), "--dump-dom",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var log bytes.Buffer
	browser := exec.CommandContext(ctx, "chromium", append(args, server.URL)...)
	browser.Stderr = &log
	dump, err := browser.Output()
	// Script errors, and whatever the page's security policy blocks, go to the console.
	if err != nil || bytes.Contains(log.Bytes(), []byte(":CONSOLE")) {
		t.Fatalf("chromium, which must be on PATH: %v\n%s", err, &log)
	}
	for node := range ok(html.Parse(bytes.NewReader(dump))).Descendants() {
		if node.Data == "pre" && node.FirstChild != nil && json.Unmarshal([]byte(node.FirstChild.Data), &seen) == nil {
			return seen
		}
	}
	t.Fatalf("the driver reported nothing:\n%s", dump)
	return nil
}

func TestTheHTMLReportInABrowser(t *testing.T) {
	for nodes, want := range map[int]map[string]string{
		3: {
			"boxes": "router; node-000; node-001; node-002", "load": "2, 2 visible", "tile": "1 of 2, 1 visible",
			"search": "1 of 2, 1 visible", "nothing": "0 of 2, 0 visible", "category": "1 of 2, 1 visible",
			"box": "1 of 2, 1 visible", "more": "2, 2 visible",
		},
		500: {
			"boxes": "router; 166 nodes; 334 nodes", "load": "167, 6 visible", "tile": "1 of 167, 1 visible",
			"search": "1 of 167, 1 visible", "nothing": "0 of 167, 0 visible", "category": "1 of 167, 1 visible",
			"box": "166 of 167, 5 visible", "more": "167, 167 visible",
		},
	} {
		want["styled"], want["broken"], want["overflowing"], want["injected"], want["opened"] = "grid", "1", "0", "0", "Add it; router: r"
		want["narrow"] = "true note error"
		if diff := cmp.Diff(want, browse(t, pageOf(t, nodes))); diff != "" {
			t.Errorf("%d nodes:\n%s", nodes, diff)
		}
	}
}
