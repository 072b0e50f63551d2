//go:build e2e

package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Tofu is a working directory of OpenTofu, with the OpenStack provider and a World's credentials.
type Tofu struct {
	Dir   string
	t     *testing.T
	world *World
}

// NewTofu returns an initialised directory with no resources.
func NewTofu(t *testing.T, w *World) *Tofu {
	t.Helper()
	program, err := exec.LookPath("tofu")
	if err != nil {
		t.Fatalf("run make e2e, which installs OpenTofu: %v", err)
	}
	program, _ = filepath.EvalSymlinks(program)
	tofu := &Tofu{t.TempDir(), t, w}
	tofu.Write("cli.tfrc", fmt.Sprintf("provider_installation {\n filesystem_mirror {\n path = %q\n }\n}\n", filepath.Join(program, "../../plugins")))
	tofu.Write("provider.tf", "terraform {\n required_providers {\n openstack = { source = \"registry.terraform.io/hashicorp/openstack\" }\n }\n}\n"+
		"provider \"openstack\" {\n use_octavia = true\n}\n")
	tofu.Run("init")
	return tofu
}

// Write saves a file in the directory, and returns its path.
func (tofu *Tofu) Write(name, text string) string {
	tofu.t.Helper()
	path := filepath.Join(tofu.Dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tofu.t.Fatal(err)
	}
	return path
}

// Command is a run of OpenTofu that may fail.
func (tofu *Tofu) Command(args ...string) *exec.Cmd {
	command := exec.CommandContext(tofu.t.Context(), "tofu", args...)
	command.Dir = tofu.Dir
	command.Env = append(tofu.world.Env(), "HOME="+tofu.Dir, "TF_CLI_CONFIG_FILE="+filepath.Join(tofu.Dir, "cli.tfrc"), "TF_CLI_ARGS=-no-color")
	return command
}

// Run wants OpenTofu to succeed, and returns its output.
func (tofu *Tofu) Run(args ...string) string {
	tofu.t.Helper()
	var stderr strings.Builder
	command := tofu.Command(args...)
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		tofu.t.Fatalf("tofu %v: %v\n%s%s", args, err, output, &stderr)
	}
	return string(output)
}
