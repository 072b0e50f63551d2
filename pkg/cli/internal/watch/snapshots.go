package watch

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// historyBytes bounds one cluster's history, so that a large cluster cannot fill the volume that the journals need too.
const historyBytes = 512 << 20

// snapshots keeps one for each change of the cluster. The files' names sort by time.
type snapshots struct {
	directory string
	most      int
	last      *snapshot.Snapshot
	unsaved   bool
}

// keep returns what has changed since the last call, leaving out the rest of the project.
func (h *snapshots) keep(state *snapshot.Snapshot, findingsChanged bool) (changes []diff.Change, err error) {
	if h.most == 0 {
		return nil, nil
	}
	if h.last == nil {
		// After a restart every finding seems new, so only the snapshots count.
		h.last, findingsChanged = h.latest(), false
	}
	last := h.last
	// The new snapshot serves as well for comparing, and the old one can be freed.
	if h.last = state; last != nil {
		changes = ownChanges(last, state)
		if !findingsChanged && !h.unsaved && len(changes) == 0 && sameSources(last, state) {
			return nil, nil
		}
	}
	if err = os.MkdirAll(h.directory, 0o700); err == nil {
		path := filepath.Join(h.directory, h.nextName(state))
		err = textfile.Write(path, func(out io.Writer) error { return report.Document(out, "json", state) })
	}
	if h.unsaved = err != nil; h.unsaved {
		return changes, ownErrorf("cannot keep a snapshot in %s: %w", h.directory, err)
	}
	return changes, h.prune()
}

func sameSources(before, after *snapshot.Snapshot) bool {
	for name, source := range after.Sources {
		if before.Source(name).State != source.State {
			return false
		}
	}
	return true
}

// nextName numbers the snapshots of one second, such as those before and after a repair.
func (h *snapshots) nextName(state *snapshot.Snapshot) string {
	second, files := state.TakenAt.UTC().Format("20060102T150405Z"), h.files()
	for number := 999; ; number-- {
		if name := fmt.Sprintf("%s-%03d.json", second, number-1); number == 0 || slices.Contains(files, name) {
			return fmt.Sprintf("%s-%03d.json", second, number)
		}
	}
}

// files has the oldest first, and only those that watch itself has named.
func (h *snapshots) files() []string {
	names, _ := fs.Glob(os.DirFS(h.directory), "????????T??????Z-???.json")
	return names
}

// latest is nil if there is no snapshot that can be read.
func (h *snapshots) latest() *snapshot.Snapshot {
	files := h.files()
	if len(files) == 0 {
		return nil
	}
	text, _ := textfile.Read(filepath.Join(h.directory, files[len(files)-1]), textfile.MaxDocument)
	state, _ := snapshot.Parse(text)
	return state
}

// prune lets the size take away all but the last two snapshots, which `diff` needs.
func (h *snapshots) prune() error {
	var kept, size int64
	for _, name := range slices.Backward(h.files()) {
		path := filepath.Join(h.directory, name)
		if info, err := os.Stat(path); err == nil {
			kept, size = kept+1, size+info.Size()
		}
		if kept > int64(h.most) || kept > 2 && size > historyBytes {
			if err := os.Remove(path); err != nil {
				return ownErrorf("cannot remove an old snapshot: %w", err)
			}
		}
	}
	return nil
}
