package plan_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func save(t testing.TB, p *plan.Plan, format string) []byte {
	var text bytes.Buffer
	if err := report.Document(&text, format, p); err != nil {
		t.Fatal(err)
	}
	return text.Bytes()
}

func reopen(t *testing.T, p *plan.Plan) *plan.Plan {
	t.Helper()
	reopened, err := plan.Parse(save(t, p, "yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return reopened
}

func TestASavedPlanRunsWhatWasReviewedAndIsStillCalledFor(t *testing.T) {
	stale := fault{name: "stale", with: []string{"route 10.9.0.0/24 10.0.0.9"}, actions: []object{
		act("router.remove-route", "r", "destination", "10.9.0.0/24", "nexthop", "10.0.0.9"),
	}}
	saved := reopen(t, build(t, world(stale, lacksPair("a", "10.1.0.0/24"), lacksPair("a", "10.2.0.0/24")), plan.Options{}))

	later := world(lacksPair("a", "10.1.0.0/24"), lacksPair("a", "10.2.0.0/24"), lacksPair("b", "10.3.0.0/24"))
	mended := port("a", object{"allowed_address_pairs": []object{{"ip_address": "10.2.0.0/24", "mac_address": "fa:16:3e:00:00:01"}}})
	if err := later.Put(snapshot.Ref{Kind: "Port", ID: "a"}, raw(mended)[0]); err != nil {
		t.Fatal(err)
	}
	wantOutline(t, build(t, later, plan.Options{Reviewed: saved}), `
		1 Port/a: add address pair 10.1.0.0/24
		held Port/b: add address pair 10.3.0.0/24: it is not in the plan that was reviewed
		done Port/a: add address pair 10.2.0.0/24
		dropped Router/r: remove route 10.9.0.0/24 via 10.0.0.9
		fixes 1, leaves 1`)
}

func TestASavedPlanFindsTheGroupThatItCreated(t *testing.T) {
	saved := reopen(t, build(t, world(lacksGroup("a")), plan.Options{}))
	later := world(fault{name: "rest", without: []string{"member a real"}, actions: []object{act("port.add-security-group", "a", "id", "real")}})
	created := group("real")
	created["name"] = "ours"
	if err := later.Put(snapshot.Ref{Kind: "SecurityGroup", ID: "real"}, raw(created)[0]); err != nil {
		t.Fatal(err)
	}
	wantOutline(t, build(t, later, plan.Options{Reviewed: saved}), `
		1 Port/a: attach security group ours
		done SecurityGroup/ours: create, with no rules
		fixes 1, leaves 0`)
}

func TestEditingAPlanDropsNoGateAndAddsNoAction(t *testing.T) {
	state := world(fault{name: "careful", actions: []object{gated(addPair("a", "10.1.0.0/24"))}}, lacksPair("b", "10.2.0.0/24"))
	saved := build(t, state, plan.Options{Allow: []string{"disruptive"}})
	saved.Actions[0].Needs = []string{}
	// The ID stays that of an action that is called for.
	saved.Actions[1].Params = json.RawMessage(`{"ip_address": "10.66.0.0/16"}`)
	wantOutline(t, build(t, state, plan.Options{Reviewed: reopen(t, saved)}), `
		held Port/a: add address pair 10.1.0.0/24: it needs --allow disruptive
		held Port/b: add address pair 10.2.0.0/24: it is not in the plan that was reviewed
		dropped Port/b: add address pair 10.66.0.0/16
		fixes 0, leaves 2`)
}

func TestAnEmptySavedPlanRunsNothing(t *testing.T) {
	saved := reopen(t, build(t, world(), plan.Options{}))
	if p := build(t, world(lacksPair("a", "10.1.0.0/24")), plan.Options{Reviewed: saved}); len(p.Actions) != 0 {
		t.Error(outline(p))
	}
}

func TestASavedPlanIsBoundToItsTarget(t *testing.T) {
	saved := build(t, world(), plan.Options{})
	for flag, move := range map[string]func(*snapshot.Snapshot){
		"--context":        func(s *snapshot.Snapshot) { s.Cluster.UID = "other" },
		"--os-cloud":       func(s *snapshot.Snapshot) { s.Cloud.ProjectID = "other" },
		"--os-region-name": func(s *snapshot.Snapshot) { s.Cloud.Region = "other" },
	} {
		elsewhere := world()
		move(elsewhere)
		if _, err := tryBuild(t, elsewhere, plan.Options{Reviewed: saved}); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("%s: %v", flag, err)
		}
	}
	renamed := world()
	renamed.Cluster.Context = "a colleague's name for it"
	build(t, renamed, plan.Options{Reviewed: saved})
}

const samplePlan = "../../testdata/formats/v1/plan.json"

func sample(t testing.TB) (*plan.Plan, []byte) {
	text, err := os.ReadFile(samplePlan)
	if err != nil {
		t.Fatal(err)
	}
	p, err := plan.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p, text
}

func TestAPlanOfTheFirstVersionOpens(t *testing.T) {
	p, _ := sample(t)
	if got := strings.Join(outline(p), "\n"); !strings.Contains(got, "Router/alpha: add route 10.244.2.0/24 via 10.0.1.12 <") {
		t.Error(got)
	}
}

func TestAPlanThatIsCutShortNeverLosesAnAction(t *testing.T) {
	whole, _ := sample(t)
	for _, format := range []string{"json", "yaml"} {
		text := save(t, whole, format)
		for end := 0; end < len(text); end += 37 {
			if p, err := plan.Parse(text[:end]); err == nil && (len(p.Actions) != len(whole.Actions) || p.Cloud != whole.Cloud || p.Cluster != whole.Cluster) {
				t.Fatalf("%s cut at %d opens as another plan", format, end)
			}
		}
	}
}

func TestParseNamesTheCause(t *testing.T) {
	_, text := sample(t)
	for want, damaged := range map[string]string{
		"it is empty":                   "",
		"it is cut short":               string(text[:len(text)/2]),
		`its kind is "Report"`:          strings.Replace(string(text), `"Plan"`, `"Report"`, 1),
		"upgrade the plugin":            strings.Replace(string(text), "/v1", "/v2", 1),
		`"server.delete" is not a verb`: strings.Replace(string(text), "router.add-route", "server.delete", 1),
	} {
		if _, err := plan.Parse([]byte(damaged)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	p, text := sample(f)
	f.Add(text)
	f.Add(save(f, p, "yaml"))
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := plan.Parse(text)
		if err != nil {
			return
		}
		if again, err := plan.Parse(save(t, p, "json")); err != nil || len(again.Actions) != len(p.Actions) {
			t.Errorf("it opens, but not once it is saved again: %v", err)
		}
	})
}
