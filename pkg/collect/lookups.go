package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	// maxLookups bounds the direct reads of one kind. An ID beyond it has no entry, and so is unknown.
	maxLookups = 200
	// maxLookupsWithNoMatch applies when the list holds none of the IDs, as in a wrong project.
	maxLookupsWithNoMatch = 25
)

// The results of a lookup.
const (
	found        = "found"
	notFound     = "not-found"
	otherProject = "other-project"
)

// lookupKind says which objects of a collection are read by their ID.
type lookupKind struct {
	source string
	// shareable objects serve us whichever project owns them.
	shareable bool
	// referred returns the IDs that the snapshot refers to, the most important first.
	referred func(*references) []string
}

// lookupRounds run in order, since what one round finds may refer to more.
var lookupRounds = [][]lookupKind{{
	{servers, false, (*references).servers},
	{loadBalancers, false, (*references).loadBalancers},
	{volumes, false, (*references).volumes},
	{routers, false, (*references).routers},
}, {
	{networks, true, (*references).networks},
	{subnets, true, (*references).subnets},
	{ports, false, (*references).vipPorts},
	{securityGroups, true, (*references).groups},
}, {
	{addressGroups, true, (*references).addressGroups},
}}

type lookup struct {
	snapshot.Lookup
	of     lookupKind
	object json.RawMessage
}

// lookUp reads the IDs that something refers to and no list returned. A list cannot prove that an object is gone:
// it may be newer than the list, shared by another project, soft-deleted, or in a cell that is down.
func (r *run) lookUp(ctx context.Context, s *snapshot.Snapshot) {
	ctx, cancel := halfTheTimeLeft(ctx)
	defer cancel()
	began := time.Now()
	refs := newReferences(s)
	for round, kinds := range lookupRounds {
		lookups := r.pendingLookups(refs, kinds)
		inParallel(len(lookups), func(i int) { r.fetch(ctx, lookups[i]) })
		join(s, lookups)
		if round == 0 {
			r.catchUp(ctx, refs, lookups)
		}
	}
	r.explainServers(ctx, refs)
	r.followSymptoms(ctx, refs)
	slices.SortFunc(s.Lookups, func(a, b snapshot.Lookup) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.ID, b.ID)) })
	if len(s.Lookups) > 0 {
		r.report("lookups", nil, began)
	}
}

func (r *run) pendingLookups(refs *references, kinds []lookupKind) []*lookup {
	var lookups []*lookup
	for _, kind := range kinds {
		if refs.s.Source(kind.source).State != snapshot.Complete {
			continue
		}
		listed, queued := setOf(idsOf(refs.s.Items(kind.source))), map[string]bool{"": true}
		var missing []*lookup
		limit := maxLookupsWithNoMatch
		for _, id := range kind.referred(refs) {
			if listed[id] {
				limit = maxLookups
			} else if !queued[id] {
				queued[id] = true
				missing = append(missing, &lookup{Lookup: snapshot.Lookup{Kind: r.source(kind.source).Kind, ID: id}, of: kind})
			}
		}
		lookups = append(lookups, missing[:min(len(missing), limit)]...)
	}
	return lookups
}

func (r *run) fetch(ctx context.Context, l *lookup) {
	// The clusters of one project refer to many of the same IDs.
	shared, _ := r.lookups.LoadOrStore(l.Kind+"/"+l.ID, tracked(ctx, r, func(ctx context.Context) (json.RawMessage, error) {
		src := r.source(l.of.source)
		path := openstack.Path(strings.TrimSuffix(src.From.Path, "/detail"), l.ID)
		return r.cloud.Get(ctx, src.service(), path, strings.TrimSuffix(src.From.Key, "s"))
	}))
	object, err := shared.(func() (json.RawMessage, error))()
	state := view[struct {
		Status             string `json:"status"`
		ProvisioningStatus string `json:"provisioning_status"`
	}](object)
	switch owner := view[cloudObject](object); {
	case httpapi.IsGone(err), state.Status == "DELETED", state.ProvisioningStatus == "DELETED":
		l.Result = notFound
	case err != nil:
		outcome := stateOf(err)
		l.Result, l.Detail = string(outcome.State), outcome.Detail
	case isStub(object):
		l.Result, l.Detail = string(snapshot.Failed), "the server is in a Nova cell that is down"
	case owner.foreign(r.projectID()) && !l.of.shareable:
		l.Result, l.Detail = otherProject, owner.project()
	default:
		l.Result, l.object = found, object
	}
}

// join records the lookups, and adds what they found to its collection.
func join(s *snapshot.Snapshot, lookups []*lookup) {
	more := map[string]objects{}
	for _, l := range lookups {
		s.Lookups = append(s.Lookups, l.Lookup)
		if l.object != nil {
			more[l.of.source] = append(more[l.of.source], l.object)
		}
	}
	for name, list := range more {
		extend(s, name, list, nil)
	}
}

// extend adds to a complete source. If the addition could not be read, the source is no longer whole.
func extend(s *snapshot.Snapshot, name string, more objects, err error) {
	if err == nil {
		more, err = tidy(name, more)
	}
	store(s, name, sorted(name, union(s.Items(name), more)), err)
}

// catchUp reads the parts of objects that are newer than the lists, so that they do not look broken.
func (r *run) catchUp(ctx context.Context, refs *references, lookups []*lookup) {
	s := refs.s
	if portless := refs.portlessServers(); len(portless) > 0 {
		if more, err := r.portsBy(ctx, "device_id", portless); err != nil || len(more) > 0 {
			extend(s, ports, more, err)
			refs.ports = views[portView](s.Items(ports))
		}
	}
	if !slices.ContainsFunc(lookups, func(l *lookup) bool { return l.of.source == loadBalancers && l.Result == found }) {
		return
	}
	stale := func(src source) bool {
		return slices.Contains([]string{listeners, pools, members, healthMonitors, floatingIPs}, src.Source) &&
			s.Source(src.Source).State == snapshot.Complete
	}
	again := newRun(ctx, &Connection{OpenStack: r.cloud, sources: r.sources})
	again.start(stale)
	again.record(s, stale)
}
