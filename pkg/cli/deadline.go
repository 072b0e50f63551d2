package cli

import (
	"fmt"
	"sync"
	"time"
)

// leeway lets a step that heeds the timeout end with its own, more telling error.
const leeway = time.Second

// deadline ends a command that does not heed --timeout, such as one that waits for a pipe or a credential plugin.
type deadline struct {
	timeout time.Duration
	// given is set if the timeout is the user's, and not the default.
	given  bool
	passed chan struct{}

	mutex    sync.Mutex
	timer    *time.Timer
	at       time.Time
	stopping *time.Timer
}

func (d *deadline) start(timeout time.Duration, given bool) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.timeout, d.given = timeout, given; timeout > 0 {
		d.at = time.Now().Add(timeout).Add(leeway)
		d.timer = time.AfterFunc(time.Until(d.at), sync.OnceFunc(func() { close(d.passed) }))
	}
}

// allow moves the deadline for a step that has a limit of its own, so that a slow API costs its answer and not the report.
func (d *deadline) allow(duration time.Duration) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if at := time.Now().Add(duration).Add(leeway); d.timer != nil && at.After(d.at) {
		d.at = at
		d.timer.Reset(time.Until(at))
	}
}

// lift is for a command that must not be abandoned, because it writes or is meant to go on.
func (d *deadline) lift() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.timer != nil {
		d.timer.Stop()
		d.timer = nil
	}
}

// instead has a command that has lifted the deadline stop by itself, once the timeout has passed from now.
func (d *deadline) instead(stop func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.stopping = time.AfterFunc(d.timeout, stop)
}

// liftDefault is for printing, which a pager may hold up for as long as its user reads.
func (d *deadline) liftDefault() {
	if !d.given {
		d.lift()
	}
}

// run returns when the command does, or when the deadline passes. The process is then about to end.
func (d *deadline) run(command func() error) error {
	d.passed = make(chan struct{})
	defer d.lift()
	done := make(chan error, 1)
	go func() { done <- command() }()
	select {
	case err := <-done:
		if d.stopping != nil {
			d.stopping.Stop()
		}
		return err
	case <-d.passed:
		return fmt.Errorf("gave up after %s; raise --timeout", d.timeout)
	}
}
