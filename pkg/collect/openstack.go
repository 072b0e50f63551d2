package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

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

// cloudList reads the project's own objects. Neutron and Octavia need the filter twice over: without it an
// admin gets every project's, and Neutron may end a paged list early when its policy hides a row of a page.
func cloudList(service openstack.Service, path, key string) reader {
	return func(ctx context.Context, r *run) (objects, error) {
		if !r.OpenStack.Has(service) {
			return nil, absentError(fmt.Sprintf("the cloud's catalog has no %s service", service))
		}
		var query url.Values
		if service == openstack.Network || service == openstack.LoadBalancer {
			query = url.Values{"project_id": {r.projectID()}}
		}
		list, err := r.OpenStack.List(ctx, service, path, key, query)
		return list, withRoleNeeded(service, err)
	}
}

func withRoleNeeded(service openstack.Service, err error) error {
	if service != openstack.LoadBalancer || httpapi.Status(err) != http.StatusForbidden {
		return err
	}
	return fmt.Errorf("reading load balancers needs the role load-balancer_observer or load-balancer_member: %w", err)
}

// extension is for a part of Neutron that a cloud may lack.
func extension(read reader) reader {
	return func(ctx context.Context, r *run) (objects, error) {
		list, err := read(ctx, r)
		if httpapi.Status(err) == http.StatusNotFound {
			return nil, absentError("Neutron lacks this extension")
		}
		return list, err
	}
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

func readServers(ctx context.Context, r *run) (objects, error) {
	// With any filter, Nova leaves the stubs out.
	listing, err := inNovaVersion(func(header http.Header) (openstack.Listing, error) {
		return r.OpenStack.Pages(ctx, openstack.Request{Service: openstack.Compute, Path: "servers/detail", Header: header}, "servers")
	})
	if i := slices.IndexFunc(listing.Objects, isStub); i >= 0 {
		return nil, fmt.Errorf("server %s is in a Nova cell that is down; tell the cloud's operator", listing.IDs[i])
	}
	return listing.Objects, err
}

// readPorts adds other projects' ports on our networks, such as an amphora's: they hold addresses and block deletion.
// Only IDs are asked for at first, since that list repeats every port of ours. It also shows any that the first list missed.
func readPorts(ctx context.Context, r *run) (objects, error) {
	onOurNetworks := inBackground(func() (objects, error) {
		ours, err := r.results[networks].get()
		if err != nil {
			return nil, err
		}
		return r.portsBy(ctx, "network_id", idsOf(ours), "id")
	})
	own, err := cloudList(openstack.Network, "ports", "ports")(ctx, r)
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

func readMembers(ctx context.Context, r *run) (objects, error) {
	all, err := r.results[pools].get()
	if err != nil {
		return nil, err
	}
	filled := slices.DeleteFunc(views[poolView](all), func(pool poolView) bool { return pool.Members != nil && len(pool.Members) == 0 })
	list, err := gather(ctx, filled, r.poolMembers)
	return list, withRoleNeeded(openstack.LoadBalancer, err)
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

// doubtMissingServices: an object that names a load balancer or a volume proves that its service exists, and is only hidden from this token.
func doubtMissingServices(s *snapshot.Snapshot) {
	doubt := func(names []string, referred func(*references) []string, detail string) {
		for _, name := range names {
			if s.Source(name).State == snapshot.Absent && slices.ContainsFunc(referred(&references{s: s}), func(id string) bool { return id != "" }) {
				s.SetMissing(name, snapshot.Failed, detail)
			}
		}
	}
	doubt(octaviaSources, (*references).loadBalancers, "a Service holds the ID of a load balancer, yet the cloud's catalog has no load-balancer service; "+
		"check the region, or set load_balancer_endpoint_override in clouds.yaml")
	doubt(cinderSources, (*references).volumes, "a PersistentVolume is on Cinder, yet the cloud's catalog has no block-storage service; "+
		"check the region, or set block_storage_endpoint_override in clouds.yaml")
}

func readNetworkQuotas(ctx context.Context, r *run) (objects, error) {
	quotas, err := r.OpenStack.Get(ctx, openstack.Network, openstack.Path("quotas", r.projectID(), "details"), "quota")
	if err != nil {
		return nil, err
	}
	return quotaList(quotas)
}

func readComputeQuotas(ctx context.Context, r *run) (objects, error) {
	quotas, err := r.OpenStack.Get(ctx, openstack.Compute, openstack.Path("os-quota-sets", r.projectID(), "detail"), "quota_set")
	if err != nil {
		return nil, err
	}
	// Nova still reports these, though they are Neutron's and it counts none.
	return quotaList(quotas, "fixed_ips", "floating_ips", "networks", "security_groups", "security_group_rules")
}

func quotaList(byResource json.RawMessage, ignored ...string) (objects, error) {
	var quotas []shapes.Quota
	for resource, raw := range view[map[string]json.RawMessage](byResource) {
		usage := view[struct {
			Limit    *int `json:"limit"`
			Used     int  `json:"used"`
			InUse    int  `json:"in_use"`
			Reserved int  `json:"reserved"`
		}](raw)
		if usage.Limit != nil && !slices.Contains(ignored, resource) {
			quotas = append(quotas, shapes.Quota{ID: resource, Limit: *usage.Limit, Used: usage.Used + usage.InUse, Reserved: usage.Reserved})
		}
	}
	if len(quotas) == 0 {
		return nil, fmt.Errorf("the reply holds no quota with its use: %.100s", httpapi.Summarize(byResource))
	}
	return marshalAll(quotas)
}
