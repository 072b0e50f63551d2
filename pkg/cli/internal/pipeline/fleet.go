package pipeline

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Fleet chooses many clusters. Exactly one of Contexts, CAPIClusters and Folder is set.
type Fleet struct {
	// Base holds what all members share.
	Base Target
	// Contexts are globs over the contexts of the kubeconfig.
	Contexts []string
	// CAPIClusters are globs over the management cluster's Clusters, as NAMESPACE/NAME.
	CAPIClusters []string
	// Folder holds one saved snapshot in each of its *.json files.
	Folder string
}

// Member is one cluster of a fleet.
type Member struct {
	// Name is the context, the Cluster as NAMESPACE/NAME, or what the saved snapshot calls its cluster.
	Name   string
	Target Target
	// Err says why the member cannot be read.
	Err error

	// saved is set for a member that comes from a file.
	saved *savedMember
}

// Members lists the fleet by name, and reads no workload cluster. A glob that matches nothing is an error.
// The members of one call share their logins and the limits on requests.
func (r *Runner) Members(ctx context.Context, fleet Fleet) (members []Member, err error) {
	fleet.Base.Connect.Fleet = collect.NewFleet()
	switch {
	case fleet.Folder != "":
		members, err = savedMembers(ctx, fleet)
	case len(fleet.CAPIClusters) > 0:
		err = r.Limit(ctx, func(ctx context.Context) error {
			members, err = r.capiMembers(ctx, fleet)
			return err
		})
	default:
		members, err = contextMembers(fleet)
	}
	slices.SortStableFunc(members, func(a, b Member) int { return strings.Compare(a.Name, b.Name) })
	return members, err
}

func contextMembers(fleet Fleet) ([]Member, error) {
	contexts, err := collect.Contexts(fleet.Base.Connect.Kube)
	if err != nil {
		return nil, err
	}
	if len(contexts) == 0 {
		return nil, errors.New("the kubeconfig has no contexts; set KUBECONFIG or pass --kubeconfig")
	}
	choice := newChoice(fleet.Contexts)
	var members []Member
	for _, name := range contexts {
		if choice.matches(name) {
			member := Member{Name: name, Target: fleet.Base}
			member.Target.Connect.Context = name
			members = append(members, member)
		}
	}
	return members, choice.unmatched("context", "list them with: kubectl config get-contexts")
}

func (r *Runner) capiMembers(ctx context.Context, fleet Fleet) ([]Member, error) {
	base, choice := fleet.Base.Connect, newChoice(fleet.CAPIClusters)
	// The management cluster's own cloud and peers in the config are not those of its workload clusters.
	if base.ManagementContext == "" && base.ManagementKubeconfig == "" {
		base.ManagementContext = r.config.For(fleet.Base.Context()).ManagementContext
	}
	found, err := collect.CAPIClusters(ctx, base, choice.matches)
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(found))
	for i, options := range found {
		members[i] = Member{Name: options.CAPICluster, Target: fleet.Base}
		members[i].Target.Connect = options
	}
	return members, choice.unmatched("Cluster", "list them as NAMESPACE/NAME with: kubectl get clusters --all-namespaces")
}

// choice matches names to globs, and remembers which globs have matched.
type choice struct {
	patterns []string
	globs    []*regexp.Regexp
	used     []bool
	seen     []string
}

func newChoice(patterns []string) *choice {
	c := &choice{patterns: patterns, used: make([]bool, len(patterns))}
	for _, pattern := range patterns {
		c.globs = append(c.globs, names.Glob(strings.TrimSpace(pattern)))
	}
	return c
}

func (c *choice) matches(name string) (matched bool) {
	c.seen = append(c.seen, name)
	for i, glob := range c.globs {
		if glob.MatchString(name) {
			c.used[i], matched = true, true
		}
	}
	return matched
}

// unmatched keeps a typing mistake from leaving a cluster out of a fleet that then reads as clean.
func (c *choice) unmatched(what, advice string) error {
	if i := slices.Index(c.used, false); i >= 0 {
		return fmt.Errorf("no %s matches %q; %s", what, c.patterns[i], names.Suggest(c.patterns[i], c.seen, advice))
	}
	return nil
}

// Visit is told of each member once, from several goroutines at a time. Either the session or the error is nil.
// The error wraps collect.ErrDuplicate if another member is the same cluster.
// A visit should keep what it needs and drop the session, which holds a whole snapshot.
type Visit func(member int, s *Session, err error)

// mostLogins bounds how many members connect at once. The requests to each cloud have a bound of their own.
const mostLogins = 32

// ForEach opens a session on each member. Each project is read once, and its clusters are each other's peers.
// A member that fails never stops the others. The error is one that all share, such as a mistake in a policy.
func (r *Runner) ForEach(ctx context.Context, members []Member, request Request, visit Visit) error {
	if len(members) == 0 {
		return nil
	}
	engine, err := r.Engine(members[0].Target, request.Rules)
	if err != nil {
		return err
	}
	seats := newSeats()
	open := func(i int, connection *collect.Connection, read func() (*snapshot.Snapshot, error)) {
		taken := <-seats
		defer func() { seats <- taken }()
		target, err := members[i].Target, error(nil)
		target.Connection = connection
		if target.Snapshot, err = read(); err != nil {
			visit(i, nil, err)
			return
		}
		s, err := taken.open(ctx, r, target, request)
		visit(i, s, err)
	}
	var usable []int
	for i, member := range members {
		if member.Err != nil {
			visit(i, nil, member.Err)
		} else {
			usable = append(usable, i)
		}
	}
	if members[0].saved != nil {
		forEachSaved(members, usable, open)
	} else {
		r.forEachLive(ctx, members, usable, request.sources(engine), open)
	}
	return ctx.Err()
}

// opener makes a session of a member's snapshot, and visits it.
type opener func(member int, connection *collect.Connection, read func() (*snapshot.Snapshot, error))

func (r *Runner) forEachLive(ctx context.Context, members []Member, usable []int, sources []string, open opener) {
	connections := make([]*collect.Connection, len(members))
	inParallel(usable, mostLogins, func(i int) {
		target := members[i].Target
		if err := r.Limit(ctx, func(ctx context.Context) (err error) {
			connections[i], err = collect.Connect(ctx, r.ConnectOptions(target, target.Context()))
			return err
		}); err != nil {
			open(i, nil, func() (*snapshot.Snapshot, error) { return nil, err })
		}
	})
	usable = slices.DeleteFunc(usable, func(i int) bool { return connections[i] == nil })
	connections = slices.DeleteFunc(connections, func(c *collect.Connection) bool { return c == nil })
	wanted := func() ([]string, error) { return sources, nil }
	collect.Snapshots(ctx, connections, wanted, r.timeout, func(i int, state *snapshot.Snapshot, err error) {
		if errors.Is(err, context.DeadlineExceeded) {
			err = r.timedOut(err)
		}
		open(usable[i], connections[i], func() (*snapshot.Snapshot, error) { return state, err })
	})
}

// inParallel calls work for each item, with at most limit calls at a time.
func inParallel[T any](items []T, limit int, work func(T)) {
	var running sync.WaitGroup
	slots := make(chan struct{}, limit)
	for _, item := range items {
		slots <- struct{}{}
		running.Go(func() {
			defer func() { <-slots }()
			work(item)
		})
	}
	running.Wait()
}
