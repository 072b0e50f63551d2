package verbs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const loadBalancersPath = "lbaas/loadbalancers"

var loadBalancers = resource[shapes.LoadBalancer]{
	kind: "LoadBalancer", read: readByID(octaviaService, loadBalancersPath, "loadbalancer"),
	busy: func(lb *shapes.LoadBalancer) string { return ifPending(lb.ProvisioningStatus) },
}

func ifPending(status string) string {
	if strings.HasPrefix(status, "PENDING_") {
		return status
	}
	return ""
}

type tagParams struct {
	Tag string `json:"tag"`
}

func (p tagParams) check() error {
	switch {
	case p.Tag == "" || utf8.RuneCountInString(p.Tag) > 255:
		return errors.New("it needs a tag of 1 to 255 characters")
	case strings.HasPrefix(p.Tag, "kube_service_"):
		return errors.New("the cloud controller counts a load balancer's Services by its kube_service_ tags, so those are never changed")
	}
	return nil
}

// Octavia replaces the whole list and has no revisions. A write that loses to another shows on the next read.
var addTag = &definition[shapes.LoadBalancer, tagParams]{
	about: about{
		name: "loadbalancer.add-tag", summary: "Adds a tag to a load balancer and keeps its other tags.",
		sign: Adds, stage: stageAddTag, batched: true, reversedBy: "loadbalancer.remove-tag",
	},
	on:       loadBalancers,
	describe: func(p tagParams) string { return "add tag " + p.Tag },
	validate: tagParams.check,
	done:     func(lb *shapes.LoadBalancer, p tagParams) bool { return slices.Contains(lb.Tags, p.Tag) },
	guard:    takesTags,
	relations: func(_ *shapes.LoadBalancer, p tagParams) Relations {
		return Relations{Sets: map[string]string{"tag " + p.Tag: present}}
	},
	effect:  tagEdit(withTags).predict,
	write:   tagEdit(withTags).write,
	inverse: sameParams[shapes.LoadBalancer, tagParams],
}

var removeTag = &definition[shapes.LoadBalancer, tagParams]{
	about: about{
		name: "loadbalancer.remove-tag", summary: "Removes one tag from a load balancer.",
		sign: Removes, stage: stageRemoveTag, batched: true, gates: []string{Disruptive}, reversedBy: "loadbalancer.add-tag",
	},
	on:       loadBalancers,
	describe: func(p tagParams) string { return "remove tag " + p.Tag },
	validate: tagParams.check,
	done:     func(lb *shapes.LoadBalancer, p tagParams) bool { return !slices.Contains(lb.Tags, p.Tag) },
	guard:    takesTags,
	relations: func(_ *shapes.LoadBalancer, p tagParams) Relations {
		return Relations{Sets: map[string]string{"tag " + p.Tag: absent}}
	},
	effect:  tagEdit(without[string]).predict,
	write:   tagEdit(without[string]).write,
	inverse: sameParams[shapes.LoadBalancer, tagParams],
}

func takesTags(lb *shapes.LoadBalancer, _ tagParams) string {
	switch {
	case lb.Tags == nil:
		return "this Octavia has no tags"
	case lb.ProvisioningStatus == "ERROR":
		return "it is in ERROR, where Octavia takes no change"
	}
	return ""
}

type tagEdit func(tags, changed []string) []string

func withTags(tags, added []string) []string { return slices.Concat(tags, added) }

// apply never repeats a tag: Octavia answers that with a 500, and still runs the update a minute later.
func (edit tagEdit) apply(lb *shapes.LoadBalancer, batch []tagParams) []string {
	var changed []string
	for _, p := range batch {
		changed = append(changed, p.Tag)
	}
	tags := []string{}
	for _, tag := range edit(lb.Tags, changed) {
		if !slices.Contains(tags, tag) {
			tags = append(tags, tag)
		}
	}
	return tags
}

func (edit tagEdit) predict(state *snapshot.Snapshot, target object[shapes.LoadBalancer], batch []tagParams) error {
	return putField(state, target, "tags", edit.apply(target.value, batch))
}

func (edit tagEdit) write(ctx context.Context, clients *Clients, target object[shapes.LoadBalancer], batch []tagParams) error {
	_, err := clients.OpenStack.Do(ctx, Request{
		Service: octaviaService, Method: http.MethodPut, Path: pathOf(loadBalancersPath, target.ref.ID),
		Body: updateField("loadbalancer", "tags", edit.apply(target.value, batch)),
	})
	return err
}

// lastSeen ties a deletion to the load balancer as it was judged. A controller that adopts one changes it.
type lastSeen struct {
	// UnchangedSince is its updated_at or, while that is null, its created_at.
	UnchangedSince string `json:"unchanged_since,omitempty"`
}

func (p lastSeen) outdatedBy(lb *shapes.LoadBalancer) string {
	changed := cmp.Or(deref(lb.UpdatedAt), lb.CreatedAt)
	if p.UnchangedSince == "" || p.UnchangedSince == changed || lb.ProvisioningStatus == "PENDING_DELETE" {
		return ""
	}
	return fmt.Sprintf("load balancer %s changed at %s, after it was judged, and is %s; run the command again", lb.ID, changed, lb.ProvisioningStatus)
}

var deleteLoadBalancer = &definition[shapes.LoadBalancer, lastSeen]{
	about: about{
		name: "loadbalancer.delete", summary: "Deletes a load balancer with its listeners, pools, members and monitors.",
		sign: Removes, stage: stageDeleteLoadBalancer, deletes: true, gates: []string{Delete},
		irreversible: "a deleted load balancer cannot be brought back",
	},
	on:       loadBalancers,
	describe: func(lastSeen) string { return "delete, with its listeners and pools" },
	guard:    func(lb *shapes.LoadBalancer, p lastSeen) string { return p.outdatedBy(lb) },
	relations: func(lb *shapes.LoadBalancer, _ lastSeen) Relations {
		return Relations{Awaits: []string{"port/" + deref(lb.VIPPortID)}}
	},
	effect: removeLoadBalancer,
	write: func(ctx context.Context, clients *Clients, target object[shapes.LoadBalancer], _ []lastSeen) error {
		_, err := clients.OpenStack.Do(ctx, Request{
			Service: octaviaService, Method: http.MethodDelete, Path: pathOf(loadBalancersPath, target.ref.ID),
			Query: url.Values{"cascade": {"true"}},
		})
		return err
	},
}

func listLoadBalancersAt(ctx context.Context, clients *Clients, portID string) ([]json.RawMessage, error) {
	if !clients.OpenStack.Has(octaviaService) {
		return nil, nil
	}
	listed, err := clients.OpenStack.List(ctx, octaviaService, loadBalancersPath, "loadbalancers", url.Values{"vip_port_id": {portID}})
	if err != nil {
		return nil, unsent(err)
	}
	return listed, nil
}

// loadBalancerAt reads the load balancer whose VIP is on a port, and gives nil if there is none.
func loadBalancerAt(ctx context.Context, clients *Clients, portID string) (*shapes.LoadBalancer, error) {
	listed, err := listLoadBalancersAt(ctx, clients, portID)
	if err != nil {
		return nil, err
	}
	found, err := shapes.Mentioning[shapes.LoadBalancer](listed, portID)
	for i := range found {
		if deref(found[i].VIPPortID) == portID {
			return &found[i], nil
		}
	}
	return nil, err
}
