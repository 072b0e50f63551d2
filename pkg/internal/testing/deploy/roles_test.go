package deploy

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

type object = testcloud.Object

func deployed(name string) string { return filepath.Join(testcloud.Root, "docs", "deploy", name) }

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func documents(t *testing.T, text string) (all []object) {
	t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var o object
		switch err := decoder.Decode(&o); {
		case errors.Is(err, io.EOF):
			return all
		case err != nil:
			t.Fatal(err)
		case len(o) > 0:
			all = append(all, o)
		}
	}
}

func roleIn(t *testing.T, manifest string) []object {
	t.Helper()
	all := documents(t, read(t, deployed(manifest)))
	return all[slices.IndexFunc(all, func(o object) bool { return o["kind"] == "ClusterRole" })].Objects("rules")
}

func TestTheChartHasTheRolesOfTheCronJobs(t *testing.T) {
	for manifest, file := range map[string]string{"check.yaml": "read-rules.yaml", "repair.yaml": "edit-rules.yaml"} {
		chart := documents(t, "rules:\n"+read(t, deployed("chart/files/"+file)))[0].Objects("rules")
		if diff := cmp.Diff(roleIn(t, manifest), chart); diff != "" {
			t.Errorf("(-%s +%s):\n%s", manifest, file, diff)
		}
	}
}

func TestTheCheckRoleListsEveryKubernetesSource(t *testing.T) {
	rules := roleIn(t, "check.yaml")
	for _, collection := range shapes.Collections {
		from := collection.From
		if from.Resource != "" && !slices.ContainsFunc(rules, func(rule object) bool {
			return slices.Contains(rule.Texts("apiGroups"), from.Group) && slices.Contains(rule.Texts("resources"), from.Resource) &&
				slices.Contains(rule.Texts("verbs"), "list")
		}) {
			t.Errorf("docs/deploy/check.yaml does not allow list on %s", collection.Source)
		}
	}
}

func TestTheCronJobsRunWhereTheChartDoes(t *testing.T) {
	chart := documents(t, read(t, deployed("chart/values.yaml")))[0]
	for _, manifest := range []string{"check.yaml", "repair.yaml"} {
		all := documents(t, read(t, deployed(manifest)))
		pod := all[len(all)-1].Object("spec.jobTemplate.spec.template.spec")
		if diff := cmp.Diff(chart["tolerations"], pod["tolerations"]); diff != "" || pod["hostNetwork"] != true {
			t.Errorf("%s has hostNetwork %v, and tolerations (-chart +CronJob):\n%s", manifest, pod["hostNetwork"], diff)
		}
	}
}
