package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// live is the connection to the APIs.
type live struct {
	*collect.Connection
	app *app
	// wanted blocks until the policies are compiled.
	wanted func() ([]string, error)
}

// fresh takes a new snapshot of the session's sources.
func (l *live) fresh(ctx context.Context) (state *snapshot.Snapshot, err error) {
	err = l.app.limited(ctx, func(ctx context.Context) error {
		state, err = l.read(ctx)
		return err
	})
	return state, err
}

// read comes after logging in, so its progress cannot cover a prompt.
func (l *live) read(ctx context.Context) (*snapshot.Snapshot, error) {
	defer l.app.progress.show("Reading the cluster and the cloud")()
	return l.Snapshot(ctx, l.wanted)
}

func (s *session) openLive(ctx context.Context, req request, engineFor func(kubeContext string) (*policy.Engine, error)) error {
	kubeContext := ""
	if !req.cloudOnly {
		kubeContext = collect.ContextName(s.app.flags.kube)
	}
	options, err := s.collectOptions(req, kubeContext)
	if err != nil {
		return err
	}
	engine := sync.OnceValues(func() (*policy.Engine, error) { return engineFor(kubeContext) })
	s.live = &live{app: s.app, wanted: sync.OnceValues(func() ([]string, error) {
		compiled, err := engine()
		switch {
		case err != nil:
			return nil, err
		case req.sources != nil:
			return req.sources(compiled), nil
		}
		return compiled.Sources(), nil
	})}

	// A mistake in a policy or in --rule is reported at once, also while the cloud hangs.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		if _, err := s.live.wanted(); err != nil {
			cancel()
		}
	}()
	readErr := s.app.limited(ctx, func(ctx context.Context) (err error) {
		if s.live.Connection, err = collect.Connect(ctx, options); err == nil {
			s.state, err = s.live.read(ctx)
		}
		return err
	})
	s.engine, err = engine()
	return cmp.Or(err, readErr)
}

func (s *session) collectOptions(req request, kubeContext string) (collect.Options, error) {
	flags, configured := &s.app.flags, s.config.For(kubeContext)
	if flags.fromCluster && flags.cluster.Cloud != "" {
		return collect.Options{}, errors.New("--os-cloud and --os-from-cluster each name credentials; give one of them")
	}
	// The config's region belongs to the config's cloud.
	if configured.Cloud != "" && flags.cluster.Cloud != "" && flags.cluster.Cloud != configured.Cloud {
		configured.Region = ""
	}
	options := collect.Options{
		Kube:                 flags.kube,
		ManagementContext:    flags.managementContext,
		ManagementKubeconfig: flags.managementKubeconfig,
		PeerContexts:         flags.peerContexts,
		PeerKubeconfigs:      flags.peerKubeconfigs,
		Cloud:                cmp.Or(flags.cluster.Cloud, configured.Cloud),
		Region:               cmp.Or(flags.cluster.Region, configured.Region),
		FromCluster:          flags.fromCluster,
		AskPassword:          s.app.passwordPrompt(),
		CloudOnly:            req.cloudOnly,
		CAPICluster:          req.capiCluster,
		OnSource:             func(name string, _ snapshot.Source, took time.Duration) { s.app.timed("source", name, took) },
	}
	for _, kind := range s.config.Collect {
		options.Kinds = append(options.Kinds, collect.Kind{Group: kind.Group, Resource: kind.Resource})
	}
	return options, nil
}

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	descriptor := int(file.Fd())
	return descriptor, term.IsTerminal(descriptor)
}

// passwordPrompt is nil unless a person is there to answer. The clouds.yaml that Horizon gives out has no password.
func (a *app) passwordPrompt() func(string) (string, error) {
	keyboard, typing := terminal(a.in)
	if _, watching := terminal(a.errOut); !typing || !watching {
		return nil
	}
	return func(prompt string) (string, error) {
		// In raw mode Ctrl-C is a key, so it cannot end the program with the echo still off.
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(keyboard, before) }()
		password, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{a.in, a.errOut}, "").ReadPassword(report.Escape(prompt))
		if errors.Is(err, io.EOF) {
			_, _ = fmt.Fprint(a.errOut, "\r\n")
			return "", nil
		}
		return password, err
	}
}
