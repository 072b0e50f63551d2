package scenario

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const onRealNodes = "it needs kubelets, so realcluster/probe_test.go makes it fire"

// cannotFireOnTheLab gives the reason for each rule that no state of the lab makes fire.
var cannotFireOnTheLab = map[string]string{
	"clocks/skew": "all of the lab's APIs read the machine's clock, and a time namespace does not shift the date",

	"probes/lost-packets": onRealNodes, "probes/predicted-loss": onRealNodes, "probes/unexpected-pass": onRealNodes,
}

// TestLabScenarios runs the lines that this test looks for, so together they show that each rule fires on a real API's replies.
func TestEveryRuleHasALineThatMakesItFireOnTheLab(t *testing.T) {
	t.Parallel()
	wanted, line := map[string]bool{}, regexp.MustCompile(`(?m)^(?:\[lab\] |\[epoxy\] )?fires (.*)$`)
	for _, dir := range []string{"both", "lab"} {
		scripts, _ := filepath.Glob(filepath.Join(testcloud.Root, "testdata", "scenarios", dir, "*.txtar"))
		for _, script := range scripts {
			text, err := os.ReadFile(script)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range line.FindAllStringSubmatch(string(text), -1) {
				for rule := range strings.FieldsSeq(match[1]) {
					wanted[rule] = true
				}
			}
		}
	}
	rules := filepath.Join(testcloud.Root, "policies", "rules")
	folders, _ := filepath.Glob(filepath.Join(rules, "*", "*"))
	folders = slices.DeleteFunc(folders, func(path string) bool { return filepath.Ext(path) != "" })
	if len(folders) < len(wanted) {
		t.Errorf("%s has only %d rules", rules, len(folders))
	}
	for _, folder := range folders {
		rule := strings.ReplaceAll(filepath.Base(filepath.Dir(folder))+"/"+filepath.Base(folder), "_", "-")
		if wanted[rule] == (cannotFireOnTheLab[rule] != "") {
			t.Errorf("%s needs either a `fires` line, as in testdata/scenarios/both/every-rule-*.txtar, or a reason in cannotFireOnTheLab", rule)
		}
	}
}
