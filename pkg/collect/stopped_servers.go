package collect

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// mostServersAsked bounds the requests in an outage that stops a whole cluster.
const mostServersAsked = 50

// stoppingActions names the action of Nova that leads to each status.
var stoppingActions = map[string]string{
	"SHUTOFF": "stop", "PAUSED": "pause", "SUSPENDED": "suspend", "RESCUE": "rescue", "SHELVED": "shelve", "SHELVED_OFFLOADED": "shelve",
}

// explainServers adds what Nova's list leaves out: the fault of a server that never got a host, and who stopped a server of the cluster.
// Both only explain a symptom, so a server stays as it is if its request fails.
func (r *run) explainServers(ctx context.Context, refs *references) {
	type serverView struct {
		ID     string        `json:"id"`
		Status string        `json:"status"`
		Fault  *shapes.Fault `json:"fault"`
	}
	if refs.s.Source(servers).State != snapshot.Complete {
		return
	}
	list, ours := slices.Clone(refs.s.Items(servers)), setOf(refs.clusterServers())
	all := views[serverView](list)
	var asked []int
	for i, server := range all {
		if ours[server.ID] && stoppingActions[server.Status] != "" || server.Status == "ERROR" && server.Fault == nil {
			asked = append(asked, i)
		}
	}
	if len(asked) == 0 {
		return
	}
	inParallel(min(len(asked), mostServersAsked), func(n int) {
		i := asked[n]
		if key, value := r.whyStopped(ctx, all[i].ID, all[i].Status); value != nil {
			if explained, err := withField(list[i], key, value); err == nil {
				list[i] = explained
			}
		}
	})
	if redacted, err := tidy(servers, list); err == nil {
		refs.s.Set(servers, redacted)
	}
}

// whyStopped returns a field for the server, or no value.
func (r *run) whyStopped(ctx context.Context, id, status string) (key string, value any) {
	if status == "ERROR" {
		whole, _ := r.cloud.Get(ctx, openstack.Compute, openstack.Path("servers", id), "server")
		if fault := view[struct {
			Fault json.RawMessage `json:"fault"`
		}](whole).Fault; fault != nil {
			return "fault", fault
		}
		return "", nil
	}
	reply, _ := r.cloud.Do(ctx, openstack.Request{Service: openstack.Compute, Method: http.MethodGet, Path: openstack.Path("servers", id, "os-instance-actions")})
	// Nova gives the newest first.
	for _, action := range view[struct {
		Actions []shapes.ServerAction `json:"instanceActions"`
	}](reply).Actions {
		if action.Action == stoppingActions[status] {
			return "stopped_by", action
		}
	}
	return "", nil
}
