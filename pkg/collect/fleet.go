package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

// Fleet is what many connections share: logins, clients of management clusters, and each cloud's bound on requests.
// It is safe for concurrent use.
type Fleet struct {
	gates      httpapi.Gates
	refused    Passwords
	logins     recent[*openstack.Client]
	management recent[cluster]

	promptLock sync.Mutex
	passwords  map[string]string
}

// NewFleet returns a Fleet for Options.Fleet.
func NewFleet() *Fleet { return &Fleet{passwords: map[string]string{}} }

// logIn shares a client among connections with the same credentials. It also works on a nil Fleet.
func (f *Fleet) logIn(ctx context.Context, config openstack.Config, limits Limits) (*openstack.Client, error) {
	if f == nil {
		return openstack.Connect(ctx, config, limits)
	}
	config.Gates, config.Passwords = &f.gates, cmp.Or(config.Passwords, &f.refused)
	// JSON leaves out some of the credentials, and %v would print the scope's address.
	auth := config.Auth
	auth.Scope = nil
	settings, err := json.Marshal([]any{config.Origin, config.Auth.Scope, config.OIDC, config.Region, config.Interfaces, config.Endpoints, config.MoreServices})
	if err != nil {
		return nil, err
	}
	return f.logins.get(fmt.Sprintf("%#v %s", auth, settings), func() (*openstack.Client, error) { return openstack.Connect(ctx, config, limits) })
}

// askOnce shows one prompt at a time, and each prompt only once.
func (f *Fleet) askOnce(ask func(prompt string) (string, error)) func(prompt string) (string, error) {
	if f == nil || ask == nil {
		return ask
	}
	return func(prompt string) (password string, err error) {
		f.promptLock.Lock()
		defer f.promptLock.Unlock()
		password, asked := f.passwords[prompt]
		if !asked {
			if password, err = ask(prompt); err == nil {
				f.passwords[prompt] = password
			}
		}
		return password, err
	}
}

const (
	// keepValue is short enough for a long-running process to notice a new catalog or kubeconfig.
	keepValue = 10 * time.Minute
	// keepFailure stops the clusters of one run from each waiting for the same failure.
	keepFailure = 10 * time.Second
)

// recent remembers outcomes for a while, and makes each only once however many ask at the same time.
type recent[T any] struct{ entries sync.Map }

type recentEntry[T any] struct {
	lock    sync.Mutex
	value   T
	err     error
	expires time.Time
}

func (r *recent[T]) get(key string, produce func() (T, error)) (T, error) {
	stored, _ := r.entries.LoadOrStore(key, &recentEntry[T]{})
	entry := stored.(*recentEntry[T])
	entry.lock.Lock()
	defer entry.lock.Unlock()
	if time.Now().Before(entry.expires) {
		return entry.value, entry.err
	}
	switch entry.value, entry.err = produce(); {
	case entry.err == nil:
		entry.expires = time.Now().Add(keepValue)
	case !errors.Is(entry.err, context.Canceled):
		entry.expires = time.Now().Add(keepFailure)
	}
	return entry.value, entry.err
}
