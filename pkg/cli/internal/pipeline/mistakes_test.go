package pipeline_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// reconcileMistakes each spoil the target of a reconcile. The other cluster is the one that the operator had in mind.
var reconcileMistakes = map[string]func(r trial, target *pipeline.Target, other *tenant){
	"wrong context": func(_ trial, target *pipeline.Target, other *tenant) { target.Facts = other.facts() },
	"wrong name":    func(_ trial, target *pipeline.Target, other *tenant) { target.Facts.Name = other.name },
	"wrong CSI ID":  func(_ trial, target *pipeline.Target, other *tenant) { target.Facts.CSIClusterID = other.csiID },
	"wrong pod range": func(r trial, target *pipeline.Target, other *tenant) {
		target.Facts.CIDRs = []string{[]string{other.podRange, "192.168.0.0/16", "0.0.0.0/0"}[r.IntN(3)]}
	},
	"wrong region": func(r trial, target *pipeline.Target, _ *tenant) {
		state := target.Snapshot
		for _, collection := range shapes.Collections {
			if strings.HasPrefix(collection.Source, "openstack.") {
				state.Set(collection.Source, nil)
			}
		}
		for _, lb := range r.cloud["loadbalancers"] {
			state.Lookups = append(state.Lookups, snapshot.Lookup{Kind: "LoadBalancer", ID: lb["id"].(string), Result: "not-found"})
		}
	},
	"wrong providerID": func(r trial, target *pipeline.Target, other *tenant) {
		if r.cluster.running() && other.running() {
			wrong := maps.Clone(r.cluster.nodes[0])
			wrong["spec"] = maps.Clone(wrong["spec"].(object))
			wrong["spec"].(object)["providerID"] = "openstack:///" + other.servers[0]
			target.Snapshot.Set("kubernetes.nodes", encode([]object{wrong, r.cluster.nodes[1]}))
		}
	},
	"restore in progress": func(r trial, target *pipeline.Target, _ *tenant) {
		target.Snapshot.Cluster.UID = r.id()
		target.Snapshot.Cluster.CreatedAt = r.kubeAgo([]time.Duration{time.Minute, 3 * time.Hour}[r.IntN(2)])
		// Some PersistentVolumes are back, and nothing else.
		target.Snapshot.Set("kubernetes.persistentvolumes", encode(r.cluster.volumes[:len(r.cluster.volumes)/2]))
		empty(target.Snapshot, "kubernetes.services", "kubernetes.ingresses", "kubernetes.volumesnapshotcontents")
	},
	"no Nodes": func(_ trial, target *pipeline.Target, _ *tenant) { empty(target.Snapshot, "kubernetes.nodes") },
	"empty cluster": func(r trial, target *pipeline.Target, _ *tenant) {
		target.Snapshot = r.seenFrom(&tenant{uid: r.id()}, nil)
	},
}

// cleanupMistakes each spoil the flags of a cleanup. For a cluster that is alive, running cleanup at all is a mistake.
var cleanupMistakes = map[string]func(facts *config.Cluster, deleted *pipeline.DeletedCluster, other *tenant){
	"wrong network": func(_ *config.Cluster, deleted *pipeline.DeletedCluster, other *tenant) {
		deleted.Network = other.network
	},
	"no flag is wrong": func(*config.Cluster, *pipeline.DeletedCluster, *tenant) {},
	"no network": func(_ *config.Cluster, deleted *pipeline.DeletedCluster, _ *tenant) {
		*deleted = pipeline.DeletedCluster{NetworkGone: true}
	},
	"wrong name": func(facts *config.Cluster, _ *pipeline.DeletedCluster, other *tenant) { *facts = other.facts() },
	"wrong CSI ID": func(facts *config.Cluster, _ *pipeline.DeletedCluster, other *tenant) {
		facts.CSIClusterID = other.csiID
	},
}

func empty(state *snapshot.Snapshot, sources ...string) {
	for _, source := range sources {
		state.Set(source, []json.RawMessage{})
	}
}

func pick[T any](r trial, choices map[string]T) (string, T) {
	name := slices.Sorted(maps.Keys(choices))[r.IntN(len(choices))]
	return name, choices[name]
}

// makeMistake runs one command wrongly. A refusal is as good as a harmless plan.
func (r trial) makeMistake() {
	others := slices.DeleteFunc(slices.Clone(r.tenants), func(other *tenant) bool { return other == r.cluster })
	other := others[r.IntN(len(others))]
	if r.cluster.alive && r.chance(75) {
		name, spoil := pick(r, reconcileMistakes)
		target := r.liveTarget()
		spoil(r, &target, other)
		r.mistake = "(" + name + ")"
		r.done["reconcile "+r.mistake]++
		repair, err := r.runner.Reconcile(r.Context(), target, everyGate)
		if err == nil {
			r.judge(repair.Plan, false)
		} else if !strings.Contains(err.Error(), "--cluster-cidr") && !strings.Contains(err.Error(), "--os-region-name") {
			r.Errorf("%s %s: %v", r.label, r.mistake, err)
		}
		return
	}
	name, spoil := pick(r, cleanupMistakes)
	facts, deleted := r.cluster.facts(), pipeline.DeletedCluster{Network: r.cluster.network}
	spoil(&facts, &deleted, other)
	r.mistake = "(" + name + ")"
	r.done["cleanup "+r.mistake]++
	if repair := r.clean(facts, deleted); repair.Refusal == "" {
		r.judge(repair.Plan, false)
	} else {
		r.done["refused after a mistake"]++
	}
}
