package plan

import (
	"fmt"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// review is an earlier plan's actions. Only their verbs, targets and params count: the rest may have been edited,
// and is worked out again from the fresh snapshot.
type review []reviewed

type reviewed struct {
	change verbs.Change
	// resolved has the real IDs of what an earlier run created.
	resolved verbs.Change
	// created is set if this is the action that did.
	created bool
}

func readReview(earlier *Plan, state *snapshot.Snapshot) (review, error) {
	if earlier == nil {
		return nil, nil
	}
	if err := SameTarget("plan", earlier.Cluster, earlier.Cloud, state.Cluster, state.Cloud); err != nil {
		return nil, err
	}
	all, created := make(review, len(earlier.Actions)), map[string]string{}
	for i, step := range earlier.Actions {
		change, err := verbs.Parse(step.Action)
		if err != nil {
			return nil, err
		}
		all[i].change = change
		if id := change.CreatedAs(state); id != "" {
			all[i].created, created[change.Target.ID] = true, id
		}
	}
	for i := range all {
		var err error
		if all[i].resolved, err = all[i].change.Resolve(created); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// SameTarget refuses a saved document that was made for another cluster, project or region.
func SameTarget(document string, wasCluster snapshot.Cluster, wasCloud snapshot.Cloud, cluster snapshot.Cluster, cloud snapshot.Cloud) error {
	switch {
	case wasCloud.ProjectID != cloud.ProjectID:
		return fmt.Errorf("the %s is for project %s, and this is project %s; choose its cloud with --os-cloud",
			document, named(wasCloud.ProjectName, wasCloud.ProjectID), named(cloud.ProjectName, cloud.ProjectID))
	case wasCloud.Region != cloud.Region:
		return fmt.Errorf("the %s is for region %q, and this is %q; choose it with --os-region-name", document, wasCloud.Region, cloud.Region)
	case wasCluster.UID != cluster.UID, cluster.UID == "" && wasCluster.Context != cluster.Context:
		return fmt.Errorf("the %s is for cluster %s, and this is cluster %s; choose it with --context",
			document, named(wasCluster.Context, wasCluster.UID), named(cluster.Context, cluster.UID))
	}
	return nil
}

func named(name, id string) string {
	if id == "" {
		id = "whose ID cannot be read"
	}
	if name == "" {
		return id
	}
	return name + " (" + id + ")"
}

func (r review) gates() map[string][]string {
	if r == nil {
		return nil
	}
	gates := map[string][]string{}
	for _, action := range r {
		gates[action.change.ID()], gates[action.resolved.ID()] = action.change.Needs, action.change.Needs
	}
	return gates
}

// sortOut accounts for the reviewed actions that the fresh plan neither runs nor holds.
func (r review) sortOut(fresh *Plan, state *snapshot.Snapshot) error {
	planned, targets := map[string]bool{}, newTargets(state)
	for _, step := range fresh.Actions {
		planned[step.ID] = true
	}
	gates := r.gates()
	for i, held := range fresh.Held {
		planned[held.ID] = true
		if _, wasReviewed := gates[held.ID]; wasReviewed {
			fresh.Held[i].notable = true
		}
	}
	reason := "no finding calls for it now"
	if len(fresh.Skipped) > 0 {
		reason += ", or its rule was skipped"
	}
	for _, action := range r {
		change := action.resolved
		if planned[action.change.ID()] || planned[change.ID()] {
			continue
		}
		target, err := targets.of(change)
		if err != nil {
			return err
		}
		if step := NewStep(change.ID(), change, state); action.created || change.Done(target) && isListed(state, change.Target.Kind) {
			fresh.Done = append(fresh.Done, step)
		} else {
			fresh.Dropped = append(fresh.Dropped, Held{Step: step, Reason: reason})
		}
	}
	return nil
}

// isListed reports whether the snapshot would have an object of the kind, if it existed.
func isListed(state *snapshot.Snapshot, kind string) bool {
	return !slices.ContainsFunc(shapes.Collections, func(collection shapes.Collection) bool {
		return collection.Kind == kind && !state.Source(collection.Source).State.Known()
	})
}

// Withheld returns the held actions that an apply must tell of: those that were reviewed, and those that no later plan will show.
func (p *Plan) Withheld() []Held {
	return slices.DeleteFunc(slices.Clone(p.Held), func(held Held) bool { return !held.notable })
}
