package cli

import (
	"context"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func (a *app) applier(connection *collect.Connection, journal *apply.Journal) *apply.Applier {
	applier := apply.New(connection, journal)
	applier.Note = func(line string) { a.note("%s", line) }
	return applier
}

// interruptible turns the first Ctrl-C into a cancellation. A second one ends the process, which the journal allows for.
func (a *app) interruptible(ctx context.Context) (_ context.Context, stop func()) {
	// A signal that nohup or the shell ignores for us stays ignored.
	signals := slices.DeleteFunc([]os.Signal{os.Interrupt, syscall.SIGHUP}, signal.Ignored)
	ctx, release := signal.NotifyContext(ctx, append(signals, syscall.SIGTERM)...)
	forget := context.AfterFunc(ctx, func() {
		release()
		a.note("Interrupted: finishing the write in hand. Press Ctrl-C again to stop at once.")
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

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWord quotes a path that is printed for pasting.
func shellWord(word string) string {
	// On Windows a backslash separates folders. In every other shell it escapes the next character.
	if plainWord.MatchString(word) || runtime.GOOS == "windows" && plainWord.MatchString(strings.ReplaceAll(word, `\`, "/")) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

func (a *app) printOutcomes(result *apply.Result, format string) error {
	if format == "json" || format == "yaml" {
		return report.Document(a.out, format, report.Outcome{APIVersion: snapshot.APIVersion, Kind: "Outcome", Applied: result})
	}
	return report.Applied(a.out, result, a.style(format))
}
