package pipeline

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Target is one cluster with its project, and what the user says about them.
type Target struct {
	// Connect says how to reach the APIs, and with which credentials. The config fills in what it leaves out.
	Connect collect.Options
	// Connection, if set, is used in place of a new login.
	Connection *collect.Connection
	// Snapshot, if set, is used in place of the first read. Without a Connection, nothing can be read again or applied.
	Snapshot *snapshot.Snapshot
	// Engine, if set, is that of an earlier session with the same facts and Request. It evaluates again only what has changed.
	Engine *policy.Engine

	// Facts are those that flags give. They win over the config's.
	Facts config.Cluster
	// Grace and NoGrace are those of policy.Options.
	Grace   time.Duration
	NoGrace bool
	// Claims holds the IDs of resources that the user says are this cluster's.
	Claims []string
	// WholeLists has messages name every item of a list.
	WholeLists bool
	// Flags are the shared flags that the user gave. The commands that findings suggest repeat them.
	Flags []command.Argument

	Progress Progress

	// project is set by Runner.ReadProjectAlone.
	project projectSettings
}

// Progress tells a caller what a session is doing. Either function may be nil.
type Progress struct {
	// Step is called when a step such as "Planning" starts, and its result when the step ends.
	Step func(label string) (done func())
	// Timed is called after each "source" and each "rule".
	Timed func(what, name string, took time.Duration)
}

func (p Progress) step(label string) (done func()) {
	if p.Step == nil {
		return func() {}
	}
	return p.Step(label)
}

func (p Progress) source(name string, _ snapshot.Source, took time.Duration) {
	if p.Timed != nil {
		p.Timed("source", name, took)
	}
}

func (p Progress) rule(name string, took time.Duration) {
	if p.Timed != nil {
		p.Timed("rule", name, took)
	}
}

// Context returns the kubeconfig context, by which the config knows the cluster. It may be empty.
func (t Target) Context() string {
	switch {
	case t.Snapshot != nil:
		return t.Snapshot.Cluster.Context
	case t.Connection != nil:
		return t.Connection.Cluster().Context
	case !t.Connect.CloudOnly && t.Connect.Context+t.Connect.CAPICluster != "":
		return cmp.Or(t.Connect.CAPICluster, t.Connect.Context)
	case t.Connect.CloudOnly || t.Connect.Kube == nil:
		return ""
	}
	return collect.ContextName(t.Connect.Kube)
}

// EngineOptions adds what the user, and the given part of the config, say about the target to a choice of rules.
func (t Target) EngineOptions(options policy.Options, configured config.Cluster) policy.Options {
	facts := givenFacts(t.Facts, configured)
	maps.Copy(facts, options.Cluster)
	options.Cluster, options.Grace, options.Claims, options.Timed = facts, t.Grace, t.Claims, t.Progress.rule
	options.NoGrace, options.WholeLists = t.NoGrace, t.WholeLists
	return options
}

// givenFacts returns what flags, and under them the config, say about the cluster, by the keys of lib.settings.cluster.
func givenFacts(flags, configured config.Cluster) map[string]policy.Fact {
	facts := map[string]policy.Fact{}
	add := func(key, flag string, fromFlag, fromConfig any) {
		for _, given := range []struct {
			origin string
			value  any
		}{{"the config file", fromConfig}, {flag, fromFlag}} {
			if value, err := json.Marshal(given.value); err == nil && !slices.Contains([]string{`""`, "null", "[]"}, string(value)) {
				facts[key] = policy.Fact{Value: value, Origin: given.origin}
			}
		}
	}
	add("name", "--cluster-name", flags.Name, configured.Name)
	add("cidrs", "--cluster-cidr", flags.CIDRs, configured.CIDRs)
	add("routers", "--router", flags.Routers, configured.Routers)
	add("pod_network", "--pod-network", flags.PodNetwork, configured.PodNetwork)
	add("firewall", "--firewall", flags.Firewall, configured.Firewall)
	add("installer", "--installer", flags.Installer, configured.Installer)
	add("csi_cluster_id", "--csi-cluster-id", flags.CSIClusterID, configured.CSIClusterID)
	return facts
}

func textFact(value, origin string) policy.Fact {
	text, _ := json.Marshal(value) //nolint:errchkjson // a string always encodes
	return policy.Fact{Value: text, Origin: origin}
}
