package watch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// request reads everything for a history, since `diff` may later run other rules on it.
func (o Options) request() pipeline.Request {
	request := o.Repair.Request()
	forPlans := request.Sources
	request.Sources = func(engine *policy.Engine) []string {
		switch {
		case o.History > 0:
			return pipeline.Everything(engine)
		case o.Apply:
			return slices.Concat(forPlans(engine), pipeline.TopologySources(engine))
		}
		return pipeline.TopologySources(engine)
	}
	return request
}

// pinContext keeps `kubectl config use-context` in another terminal from moving the watcher, with its gates, to another cluster.
func (w *Watcher) pinContext() {
	if flags := w.options.Target.Connect.Kube; flags != nil && flags.Context != nil && *flags.Context == "" {
		*flags.Context = collect.ContextName(flags)
	}
}

// remembering gives a target what outlives a cycle.
func (w *Watcher) remembering(target pipeline.Target) pipeline.Target {
	target.Connect.QuotaCache, target.Connect.Passwords = &w.quotas, &w.passwords
	return target
}

func (w *Watcher) checkOne(ctx context.Context) {
	began, target := time.Now(), w.remembering(w.options.Target)
	name := target.Context()
	if all := w.sorted(); len(all) > 0 && all[0].identity != nil {
		if target.Engine = all[0].engine; all[0].identity.uid != "" {
			name = all[0].name
		}
	}
	s, err := w.policies.runner.Open(ctx, target, w.options.request())
	// Inside a pod there is no context, and the cluster's UID is known only after a read.
	if err == nil {
		name = cmp.Or(name, s.State.Cluster.UID)
	}
	name = cmp.Or(name, "cluster")
	w.keepOnly([]string{name})[name].check(ctx, s, err, began)
}

func (w *Watcher) checkFleet(ctx context.Context) {
	began, runner := time.Now(), w.policies.runner
	members, err := w.options.Members(ctx, runner)
	if ctx.Err() != nil {
		return
	}
	if err != nil && (members != nil || !w.options.CAPIFleet) {
		// A glob matches nothing, or the kubeconfig cannot be read.
		err = ownError{err}
	}
	w.setError(&w.listErr, err, "The fleet cannot be listed whole")
	if err != nil && members == nil {
		for _, c := range w.sorted() {
			c.check(ctx, nil, err, began)
		}
		return
	}
	for i := range members {
		members[i].Target = w.remembering(members[i].Target)
	}
	members = w.projects.share(ctx, runner, members, w.options.Shard)
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = member.Name
	}
	clusters := w.keepOnly(names)
	for i, member := range members {
		members[i].Target.Engine = clusters[member.Name].engine
	}
	visited := make([]bool, len(members))
	err = runner.ForEach(ctx, members, w.options.request(), func(i int, s *pipeline.Session, err error) {
		visited[i] = true
		clusters[names[i]].check(ctx, s, err, began)
	})
	for i, name := range names {
		if !visited[i] {
			clusters[name].check(ctx, nil, cmp.Or(err, ownErrorf("it was not read")), began)
		}
	}
}

// keepOnly adds the clusters that are new, and forgets those that have left.
func (w *Watcher) keepOnly(names []string) map[string]*cluster {
	kept := map[string]*cluster{}
	for _, name := range names {
		if kept[name] = w.clusters[name]; kept[name] == nil {
			kept[name] = newCluster(w, name)
		}
	}
	before := w.sorted()
	w.mutex.Lock()
	w.clusters = kept
	w.mutex.Unlock()
	for _, c := range before {
		if kept[c.name] == nil {
			c.note("It is no longer watched.")
			c.close()
		}
	}
	return kept
}

// sorted is for the goroutine that runs the cycles, and for callers that hold the mutex.
func (w *Watcher) sorted() []*cluster {
	return slices.SortedFunc(maps.Values(w.clusters), func(a, b *cluster) int { return cmp.Compare(a.name, b.name) })
}
