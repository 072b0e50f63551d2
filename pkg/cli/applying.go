package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// noteOrStop returns the function that prints an apply's progress. If nobody reads the progress any more,
// as after "| head", the function cancels the context, which stops the apply as Ctrl-C does.
func (a *app) noteOrStop(ctx context.Context) (context.Context, func(line string)) {
	// By default a write to a closed pipe ends the process. The signal itself cannot mean "stop": a broken socket sends it too.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, cancel := context.WithCancel(ctx)
	// The default timeout must not cut a long repair in two.
	if a.deadline.given && a.deadline.timeout > 0 {
		a.deadline.instead(func() {
			cancel()
			a.note("Gave up after %s; raise --timeout. A write that has started will be finished.", a.deadline.timeout)
		})
	}
	return ctx, func(line string) {
		a.progress.pause(func() {
			if _, err := fmt.Fprintln(a.errOut, report.Escape(line)); errors.Is(err, syscall.EPIPE) {
				cancel()
			}
		})
	}
}

// noteUndo gives the undo command, and only if there is something that it can reverse.
func (a *app) noteUndo(result *apply.Result, undo string) {
	if result.Undo == nil || result.Undo.Reversible == 0 {
		return
	}
	if permanent := len(result.Undo.Permanent); permanent > 0 {
		a.note("To reverse %d of the %d changes: %s", result.Undo.Reversible, result.Undo.Reversible+permanent, undo)
		return
	}
	a.note("To reverse it: %s", undo)
}

// interruptible turns the first Ctrl-C into a cancellation. A second one ends the process, which the journal allows for.
func (a *app) interruptible(ctx context.Context) (_ context.Context, stop func()) {
	a.deadline.lift()
	// A signal that nohup or the shell ignores for us stays ignored.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, release := signal.NotifyContext(ctx, append(signals, syscall.SIGTERM)...)
	forget := context.AfterFunc(ctx, func() {
		release()
		a.note("Interrupted. A write that has started will be finished. Press Ctrl-C again to stop at once.")
	})
	return ctx, func() {
		forget()
		release()
	}
}

// journalPath is the given one, or a new file in the user's state directory.
func journalPath(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	return apply.NewJournalPath("")
}

// shellWord quotes a path that is printed for pasting.
func shellWord(word string) string { return command.Quote(word) }

func (a *app) printOutcomes(result *apply.Result, format string) error {
	document := report.Outcome{APIVersion: snapshot.APIVersion, Kind: "Outcome", Applied: result}
	return a.print(format, document, func(out io.Writer, style report.Style) error { return report.Applied(out, result, style) })
}
