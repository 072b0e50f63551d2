package plan_test

import (
	"os/exec"
	"strings"
	"testing"
)

// Judging and planning make no request. The import graph keeps it so.
func TestPolicyAndPlanLinkNoClient(t *testing.T) {
	listed, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../policy").Output()
	if err != nil || !strings.Contains(string(listed), "/pkg/internal/verbs\n") {
		t.Fatalf("%v: %s", err, listed)
	}
	for name := range strings.FieldsSeq(string(listed)) {
		for _, client := range []string{"/pkg/internal/client/", "/pkg/collect", "gophercloud", "k8s.io/client-go/rest"} {
			if strings.Contains(name, client) {
				t.Errorf("they link %s", name)
			}
		}
	}
}
