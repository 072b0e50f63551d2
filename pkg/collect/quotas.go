package collect

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// quotaDocument reads the project's entry of a quota collection, or a path below that entry.
func (r *run) quotaDocument(ctx context.Context, src source, query url.Values, below ...string) (json.RawMessage, error) {
	path := openstack.Path(src.From.Path, append([]string{r.projectID()}, below...)...)
	return r.cloud.Object(ctx, openstack.Request{Service: src.service(), Method: http.MethodGet, Path: path, Query: query}, src.From.Key)
}

func readComputeQuotas(ctx context.Context, r *run, src source) (objects, error) {
	quotas, err := r.quotaDocument(ctx, src, nil, "detail")
	if err != nil {
		return nil, err
	}
	// Nova still reports these, though they are Neutron's and Nova does not count them.
	return reportedQuotas(quotas, "fixed_ips", "floating_ips", "networks", "security_groups", "security_group_rules")
}

func readVolumeQuotas(ctx context.Context, r *run, src source) (objects, error) {
	quotas, err := r.quotaDocument(ctx, src, url.Values{"usage": {"True"}})
	if err != nil {
		return nil, err
	}
	return reportedQuotas(quotas)
}

// readNetworkQuotas counts the use itself where Neutron cannot report it, since the limits still apply.
// Neutron answers 404 with a quota driver that keeps no counts, and 500 where a service plugin is installed and not enabled.
func readNetworkQuotas(ctx context.Context, r *run, src source) (objects, error) {
	quotas, err := r.quotaDocument(ctx, src, nil, "details")
	switch httpapi.Status(err) {
	case http.StatusNotFound, http.StatusInternalServerError:
		counted, countErr := r.countedQuotas(networkUsage, func() (json.RawMessage, error) { return r.quotaDocument(ctx, src, nil) })
		if countErr != nil && httpapi.Status(err) == http.StatusInternalServerError {
			return nil, fmt.Errorf("%w; Neutron fails this way if FWaaS, VPNaaS or SFC is installed and not enabled. "+
				"Tell the cloud's operator, or turn off the rules quota/* in the config file", err)
		}
		return counted, countErr
	}
	if err != nil {
		return nil, err
	}
	return reportedQuotas(quotas)
}

// readLoadBalancerQuotas counts the use itself, because Octavia reports only the limits.
func readLoadBalancerQuotas(ctx context.Context, r *run, src source) (objects, error) {
	return r.countedQuotas(loadBalancerUsage, func() (json.RawMessage, error) {
		project := fmt.Sprintf("%q %q %q", r.authURL, r.cloud.Region(), r.projectID())
		return r.quotaCache.get(project, func() (json.RawMessage, error) { return r.quotaDocument(ctx, src, nil) })
	})
}

// QuotaCache keeps Octavia's quota limits for ten minutes, for a program that takes snapshots again and again.
// The zero value is ready, and is safe for concurrent use.
type QuotaCache struct{ limits recent[json.RawMessage] }

// get also works on a nil QuotaCache. It keeps no failure, so the first snapshot after an outage is complete.
func (c *QuotaCache) get(project string, read func() (json.RawMessage, error)) (json.RawMessage, error) {
	if c == nil {
		return read()
	}
	limits, err := c.limits.get(project, read)
	if err != nil {
		c.limits.entries.Delete(project)
	}
	return limits, err
}

func reportedQuotas(byResource json.RawMessage, ignored ...string) (objects, error) {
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

// usage says which list counts against a quota. With nested, the entries of that field count, and not the objects.
type usage struct{ quota, source, nested string }

var (
	networkUsage = []usage{
		{"network", networks, ""}, {"subnet", subnets, ""}, {"port", ports, ""}, {"router", routers, ""}, {"floatingip", floatingIPs, ""},
		{"security_group", securityGroups, ""}, {"security_group_rule", securityGroups, "security_group_rules"},
	}
	loadBalancerUsage = []usage{
		{"load_balancer", loadBalancers, ""}, {"listener", listeners, ""}, {"pool", pools, ""},
		{"member", pools, "members"}, {"health_monitor", healthMonitors, ""},
	}
)

func (r *run) countedQuotas(usages []usage, readLimits func() (json.RawMessage, error)) (objects, error) {
	document, err := readLimits()
	if err != nil {
		return nil, err
	}
	limits := view[map[string]*int](document)
	var quotas []shapes.Quota
	for _, u := range usages {
		if limit := limits[u.quota]; limit != nil {
			used, err := r.count(u)
			if err != nil {
				// Not wrapped: the list's status must not be taken for the quota's.
				return nil, fmt.Errorf("the use of the quota %s cannot be counted: %s", u.quota, err.Error())
			}
			quotas = append(quotas, shapes.Quota{ID: u.quota, Limit: *limit, Used: used})
		}
	}
	if len(quotas) == 0 {
		return nil, fmt.Errorf("the reply holds no quota: %.100s", httpapi.Summarize(document))
	}
	return marshalAll(quotas)
}

func (r *run) count(u usage) (int, error) {
	list, err := r.results[u.source].get()
	used := 0
	for _, object := range list {
		switch {
		case view[cloudObject](object).foreign(r.projectID()):
		case u.nested == "":
			used++
		default:
			used += len(view[[]json.RawMessage](view[map[string]json.RawMessage](object)[u.nested]))
		}
	}
	return used, err
}
