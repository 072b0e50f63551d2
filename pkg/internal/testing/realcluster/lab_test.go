//go:build e2e

package realcluster

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

type object = testcloud.Object

var lab = filepath.Join(testcloud.Root, "testdata", "lab", "lab")

// execute runs a program in the lab's own environment. Its requests do not pass the harness's proxy, so nothing undoes them.
func execute(input string, args ...string) scenario.Result {
	var stdout, stderr strings.Builder
	// Not the test's context: that has ended by the time clean-up runs.
	command := exec.Command("bash", append([]string{"-c", `eval "$("$0" env)" && exec "$@"`, lab}, args...)...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := command.Run(); err != nil {
		fmt.Fprintln(&stderr, err)
	}
	return scenario.Result{Code: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// feed is execute for a program that must succeed. It returns the output.
func feed(t *testing.T, input string, args ...string) string {
	t.Helper()
	result := execute(input, args...)
	if result.Code != 0 {
		t.Fatalf("%s: exit %d\n%s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

func run(t *testing.T, args ...string) string {
	t.Helper()
	return feed(t, "", args...)
}

// get is `kubectl get`, decoded.
func get(t *testing.T, args ...string) (o object) {
	t.Helper()
	if err := json.Unmarshal([]byte(run(t, slices.Concat([]string{"kubectl", "get", "-o", "json"}, args)...)), &o); err != nil {
		t.Fatal(err)
	}
	return o
}

// eventually polls until nothing is amiss, and else fails with what was amiss last. The limit is for a very busy machine.
func eventually(t *testing.T, what string, amiss func() string) {
	t.Helper()
	start := time.Now()
	for problem := amiss(); problem != ""; problem = amiss() {
		if time.Since(start) > 6*time.Minute {
			t.Fatalf("timed out waiting for %s: %s", what, problem)
		}
		time.Sleep(time.Second)
	}
	t.Logf("%3.0f s for %s", time.Since(start).Seconds(), what)
}

// unless is empty if the condition holds, and else describes the state.
func unless(holds bool, state ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintln(state...)
}

// startController starts one of the lab's controllers until the test ends.
func startController(t *testing.T, name, context string, args ...string) {
	t.Helper()
	t.Cleanup(func() { run(t, lab, "controller", "stop", name, context) })
	run(t, append([]string{lab, "controller", "start", name, context}, args...)...)
}

func wantExit(t *testing.T, code int, result scenario.Result) scenario.Result {
	t.Helper()
	if result.Code != code {
		t.Fatalf("exit %d, want %d\n%s%s", result.Code, code, result.Stdout, result.Stderr)
	}
	return result
}

// causes lists the rules of a report's errors that no other finding explains.
func causes(report object) (rules []string) {
	for _, finding := range report.Objects("findings") {
		if finding["severity"] == "error" && len(finding.Texts("caused_by")) == 0 {
			rules = append(rules, finding.Text("rule"))
		}
	}
	slices.Sort(rules)
	return slices.Compact(rules)
}

func wantCauses(t *testing.T, check scenario.Result, rules ...string) {
	t.Helper()
	if got := causes(wantExit(t, 3, check).JSON()); !slices.Equal(got, rules) {
		t.Fatalf("the causes are %q, want %q\n%s", got, rules, check.Stdout)
	}
}
