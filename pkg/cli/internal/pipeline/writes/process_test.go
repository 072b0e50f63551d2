//go:build unix

package writes_test

import (
	"bytes"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// watcher is a process's standard error, which closes heard once it holds a phrase.
type watcher struct {
	text   bytes.Buffer
	phrase string
	heard  chan struct{}
	once   sync.Once
	lock   sync.Mutex
}

func (w *watcher) Write(data []byte) (int, error) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.text.Write(data); strings.Contains(w.text.String(), w.phrase) {
		w.once.Do(func() { close(w.heard) })
	}
	return len(data), nil
}

func TestASignalDuringAWriteLeavesAJournalThatUndoesAndARerunThatConverges(t *testing.T) {
	// A child inherits an ignored SIGINT, as under nohup. It does not inherit a handler.
	handled := make(chan os.Signal, 1)
	signal.Notify(handled, os.Interrupt)
	defer signal.Stop(handled)
	for signal, wantCode := range map[syscall.Signal]int{syscall.SIGINT: 1, syscall.SIGKILL: -1} {
		t.Run(signal.String(), func(t *testing.T) {
			world := scenario.Fake(t, testcloud.Options{})
			r := newRig(t, world.Cloud)
			r.breakEveryWay()
			start := r.items()

			command := world.Command("reconcile", "--apply", "--journal", r.journal)
			stderr, started := &watcher{phrase: "Interrupted", heard: make(chan struct{})}, make(chan *os.Process, 1)
			command.Stderr = stderr
			r.Intercept(after(`^PUT network .*/ports/`, 1, func() {
				if err := (<-started).Signal(signal); err == nil && signal == syscall.SIGINT {
					<-stderr.heard
				}
			}))
			if err := command.Start(); err != nil {
				t.Fatal(err)
			}
			started <- command.Process
			_ = command.Wait()
			said := stderr.text.String()
			if code := command.ProcessState.ExitCode(); code != wantCode {
				t.Fatalf("exit code %d:\n%s", code, said)
			}
			if signal == syscall.SIGINT && (strings.Count(said, "+ Port/") != 1 || !strings.Contains(said, "undo "+r.journal)) {
				t.Errorf("it must finish that write alone, and name the journal:\n%s", said)
			}
			r.reconcile()
			r.undo()
			r.wantItems("after undo", start)
		})
	}
}

func TestTwoAppliesAtOnce(t *testing.T) { twoAppliesAtOnce(t, scenario.Fake(t, testcloud.Options{})) }

// twoAppliesAtOnce starts two processes together, first with one journal and then with two.
func twoAppliesAtOnce(t *testing.T, world *scenario.World) {
	r := newRig(t, world.Cloud)
	r.RemoveRules("alpha-nodes", object{"remote_ip_prefix": "10.244.0.0/16"})
	start := r.items()
	for _, journals := range [][]string{{r.journal, r.journal}, {r.journal + "-a", r.journal + "-b"}} {
		// The first write waits until the other process has made its plan and is waiting for the lock.
		waiting := &watcher{phrase: "Waiting for another apply", heard: make(chan struct{})}
		r.Intercept(before(`^POST network .*/security-groups`, 1, func() {
			select {
			case <-waiting.heard:
			case <-time.After(time.Minute):
				t.Error("neither apply waited for the other")
			}
		}))
		var both sync.WaitGroup
		for _, journal := range journals {
			command := world.Command("reconcile", "--apply", "--grace=0s", "--rule=connectivity/pod-traffic", "--journal", journal)
			command.Stderr = waiting
			both.Go(func() {
				if err := command.Run(); err != nil {
					t.Error(err)
				}
			})
		}
		both.Wait()
		if groups := r.ownGroups(); groups != 1 || t.Failed() {
			t.Fatalf("%d groups:\n%s", groups, &waiting.text)
		}
		for _, r.journal = range journals {
			if _, err := os.Stat(r.journal); err == nil {
				r.undo()
			}
		}
		r.wantItems("after undo", start)
	}
	if locks, _ := filepath.Glob(filepath.Join(filepath.Dir(r.journal), "*.lock")); len(locks) > 0 {
		t.Errorf("it left %v", locks)
	}
}

func TestAClosedPipeStopsAnApply(t *testing.T) { closedPipe(t, scenario.Fake(t, testcloud.Options{})) }

// closedPipe does what "reconcile --apply 2>&1 | head" does.
func closedPipe(t *testing.T, world *scenario.World) {
	r := newRig(t, world.Cloud)
	r.breakEveryWay()
	start := r.items()
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Close() }()
	command := world.Command("reconcile", "--apply", "--grace=0s", "--journal", r.journal)
	command.Stdout, command.Stderr = writer, writer
	r.Intercept(before(`^PUT network .*/ports/`, 1, func() { _ = reader.Close() }))
	_ = command.Run()
	text, _ := os.ReadFile(r.journal)
	begun, ended := bytes.Count(text, []byte(`"event":"begin"`)), bytes.Count(text, []byte(`"event":"end"`))
	if code := command.ProcessState.ExitCode(); code != 1 || begun != ended || r.has("route 10.244.2.0/24") {
		t.Errorf("want exit 1 after the write in hand; got %s, with %d actions begun and %d ended", command.ProcessState, begun, ended)
	}
	r.undo()
	r.wantItems("after undo", start)
}
