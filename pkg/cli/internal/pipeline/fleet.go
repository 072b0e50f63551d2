package pipeline

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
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
	// It is empty for the one cluster of a command that names no fleet.
	Name   string
	Target Target
	// Err says why the member cannot be read.
	Err error

	// saved is set for a member that comes from a file.
	saved *savedMember
}

// Alone reports whether the member is the one cluster of a command that names no fleet.
func (m Member) Alone() bool { return m.Name == "" }

// File is the member's saved snapshot in a folder, and otherwise empty.
func (m Member) File() string {
	if m.saved == nil {
		return ""
	}
	return m.saved.path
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
	globs := newGlobs(fleet.Contexts)
	var members []Member
	for _, name := range contexts {
		if globs.matches(name) {
			member := Member{Name: name, Target: fleet.Base}
			member.Target.Connect.Context = name
			members = append(members, member)
		}
	}
	return members, globs.unmatched("context", "list them with: kubectl config get-contexts")
}

func (r *Runner) capiMembers(ctx context.Context, fleet Fleet) ([]Member, error) {
	base, globs := fleet.Base.Connect, newGlobs(fleet.CAPIClusters)
	// The management cluster's own cloud and peers in the config are not those of its workload clusters.
	if base.ManagementContext == "" && base.ManagementKubeconfig == "" {
		base.ManagementContext = r.config.For(fleet.Base.Context()).ManagementContext
	}
	found, err := collect.CAPIClusters(ctx, base, globs.matches)
	if err != nil {
		return nil, err
	}
	members := make([]Member, len(found))
	for i, options := range found {
		members[i] = Member{Name: options.CAPICluster, Target: fleet.Base}
		members[i].Target.Connect = options
	}
	return members, globs.unmatched("Cluster", "list them as NAMESPACE/NAME with: kubectl get clusters --all-namespaces")
}

// globSet matches names to globs, and remembers which globs have matched.
type globSet struct {
	patterns []string
	globs    []*regexp.Regexp
	used     []bool
	seen     []string
}

func newGlobs(patterns []string) *globSet {
	g := &globSet{patterns: patterns, used: make([]bool, len(patterns))}
	for _, pattern := range patterns {
		g.globs = append(g.globs, names.Glob(strings.TrimSpace(pattern)))
	}
	return g
}

func (g *globSet) matches(name string) (matched bool) {
	g.seen = append(g.seen, name)
	for i, glob := range g.globs {
		if glob.MatchString(name) {
			g.used[i], matched = true, true
		}
	}
	return matched
}

// unmatched keeps a typing mistake from leaving a cluster out of a fleet that then reads as clean.
func (g *globSet) unmatched(what, advice string) error {
	if i := slices.Index(g.used, false); i >= 0 {
		return fmt.Errorf("no %s matches %q; %s", what, g.patterns[i], names.Suggest(g.patterns[i], g.seen, advice))
	}
	return nil
}
