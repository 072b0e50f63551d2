package watch

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// ownChanges leaves out the OpenStack objects that nothing joins to the cluster, so that a busy project does not use up the history.
func ownChanges(before, after *snapshot.Snapshot) []diff.Change {
	unjudged := &policy.Result{}
	changes := diff.Compare(diff.Judged{State: before, Result: unjudged}, diff.Judged{State: after, Result: unjudged}).Changes
	if len(changes) == 0 {
		return nil
	}
	was, is := joinedIDs(before), joinedIDs(after)
	return slices.DeleteFunc(changes, func(change diff.Change) bool {
		id := change.Subject.ID
		return uuid.MatchString(id) && !was[id] && !is[id]
	})
}

// links has the fields by which an OpenStack object hangs on another.
type links struct {
	ID           string `json:"id"`
	DeviceID     string `json:"device_id"`
	DeviceOwner  string `json:"device_owner"`
	NetworkID    string `json:"network_id"`
	VIPNetworkID string `json:"vip_network_id"`
	PortID       string `json:"port_id"`
}

// joinedIDs starts from the IDs in the Kubernetes objects. Each object that is joined brings in every ID that it holds.
func joinedIDs(state *snapshot.Snapshot) map[string]bool {
	ids := map[string]bool{}
	join := func(object json.RawMessage) {
		for _, id := range uuid.FindAll(object, -1) {
			ids[string(id)] = true
		}
	}
	for _, list := range state.Kubernetes {
		for _, object := range list {
			join(object)
		}
	}
	itself := func(l links) string { return l.ID }
	for _, step := range []struct {
		source  string
		hangsOn func(links) string
	}{
		{"ports", func(l links) string { return l.DeviceID }},
		{"ports", func(l links) string {
			if strings.HasPrefix(l.DeviceOwner, "network:") && l.DeviceOwner != "network:router_gateway" {
				return l.NetworkID
			}
			return ""
		}},
		{"networks", itself}, {"security_groups", itself},
		{"loadbalancers", func(l links) string { return l.VIPNetworkID }}, {"loadbalancers", itself}, {"pools", itself},
		{"floatingips", func(l links) string { return l.PortID }},
	} {
		for _, object := range state.OpenStack[step.source] {
			var l links
			if shapes.Decode(object, &l) == nil && ids[step.hangsOn(l)] {
				join(object)
			}
		}
	}
	return ids
}
