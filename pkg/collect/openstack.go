package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	// idsPerRequest keeps a URL under the 8 kB that servers accept.
	idsPerRequest = 100
	// fanOut bounds goroutines. The clients bound requests.
	fanOut = 32
)

func (r *run) projectID() string { return r.OpenStack.Project().ID }

// readFromCloud wraps the reader of an OpenStack collection with what holds for all of them.
func (r *run) readFromCloud(ctx context.Context, src source) (objects, error) {
	if !r.OpenStack.Has(src.service()) {
		return nil, absentError(fmt.Sprintf("the cloud's catalog has no %s service", src.service()))
	}
	list, err := src.read(ctx, r, src)
	if src.Is(shapes.Extension) && httpapi.Status(err) == http.StatusNotFound {
		return nil, absentError(fmt.Sprintf("the cloud's %s service lacks this extension", src.service()))
	}
	return list, withRoleNeeded(src.service(), err)
}

// cloudList reads the project's own objects. Neutron and Octavia need the filter for two reasons: without it an
// admin gets every project's, and Neutron may end a paged list early when its policy hides a row of a page.
func (r *run) cloudList(ctx context.Context, src source, rule openstack.IDRule) (openstack.Listing, error) {
	path, filters, _ := strings.Cut(src.From.Path, "?")
	query, err := url.ParseQuery(filters)
	if err != nil {
		return openstack.Listing{}, err
	}
	service := src.service()
	if (service == openstack.Network || service == openstack.LoadBalancer) && !src.Is(shapes.Public) {
		query.Set("project_id", r.projectID())
	}
	list := func(header http.Header) (openstack.Listing, error) {
		return r.OpenStack.Pages(ctx, openstack.Request{Service: service, Path: path, Query: query, Header: header}, src.From.Key, rule)
	}
	if service == openstack.Compute {
		return inNovaVersion(list)
	}
	return list(nil)
}

func withRoleNeeded(service openstack.Service, err error) error {
	if service != openstack.LoadBalancer || httpapi.Status(err) != http.StatusForbidden {
		return err
	}
	return fmt.Errorf("reading load balancers needs the role load-balancer_observer or load-balancer_member: %w", err)
}

func readExtensions(ctx context.Context, r *run, src source) (objects, error) {
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	if err != nil {
		return nil, err
	}
	extensions := views[shapes.NetworkExtension](listing.Objects)
	for i := range extensions {
		extensions[i].ID = extensions[i].Alias
	}
	return marshalAll(extensions)
}

// novaVersion has tags, and is the first that owns up to the servers of a cell that is down.
var novaVersion = http.Header{"OpenStack-API-Version": {"compute 2.69"}, "X-OpenStack-Nova-API-Version": {"2.69"}}

// inNovaVersion falls back on the base version for a Nova from before 2019.
func inNovaVersion[T any](call func(http.Header) (T, error)) (T, error) {
	answer, err := call(novaVersion)
	if httpapi.Status(err) == http.StatusNotAcceptable {
		return call(nil)
	}
	return answer, err
}

// isStub recognises what Nova gives for a server in a cell that is down.
func isStub(server json.RawMessage) bool {
	fields := view[struct {
		Name   *string `json:"name"`
		Status string  `json:"status"`
	}](server)
	return fields.Status == "UNKNOWN" && fields.Name == nil
}

func readServers(ctx context.Context, r *run, src source) (objects, error) {
	// The request must have no filter, or Nova leaves the stubs out.
	listing, err := r.cloudList(ctx, src, openstack.WithIDs)
	if i := slices.IndexFunc(listing.Objects, isStub); i >= 0 {
		return nil, fmt.Errorf("server %s is in a Nova cell that is down; tell the cloud's operator", listing.IDs[i])
	}
	return listing.Objects, err
}

// readPorts adds other projects' ports on our networks, such as an amphora's: they hold addresses and block deletion.
// Only IDs are asked for at first, since that list repeats every port of ours. It also shows any that the first list missed.
func readPorts(ctx context.Context, r *run, src source) (objects, error) {
	onOurNetworks := inBackground(func() (objects, error) {
		ours, err := r.results[networks].get()
		if err != nil {
			return nil, err
		}
		return r.portsBy(ctx, "network_id", idsOf(ours), "id")
	})
	own, err := readList(ctx, r, src)
	if err != nil {
		return nil, err
	}
	others, err := onOurNetworks()
	if err == nil {
		listed := setOf(idsOf(own))
		others, err = r.portsBy(ctx, "id", slices.DeleteFunc(idsOf(others), func(id string) bool { return listed[id] }))
	}
	if err != nil {
		return nil, fmt.Errorf("other projects' ports on our networks cannot be listed: %w", err)
	}
	return union(own, others), nil
}

// portsBy lists the ports whose field has one of the values.
func (r *run) portsBy(ctx context.Context, field string, values []string, fields ...string) (objects, error) {
	return gather(ctx, slices.Collect(slices.Chunk(values, idsPerRequest)), func(ctx context.Context, chunk []string) (objects, error) {
		return r.OpenStack.List(ctx, openstack.Network, "ports", "ports", url.Values{field: chunk, "fields": fields})
	})
}

// gather joins the lists of all inputs, or fails as a whole.
func gather[T any](ctx context.Context, inputs []T, read func(context.Context, T) (objects, error)) (objects, error) {
	lists := make([]objects, len(inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(fanOut)
	for i, input := range inputs {
		group.Go(func() (err error) {
			lists[i], err = read(ctx, input)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(lists...), nil
}

func idsOf(list objects) []string {
	ids := make([]string, len(list))
	for i, object := range list {
		ids[i] = openstack.ID(object)
	}
	return ids
}

func setOf(values []string) map[string]bool {
	set := make(map[string]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}

// union returns list and those of more that it lacks.
func union(list, more objects) objects {
	if len(more) == 0 {
		return list
	}
	have, all := setOf(idsOf(list)), slices.Clone(list)
	for _, object := range more {
		if id := openstack.ID(object); !have[id] {
			have[id], all = true, append(all, object)
		}
	}
	return all
}

type poolView struct {
	ID      string        `json:"id"`
	Members []shapes.Link `json:"members"`
}

func readMembers(ctx context.Context, r *run, _ source) (objects, error) {
	all, err := r.results[pools].get()
	if err != nil {
		return nil, err
	}
	filled := slices.DeleteFunc(views[poolView](all), func(pool poolView) bool { return pool.Members != nil && len(pool.Members) == 0 })
	return gather(ctx, filled, r.poolMembers)
}

func (r *run) poolMembers(ctx context.Context, pool poolView) (objects, error) {
	list, err := r.OpenStack.List(ctx, openstack.LoadBalancer, openstack.Path("lbaas/pools", pool.ID, "members"), "members", nil)
	if httpapi.IsGone(err) {
		// A pool that was deleted since it was listed has no members.
		if _, err := r.OpenStack.Get(ctx, openstack.LoadBalancer, openstack.Path("lbaas/pools", pool.ID), "pool"); httpapi.IsGone(err) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return mapObjects(list, func(member json.RawMessage) (json.RawMessage, error) { return withField(member, "pool_id", pool.ID) })
}

// witness is a Kubernetes collection whose objects can prove that a service exists.
type witness struct {
	source   string
	referred func(*references) []string
	// proof says what was seen.
	proof string
}

var witnesses = map[openstack.Service]witness{
	openstack.LoadBalancer: {services, (*references).loadBalancers, "a Service holds the ID of a load balancer"},
	openstack.Volume:       {persistentVolumes, (*references).volumes, "a PersistentVolume is on Cinder"},
}

// doubtMissingServices marks a service as failed, and not as absent, if the cluster uses it. It is then only hidden from this token.
func (r *run) doubtMissingServices(s *snapshot.Snapshot) {
	for service, witness := range witnesses {
		if r.OpenStack.Has(service) || !slices.ContainsFunc(witness.referred(&references{s: s}), func(id string) bool { return id != "" }) {
			continue
		}
		for _, src := range r.sources {
			if src.service() == service && s.Source(src.Source).State == snapshot.Absent {
				s.SetMissing(src.Source, snapshot.Failed, fmt.Sprintf("%s, yet the cloud's catalog has no %s service; check the region, or set %s_endpoint_override in clouds.yaml",
					witness.proof, service, strings.ReplaceAll(string(service), "-", "_")))
			}
		}
	}
}
