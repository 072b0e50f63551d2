//go:build unix

package apply_test

import (
	"bytes"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// watcher is a process's standard error, which closes heard once it holds a phrase.
type watcher struct {
	text   bytes.Buffer
	phrase string
	heard  chan struct{}
	once   sync.Once
}

func (w *watcher) Write(data []byte) (int, error) {
	if w.text.Write(data); strings.Contains(w.text.String(), w.phrase) {
		w.once.Do(func() { close(w.heard) })
	}
	return len(data), nil
}

func TestASignalDuringAWriteLeavesAJournalThatUndoesAndARerunThatConverges(t *testing.T) {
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
