package report_test

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// fleetOf has two clusters with the same findings, a clean one, and one that could not be checked.
func fleetOf(name string) report.FleetExport {
	export := exported(name)
	clean := report.New(&snapshot.Snapshot{}, &policy.Result{Checked: []string{"routes/clean"}})
	return report.FleetExport{Rules: export.Rules, Version: export.Version, Fleet: report.NewFleet([]report.FleetCluster{
		{Name: "a-clean", Report: clean},
		{Name: "two " + name, Exit: 3, Report: export.Report, Topology: topologyNamed(name)},
		{Name: "one " + name, Exit: 3, Report: export.Report},
		{Name: "z-down " + name, Exit: 1, Error: "refused " + name},
	})}
}

func TestAFleetsTableHasTheWorstFirstAndSaysASharedFindingOnce(t *testing.T) {
	table := rendered(t, func(out io.Writer) error { return fleetOf("x").Table(out, report.Style{}) })
	var rows []string
	for _, line := range strings.Split(table, "\n")[1:5] {
		rows = append(rows, strings.Fields(line)[0])
	}
	if diff := cmp.Diff([]string{"z-down", "one", "two", "a-clean"}, rows); diff != "" {
		t.Error(diff)
	}
	for _, once := range []string{
		"error    Port/x in one x, two x: message x", "in one x, two x: forbidden x", "In one x, two x: unused waiver x", "z-down x: refused x",
		"4 clusters: 1 failed, 2 with findings, 1 passed. 2 errors, 2 warnings, 2 info.",
	} {
		if n := strings.Count(table, once); n != 1 {
			t.Errorf("%q appears %d times in:\n%s", once, n, table)
		}
	}
}

func TestAClusterThatWasNotCheckedIsCleanInNoFormat(t *testing.T) {
	fleet := fleetOf("x")
	metrics := rendered(t, fleet.Prometheus)
	readPrometheus(t, metrics)
	got := regexp.MustCompile(`(?m)^.*z-down.*$`).FindAllString(metrics, -1)
	if diff := cmp.Diff([]string{`kubectl_openstack_cluster_checked{cluster="z-down x"} 0`}, got); diff != "" {
		t.Error(diff)
	}

	_, cases := readJUnit(t, rendered(t, func(out io.Writer) error { return fleet.JUnit(out, policy.Error) }))
	for _, want := range []string{"z-down x/connection z-down x/connection error", "one x/routes one x/routes/broken failed"} {
		if !slices.Contains(cases, want) {
			t.Errorf("JUnit lacks %q in %q", want, cases)
		}
	}

	// A run without the key `results` says that the tool did not run, and an empty list that it found nothing.
	sarif := rendered(t, fleet.SARIF)
	validateSARIF(t, sarif)
	if failed, withResults := strings.Count(sarif, `"executionSuccessful": false`), strings.Count(sarif, `"results"`); failed != 1 || withResults != 3 {
		t.Errorf("%d runs failed, and %d have results", failed, withResults)
	}
}

func TestAFleetsOverviewLeadsToEachCluster(t *testing.T) {
	page := rendered(t, fleetOf("x").HTML)
	links := regexp.MustCompile(`href="#([^"]+)"`).FindAllStringSubmatch(page, -1)
	if len(links) < 4 {
		t.Errorf("the page has %d links", len(links))
	}
	for _, id := range append(links, regexp.MustCompile(` id="([^"]+)"`).FindAllStringSubmatch(page, -1)...) {
		if n := strings.Count(page, ` id="`+id[1]+`"`); n != 1 {
			t.Errorf("%d elements have the ID %q", n, id[1])
		}
	}
}
