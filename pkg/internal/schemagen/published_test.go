package schemagen_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/timeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

var update = flag.Bool("update", false, "rewrite the published schemas")

func TestPublishedSchemasAreCurrent(t *testing.T) {
	for name, schema := range map[string]*schemagen.Schema{
		"snapshot":           schemagen.Snapshot(),
		"report":             schemagen.Document("Report", report.Report{}),
		"config":             schemagen.Document("Config", config.Config{}),
		"node-table":         schemagen.Document("NodeTable", views.List[views.Node]{}),
		"loadbalancer-table": schemagen.Document("LoadBalancerTable", views.List[views.LoadBalancer]{}),
		"volume-table":       schemagen.Document("VolumeTable", views.List[views.Volume]{}),
		"floatingip-table":   schemagen.Document("FloatingIPTable", views.List[views.FloatingIP]{}),
		"fleet-report":       schemagen.Document("FleetReport", report.Fleet{}),
		"description":        schemagen.Document("Description", views.Description{}),
		"diff":               schemagen.Document("Diff", diff.Diff{}),
		"history":            schemagen.Document("History", timeline.History{}),
		"audit":              schemagen.Document("Audit", views.Audit{}),
		"journal-list":       schemagen.Document("JournalList", report.JournalList{}),
		"trace":              schemagen.Document("Trace", report.Trace{}),
		"plan":               schemagen.Document("Plan", plan.Plan{}),
		"outcome":            schemagen.Document("Outcome", report.Outcome{}),
		"journal":            schemagen.Lines("Journal", apply.Header{}, apply.Entry{}, "event", "number"),
	} {
		path := "../../../docs/schemas/" + name + ".json"
		want, err := json.MarshalIndent(schema, "", "\t")
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, '\n')
		if *update {
			if err := os.WriteFile(path, want, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, _ := os.ReadFile(path); string(got) != string(want) {
			t.Errorf("%s is out of date; run: make generate", path)
		}
	}
}
