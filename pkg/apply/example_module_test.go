package apply_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestTheExampleRepairsARoute(t *testing.T) {
	cloud := testcloud.Start(t, testcloud.Options{})
	cloud.Setenv()
	cloud.RemoveRoute("alpha", "10.244.2.0/24")
	var out strings.Builder
	if err := repairRoutes(t.Context(), filepath.Join(t.TempDir(), "journal.jsonl"), &out); err != nil {
		t.Fatal(err)
	}
	if want := "error routes/missing-route Node/alpha-2\n1 done; healthy: true\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}

// Go refuses another module's use of an internal package, so this fails if the example needs one.
func TestTheExampleCompilesInAnotherModule(t *testing.T) {
	const module = "github.com/kubectl-openstack/kubectl-openstack"
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	other := t.TempDir()
	copyFile := func(from, to string, edit func(string) string) {
		text, err := os.ReadFile(filepath.Join(root, from))
		if err == nil {
			err = os.WriteFile(filepath.Join(other, to), []byte(edit(string(text))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	unchanged := func(text string) string { return text }
	copyFile("pkg/apply/example_test.go", "example.go", unchanged)
	copyFile("go.sum", "go.sum", unchanged)
	copyFile("go.mod", "go.mod", func(text string) string {
		return strings.Replace(text, "module "+module, "module example.com/other", 1) +
			"\nrequire " + module + " v0.0.0\n\nreplace " + module + " => " + strconv.Quote(root) + "\n"
	})
	build := exec.CommandContext(t.Context(), "go", "build", ".")
	build.Dir = other
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
