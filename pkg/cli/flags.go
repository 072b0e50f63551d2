package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// sharedFlags are the flags of every command.
type sharedFlags struct {
	kube *genericclioptions.ConfigFlags
	// cluster holds the credentials' names and the facts that flags give.
	cluster              config.Cluster
	fromCluster          bool
	snapshot             string
	demo                 bool
	config               string
	policies             []string
	timeout, grace       time.Duration
	verbosity            int
	peerContexts         []string
	peerKubeconfigs      []string
	managementContext    string
	managementKubeconfig string
	capiCluster          string
	claims               []string
}

func (f *sharedFlags) register(flags *pflag.FlagSet) {
	f.kube = genericclioptions.NewConfigFlags(false)
	f.kube.Namespace = nil
	f.kube.AddFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) { _ = flags.SetAnnotation(flag.Name, kubectlAnnotation, []string{}) })

	flags.StringVar(&f.cluster.Cloud, "os-cloud", "", "the `NAME` of a cloud in clouds.yaml (default: $OS_CLOUD, or the OS_* variables)")
	flags.StringVar(&f.cluster.Region, "os-region-name", "", "the OpenStack `REGION`")
	flags.BoolVar(&f.fromCluster, "os-from-cluster", false, "use the OpenStack credentials that the cluster's own controllers use")
	flags.StringVar(&f.snapshot, "snapshot", "", "read a snapshot `FILE` (- is standard input), or a directory of them as a fleet, in place of the APIs")
	flags.BoolVar(&f.demo, "demo", false, "read the built-in snapshot of a broken cluster in place of the APIs")
	flags.StringVar(&f.config, "config", "", "the config `FILE` (default: $KUBECTL_OPENSTACK_CONFIG, or kubectl-openstack/config.yaml in your config directory)")
	flags.StringArrayVar(&f.policies, "policy", nil, "also load the policies in this `PATH`: a directory, a bundle, or oci://HOST/REPOSITORY:TAG; can be repeated")
	flags.DurationVar(&f.timeout, "timeout", 5*time.Minute, "the longest that a command may take on files, and each of its steps on live APIs; if given, it also stops an apply; 0 is no limit")
	flags.CountVarP(&f.verbosity, "verbose", "v", "print the time of each source and each rule")
	flags.StringArrayVar(&f.peerContexts, "peer-context", nil, "the context `NAME` of another cluster in the project; can be repeated")
	flags.StringArrayVar(&f.peerKubeconfigs, "peer-kubeconfig", nil, "the kubeconfig `FILE` of another cluster in the project; can be repeated")
	flags.StringVar(&f.managementContext, "management-context", "", "the context `NAME` of the cluster that holds the Cluster API objects (default: the cluster itself)")
	flags.StringVar(&f.managementKubeconfig, "management-kubeconfig", "", "the kubeconfig `FILE` of the cluster that holds the Cluster API objects")
	flags.StringVar(&f.capiCluster, "capi-cluster", "", "run for the Cluster API cluster `NAMESPACE/NAME`; this reads its kubeconfig and identity Secrets")
	flags.DurationVar(&f.grace, "grace", 15*time.Minute, "how long something may be in transition, and how old a leftover must be")
	flags.StringVar(&f.cluster.Name, "cluster-name", "", "the cloud controller's --cluster-name `NAME` (default: discovered)")
	flags.StringSliceVar(&f.cluster.CIDRs, "cluster-cidr", nil, "the cluster's pod ranges, as `CIDR`,... (default: discovered)")
	flags.StringArrayVar(&f.cluster.Routers, "router", nil, "the `NAME` or ID of a router that carries pod routes; can be repeated (default: discovered)")
	flags.StringVar(&f.cluster.PodNetwork, "pod-network", "", "how pods reach other nodes; `MODE` is routed, direct, hybrid or overlay (default: discovered)")
	flags.StringVar(&f.cluster.Firewall, "firewall", "", "Neutron's firewall; `DRIVER` is ovn, openvswitch, iptables_hybrid, or ovs for either of the last two (default: discovered)")
	flags.StringVar(&f.cluster.Installer, "installer", "", "the `NAME` of the installer that built the cluster, such as kubespray or rke2 (default: discovered)")
	flags.StringVar(&f.cluster.CSIClusterID, "csi-cluster-id", "", "your word that volumes marked with this Cinder CSI cluster `ID` are this cluster's")
	flags.StringSliceVar(&f.claims, "claim", nil, "your word that the resource with this `ID` is this cluster's; can be repeated")
}

func (f *sharedFlags) validate() error {
	switch {
	case f.demo && f.snapshot != "":
		return errors.New("--demo and --snapshot each name what to read; give one of them")
	case f.fromCluster && f.cluster.Cloud != "" && !f.offline():
		return errors.New("--os-cloud and --os-from-cluster each name credentials; give one of them")
	case f.capiCluster != "" && (f.offline() || strings.ContainsAny(f.capiCluster, "*?")):
		return errors.New("--capi-cluster names one live cluster; for several, give --capi-clusters, and for a file, give only --snapshot")
	case f.grace < 0 || f.timeout < 0:
		return errors.New("--grace and --timeout cannot be negative; give a duration such as 0s or 15m")
	}
	return f.cluster.Validate()
}

// neverEmpty are the flags whose absence widens what a command does, or changes what it acts on.
var neverEmpty = []string{
	"capi-cluster", "capi-clusters", "config", "contexts", "image", "journal", "management-context", "management-kubeconfig", "namespace", "os-cloud", "out",
	"peer-context", "peer-kubeconfig", "plan", "probe-namespace", "router", "rule", "snapshot",
}

// refuseEmpty catches a script's unset variable: --apply --plan "$PLAN" must not run everything.
func refuseEmpty(flags *pflag.FlagSet) error {
	for _, name := range neverEmpty {
		if !flags.Changed(name) {
			continue
		}
		value := flags.Lookup(name).Value
		values := []string{value.String()}
		if list, ok := value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		if len(values) == 0 || slices.Contains(values, "") {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	return nil
}

// offline reports whether a file stands in for the APIs.
func (f *sharedFlags) offline() bool { return f.demo || f.snapshot != "" }

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

// addChoice adds such a flag, with completion. The first word is the default.
func addChoice(cmd *cobra.Command, name, shorthand, usage string, allowed ...string) *choice {
	flag := &choice{allowed: allowed}
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp))
	return flag
}

func addOutput(cmd *cobra.Command, formats ...string) *choice {
	return addChoice(cmd, "output", "o", "output format", formats...)
}

func (c *choice) String() string { return cmp.Or(c.value, c.allowed[0]) }

func (c *choice) Type() string { return "WORD" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of: %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

// ruleFlags are the flags of the commands that evaluate rules.
type ruleFlags struct {
	rules  []string
	failOn *choice
}

func addRuleFlags(cmd *cobra.Command) *ruleFlags {
	flags := &ruleFlags{}
	cmd.Flags().StringSliceVar(&flags.rules, "rule", nil, "run only the rules that this `GLOB` matches, such as 'routes/*'; can be repeated")
	flags.failOn = addChoice(cmd, "fail-on", "", "exit 3 for findings of this severity or worse", "error", "warning", "info")
	return flags
}

func (f *ruleFlags) threshold() policy.Severity { return policy.Severity(f.failOn.String()) }
