package apply

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockPause is how often a process that waits for a lock tries again.
const lockPause = 100 * time.Millisecond

// lock waits until no other process on this machine is changing the same cluster or adding to the same journal.
// It reports whether it had to wait, in which case the plan is out of date. Journal.Close releases the locks.
func (r *run) lock(ctx context.Context) (waited bool, err error) {
	j := r.Journal
	if len(j.locks) > 0 {
		return false, nil
	}
	take := func(path string) error {
		lock, err := takeLock(ctx, path, func() {
			if !waited {
				r.note("Waiting for another apply or undo, which is changing this cluster or using this journal.")
			}
			waited = true
		})
		if err == nil {
			j.locks = append(j.locks, lock)
		}
		return err
	}
	// A pod may have no state directory. The verbs are safe beside other writers, so this lock only saves them work.
	if directory, err := stateDirectory(); err == nil {
		target := sha256.Sum256(fmt.Append(nil, j.Cloud.ProjectID, "/", j.Cloud.Region, "/", j.Cluster.UID))
		_ = take(filepath.Join(directory, fmt.Sprintf("apply-%x.lock", target[:8])))
	}
	// The lock is a file of its own, since tidying a journal replaces the journal's file.
	path := j.path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	switch err := take(path + ".lock"); {
	case ctx.Err() != nil:
		return waited, errInterrupted
	case err != nil:
		return waited, j.writeError(err)
	}
	changed, err := j.reload()
	return waited || changed, err
}

func takeLock(ctx context.Context, path string, onWait func()) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(path)
		locked, err := lock.TryLock()
		if err == nil && !locked {
			onWait()
			_, err = lock.TryLockContext(ctx, lockPause)
		}
		if err != nil {
			return nil, err
		}
		// The previous holder removes the file. A lock on a removed file keeps nobody out.
		held, err := lock.Stat()
		if err != nil {
			_ = lock.Unlock()
			return nil, err
		}
		if named, err := os.Stat(path); err == nil && os.SameFile(held, named) {
			return lock, nil
		}
		_ = lock.Unlock()
	}
}

func releaseLock(lock *flock.Flock) {
	// Windows refuses to remove an open file. The file then stays, and does no harm.
	_, _ = os.Remove(lock.Path()), lock.Unlock()
}
