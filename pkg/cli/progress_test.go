package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestProgressShowsOnlyOnASlowStepAndLeavesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		a := &app{errOut: &screen, progress: progress{out: &screen, interval: time.Second}}

		stop := a.progress.show("Reading")
		time.Sleep(900 * time.Millisecond)
		stop()

		stop = a.progress.show("Checking")
		a.timed("rule", "one", 0)
		a.timed("rule", "two", 0)
		time.Sleep(1500 * time.Millisecond)
		a.note("a warning")
		time.Sleep(time.Second)
		stop()

		wipe := "\r" + strings.Repeat(" ", len("Checking: 1s, 2 rules done")) + "\r"
		if want := "\rChecking: 1s, 2 rules done" + wipe + "a warning\n\rChecking: 2s, 2 rules done" + wipe; screen.String() != want {
			t.Errorf("got %q, want %q", screen.String(), want)
		}
	})
}
