package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	// idsPerRequest keeps a URL under the 8 kB that servers accept.
	idsPerRequest = 100
	// fanOut bounds goroutines. The clients bound requests.
	fanOut = 32
)

func (r *run) projectID() string { return r.cloud.Project().ID }

// readFromCloud wraps the reader of an OpenStack collection with what holds for all of them.
func (r *run) readFromCloud(ctx context.Context, src source) (objects, error) {
	service := src.service()
	info, isKnown := service.Info()
	switch {
	case r.cloud.Has(service):
	case isKnown:
		return nil, stateError{snapshot.Absent, fmt.Sprintf("the cloud's catalog has no %s service", service)}
	default:
		// A misspelt service must not switch off the rules that read it.
		return nil, fmt.Errorf("the cloud's catalog has no %s service in this region; correct the entry under collect: in the config file (the catalog has %s)",
			service, httpapi.OneLine(strings.Join(r.cloud.ServiceTypes(), ", ")))
	}
	hidden := inBackground(func() (struct{}, error) { return struct{}{}, r.hidden[service]() })
	list, err := src.read(ctx, r, src)
	if _, err := hidden(); err != nil {
		return nil, err
	}
	switch status := httpapi.Status(err); {
	case status == http.StatusNotFound && src.Is(shapes.Extension):
		return nil, stateError{snapshot.Absent, fmt.Sprintf("the cloud's %s service lacks this extension", service)}
	case status == http.StatusForbidden && info.ReadRoles != "" && httpapi.Type(err) != openstack.AccessRules:
		return nil, fmt.Errorf("%s: %w", r.rolesNeeded(service), err)
	}
	return list, err
}

func (r *run) rolesNeeded(service openstack.Service) string {
	info, _ := service.Info()
	roles := httpapi.OneLine(strings.Join(r.cloud.Roles(), ", "))
	return fmt.Sprintf("reading the %s service needs %s (these credentials have: %s)", service, info.ReadRoles, cmp.Or(roles, "no role"))
}

// checkListsAreShown fails if a service answers this token with empty lists in place of 403, as Neutron does under its secure policy.
// The roles alone do not tell, because older and custom policies show the same lists to other roles.
func (r *run) checkListsAreShown(ctx context.Context, service openstack.Service) error {
	info, _ := service.Info()
	if info.AlwaysListed == nil || slices.ContainsFunc(r.cloud.Roles(), func(role string) bool { return strings.EqualFold(role, "reader") }) {
		return nil
	}
	list, err := r.cloud.List(ctx, service, info.AlwaysListed.Path, info.AlwaysListed.Key, url.Values{"project_id": {r.projectID()}, "fields": {"id"}})
	switch {
	case httpapi.Status(err) == http.StatusNotFound, err == nil && len(list) > 0:
		return nil
	case err != nil && httpapi.Status(err) != http.StatusForbidden:
		return fmt.Errorf("cannot tell whether the %s service shows its lists to these credentials: %w", service, err)
	}
	return stateError{snapshot.Forbidden, fmt.Sprintf("%s; without that role the service hides the project's objects. "+
		"Ask the cloud's operator to run: openstack role add --project %s --user USER reader", r.rolesNeeded(service), r.projectID())}
}

func (r *run) cloudList(ctx context.Context, src source, rule openstack.IDRule) (openstack.Listing, error) {
	path, filters, _ := strings.Cut(src.From.Path, "?")
	query, err := url.ParseQuery(filters)
	if err != nil {
		return openstack.Listing{}, err
	}
	if info, _ := src.service().Info(); info.FilterByProject && !src.Is(shapes.Public) {
		query.Set("project_id", r.projectID())
	}
	return r.cloud.Pages(ctx, openstack.Request{Service: src.service(), Path: path, Query: query}, src.From.Key, rule)
}

// readAddedList reads a list of the user's. Some lists refuse the filter by project, because their objects belong to no project.
func readAddedList(ctx context.Context, r *run, src source) (objects, error) {
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	if httpapi.Status(err) == http.StatusBadRequest && !src.Is(shapes.Public) {
		src.Traits |= shapes.Public
		listing, err = r.cloudList(ctx, src, openstack.AnyObjects)
	}
	if err != nil {
		return nil, err
	}
	return mapObjects(listing.Objects, func(object json.RawMessage) (json.RawMessage, error) { return redact.Apply(object, redact.Unfamiliar) })
}

// readServerGroups asks for more by offset, because Nova cuts this list short with no link to a next page.
func readServerGroups(ctx context.Context, r *run, src source) (objects, error) {
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	return listing.Objects, err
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
		return r.cloud.List(ctx, openstack.Network, "ports", "ports", url.Values{field: chunk, "fields": fields})
	})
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
	list, err := r.cloud.List(ctx, openstack.LoadBalancer, openstack.Path("lbaas/pools", pool.ID, "members"), "members", nil)
	if httpapi.IsGone(err) {
		// A pool that was deleted since it was listed has no members.
		if _, err := r.cloud.Get(ctx, openstack.LoadBalancer, openstack.Path("lbaas/pools", pool.ID), "pool"); httpapi.IsGone(err) {
			return nil, nil
		}
	}
	if err != nil {
		return nil, err
	}
	return mapObjects(list, func(member json.RawMessage) (json.RawMessage, error) { return withField(member, "pool_id", pool.ID) })
}

// usersOfService is a Kubernetes collection whose objects can prove that a service exists.
type usersOfService struct {
	source   string
	referred func(*references) []string
	// proof says what was seen.
	proof string
}

var serviceUsers = map[openstack.Service]usersOfService{
	openstack.LoadBalancer: {services, (*references).loadBalancers, "a Service holds the ID of a load balancer"},
	openstack.Volume:       {persistentVolumes, (*references).volumes, "a PersistentVolume is on Cinder"},
}

// doubtMissingServices marks a service as failed, and not as absent, if the cluster uses it. It is then only hidden from this token.
func (r *run) doubtMissingServices(s *snapshot.Snapshot) {
	for service, users := range serviceUsers {
		if r.cloud.Has(service) || !slices.ContainsFunc(users.referred(&references{s: s}), func(id string) bool { return id != "" }) {
			continue
		}
		for _, src := range r.sources {
			if src.service() == service && s.Source(src.Source).State == snapshot.Absent {
				s.SetMissing(src.Source, snapshot.Failed, fmt.Sprintf("%s, yet the cloud's catalog has no %s service; check the region, or set %s or %s in clouds.yaml",
					users.proof, service, service.Setting("region_name"), service.Setting("endpoint_override")))
			}
		}
	}
}
