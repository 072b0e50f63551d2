//go:build e2e

package terraform_test

import (
	"flag"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var everyStory = flag.Bool("every-plan", false, "run every story, and not only the first")

// TestLabTerraformPlans holds what check predicts for real plans to what it finds after each is applied.
func TestLabTerraformPlans(t *testing.T) {
	for i, story := range stories {
		if i > 0 && !*everyStory {
			break
		}
		t.Run(story.name, func(t *testing.T) {
			w := newWorkspace(t)
			if story.prepare != nil {
				story.prepare(w.World)
			}
			for _, plan := range story.plans {
				w.try(plan)
			}
		})
	}
}

// TestLabAReplacedGroupStopsTheApply holds the first finding to what OpenTofu and Neutron then do.
func TestLabAReplacedGroupStopsTheApply(t *testing.T) {
	w := newWorkspace(t)
	group := block("networking_secgroup_v2", "extra", `name = "extra"`, "timeouts {\ndelete = \"2s\"\n}")
	// The provider hides a whole set of IDs while one of them is unknown, so the group comes in a plan of its own.
	w.try(plan{name: "make a group", configuration: group})
	w.try(plan{name: "add the group to a port", configuration: group + groups(false, extraID) + rule("ssh", extraID, "10.0.1.0/24")})
	w.tofu.Run("plan", "-replace", "openstack_networking_secgroup_v2.extra", "-out", "plan.tfplan")
	w.tofu.Write("plan.json", w.tofu.Run("show", "-json", "plan.tfplan"))
	prediction := w.Run("check", "--terraform-plan", filepath.Join(w.tofu.Dir, "plan.json"), "-o", "json")
	if first := prediction.JSON().Text("findings.0.terraform_address"); prediction.Code != 3 || first != "openstack_networking_secgroup_v2.extra" {
		t.Errorf("exit %d, and the first finding is caused by %q", prediction.Code, first)
	}
	if output, err := w.tofu.Command("apply", "plan.tfplan").CombinedOutput(); err == nil {
		t.Errorf("the apply succeeded:\n%s", output)
	}
	if rules := w.Find("group", "extra").Text("security_group_rules"); strings.Contains(rules, "10.0.1.0/24") {
		t.Errorf("the group still has its rule: %s", rules)
	}
}

type workspace struct {
	*scenario.World
	t    *testing.T
	tofu *scenario.Tofu
}

func newWorkspace(t *testing.T) *workspace {
	w := scenario.Lab(t)
	return &workspace{w, t, scenario.NewTofu(t, w)}
}

func (w *workspace) try(plan plan) {
	w.tofu.Write("main.tf", w.Expand(strings.ReplaceAll(plan.configuration, "resource ", "resource openstack_")))
	w.tofu.Run("plan", "-out", "plan.tfplan")
	w.tofu.Write("plan.json", w.tofu.Run("show", "-json", "plan.tfplan"))
	check := []string{"check", "--grace", "0s", "--cluster-cidr", "10.244.0.0/16,fd00:244::/56", "--fail-on", "warning", "-o", "json"}
	prediction := w.Run(append(check, "--terraform-plan", filepath.Join(w.tofu.Dir, "plan.json"))...)
	routes := w.Find("router", "alpha")["routes"]
	w.tofu.Run("apply", "plan.tfplan")
	if plan.updatesRouter {
		// Up to version 1.33, the provider deletes every route of a router that it updates. The prediction is for later versions.
		w.Update("router", "alpha", testcloud.Object{"routes": routes})
	}

	predicted, culprits := outline(prediction.JSON())
	after := w.Run(check...).JSON()
	found, _ := outline(after)
	if difference := cmp.Diff(found, predicted); difference != "" {
		w.t.Errorf("%s: the prediction differs (-found +predicted):\n%s\nskipped: %s", plan.name, difference, after.Text("skipped"))
	}
	want, code := strings.Fields(plan.culprits), 0
	if len(want) > 0 {
		code = 3
	} else if plan.doubted {
		code = 4
	}
	if prediction.Code != code || !slices.Equal(culprits, want) {
		w.t.Errorf("%s: exit %d, caused by %v; want exit %d, caused by %v\n%s%s", plan.name, prediction.Code, culprits, code, want,
			prediction.JSON().Text("skipped"), prediction.Stderr)
	}
	w.t.Logf("%s: %d findings", plan.name, len(found))
}

// outline lists a report's errors and warnings, and the resources that it blames for them.
func outline(report testcloud.Object) (findings, culprits []string) {
	for _, finding := range report.Objects("findings") {
		if finding["severity"] == "info" {
			continue
		}
		findings = append(findings, finding.Text("severity")+" "+finding.Text("rule")+" "+finding.Text("subject.name"))
		if address, blamed := finding["terraform_address"].(string); blamed {
			culprits = append(culprits, strings.TrimPrefix(address, "openstack_"))
		}
	}
	slices.Sort(findings)
	slices.Sort(culprits)
	return findings, slices.Compact(culprits)
}
