package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func (a *app) applier(connection *collect.Connection, journal *apply.Journal) *apply.Applier {
	return &apply.Applier{
		Clients: &verbs.Clients{OpenStack: connection.OpenStack, Cluster: connection.Kube, Management: connection.Management},
		Journal: journal,
		Note:    func(line string) { a.note("%s", line) },
	}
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
	directory, err := stateDirectory()
	if err != nil {
		return "", fmt.Errorf("there is no place for the journal: %w; give --journal FILE", err)
	}
	name := time.Now().UTC().Format("20060102-150405") + "-" + strings.ToLower(rand.Text()[:6]) + ".jsonl"
	return filepath.Join(directory, "kubectl-openstack", "journals", name), nil
}

func stateDirectory() (string, error) {
	if directory := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(directory) {
		return directory, nil
	}
	if runtime.GOOS == "windows" {
		return os.UserCacheDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./\\-]+$`)

// shellWord quotes a path that is printed for pasting.
func shellWord(word string) string {
	if plainWord.MatchString(word) {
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
