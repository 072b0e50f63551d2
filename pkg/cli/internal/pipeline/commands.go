package pipeline

import (
	"cmp"
	"path"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// kubectlFlags are those of the shared flags that choose a cluster and a user, apart from --context.
var kubectlFlags = []string{
	"--kubeconfig", "--cluster", "--user", "--as", "--as-group", "--as-uid", "--as-user-extra",
	"--certificate-authority", "--client-certificate", "--client-key", "--tls-server-name", "--insecure-skip-tls-verify",
}

// unknownContext makes a command fail until the user fills it in, where the current context could be any cluster.
const unknownContext = "MANAGEMENT-CONTEXT"

// commandsFor returns the flags that send a suggested command to the cluster and the project of a snapshot.
// The context is always named, because the current one may be another by the time that the command is pasted.
func (r *Runner) commandsFor(target Target, cluster snapshot.Cluster) command.Run {
	connect := r.ConnectOptions(target, cluster.Context)
	isLive := target.Snapshot == nil || target.Connection != nil
	given := command.Only(target.Flags, kubectlFlags...)
	run := command.Run{
		Cluster: withOption(given, "--context", cluster.Context),
		Cloud:   withOption(withOption(nil, "--os-cloud", connect.Cloud), "--os-region-name", connect.Region),
		Plugin:  target.Flags,
	}
	run.Management = run.Cluster
	switch {
	case cluster.CAPICluster != "" && cmp.Or(cluster.Context, cluster.CAPICluster) == cluster.CAPICluster:
		// The user's kubeconfig leads to the management cluster. This is the context in `clusterctl get kubeconfig`.
		name := path.Base(cluster.CAPICluster)
		run.Cluster, run.Management = withOption(nil, "--context", name+"-admin@"+name), withOption(given, "--context", unknownContext)
		if isLive && connect.Kube != nil {
			run.Management = withOption(given, "--context", collect.ContextName(connect.Kube))
			run.Plugin = withOption(run.Plugin, "--capi-cluster", cluster.CAPICluster)
			if connect.Cloud == "" && !connect.FromCluster {
				// This run has used the cluster's identity, which cleanup's --capi-cluster alone does not read.
				run.Cleanup = command.New("--os-from-cluster")
			}
		}
	case isLive:
		run.Plugin = withOption(run.Plugin, "--context", cluster.Context)
	}
	if connect.ManagementContext+connect.ManagementKubeconfig != "" {
		run.Management = withOption(command.Only(given, "--kubeconfig"), "--kubeconfig", connect.ManagementKubeconfig)
		run.Management = withOption(run.Management, "--context", connect.ManagementContext)
	}
	return run
}

// withOption sets an option, unless the value is empty.
func withOption(flags []command.Argument, name, value string) []command.Argument {
	if value == "" {
		return flags
	}
	return append(command.Except(flags, name), command.Option(name, value))
}
