// Package scenario runs the real binary against the in-process cloud or the lab,
// from Go tests and from the scripts in testdata/scenarios.
package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// World is a cloud with its clusters, and the binary to run against them.
type World struct {
	*testcloud.Cloud
	t    testing.TB
	home string
	// lab is nil for the in-process cloud.
	lab *lab
}

// Fake starts an in-process cloud.
func Fake(t testing.TB, options testcloud.Options) *World {
	t.Helper()
	return &World{Cloud: testcloud.Start(t, options), t: t, home: t.TempDir()}
}

// Result is how a run of the binary ended.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// JSON is the standard output, decoded; nil if it is not a JSON object.
func (r Result) JSON() testcloud.Object {
	var o testcloud.Object
	_ = json.Unmarshal([]byte(r.Stdout), &o)
	return o
}

// Command prepares a run of the binary, with nothing of the user's own environment.
func (w *World) Command(args ...string) *exec.Cmd {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), Binary(w.t), args...)
	command.Dir, command.Env = w.home, append(w.Env(), "HOME="+w.home)
	return command
}

// Run runs the plugin to its end.
func (w *World) Run(args ...string) Result {
	w.t.Helper()
	return w.RunIn(w.home, args...)
}

// RunIn is Run in another working directory.
func (w *World) RunIn(dir string, args ...string) (result Result) {
	w.t.Helper()
	if invocation := (Invocation{Args: args, Env: append(w.Env(), "HOME="+w.home), Dir: dir}); warm.dir != "" && w.lab == nil && !invocation.isCold() {
		err := warm.with(func(socket string) (err error) {
			result, err = callWarm(socket, invocation)
			return err
		})
		if err != nil {
			w.t.Fatal(err)
		}
		return result
	}
	var stdout, stderr bytes.Buffer
	command := w.Command(args...)
	command.Dir = dir
	command.Stdout, command.Stderr = &stdout, &stderr
	code, err := exitCode(command.Run())
	if err != nil {
		w.t.Fatal(err)
	}
	return Result{code, stdout.String(), stderr.String()}
}

func exitCode(err error) (int, error) {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode(), nil
	}
	return 0, err
}

// Binary builds kubectl-openstack, once, and returns its path.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	// go test reuses a result unless a file that the test looked at has changed.
	for _, dir := range []string{"cmd", "pkg", "policies"} {
		_ = filepath.WalkDir(filepath.Join(testcloud.Root, dir), func(path string, _ fs.DirEntry, _ error) error {
			_, _ = os.Stat(path)
			return nil
		})
	}
	// A fixed path saves linking again when nothing has changed.
	dir := filepath.Join(testcloud.Root, "bin", "test")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(dir, "lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()
	path := filepath.Join(dir, "kubectl-openstack")
	command := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "./cmd/kubectl-openstack")
	command.Dir = testcloud.Root
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building the binary: %w\n%s", err, output)
	}
	return path, nil
})
