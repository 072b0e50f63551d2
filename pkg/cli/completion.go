package cli

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// completerName is the program that kubectl runs to complete a plugin's arguments.
const completerName = "kubectl_complete-openstack"

// commandLine drops the program's name. Under the completer's name, the rest is a request for completions.
func commandLine(args []string) []string {
	if strings.TrimSuffix(filepath.Base(args[0]), ".exe") != completerName {
		return args[1:]
	}
	if len(args) == 1 {
		return []string{cobra.ShellCompRequestCmd, ""}
	}
	return append([]string{cobra.ShellCompRequestCmd}, args[1:]...)
}

// addCompletions completes flags by their names, in every command that has them. It reads only local files.
func (a *app) addCompletions(root *cobra.Command) {
	fixed := func(words ...string) cobra.CompletionFunc { return completeFrom(func() []string { return words }) }
	contexts := completeFrom(a.contextNames)
	completions := map[string]cobra.CompletionFunc{
		"context": contexts, "peer-context": contexts, "management-context": contexts,
		"os-cloud":    completeFrom(credentials.Clouds),
		"rule":        a.completeRules,
		"pod-network": fixed("routed", "direct", "hybrid", "overlay"),
		"firewall":    fixed("ovn", "ovs", "openvswitch", "iptables_hybrid"),
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		for name, complete := range completions {
			if cmd.Flags().Lookup(name) != nil || cmd.PersistentFlags().Lookup(name) != nil {
				// The only error is that the command has brought its own.
				_ = cmd.RegisterFlagCompletionFunc(name, complete)
			}
		}
	}
}

func completeFrom(words func() []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return slices.DeleteFunc(slices.Clone(words()), func(word string) bool {
			return !strings.HasPrefix(word, typed) || report.Escape(word) != word
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

func (a *app) contextNames() []string {
	kubeconfig, err := a.flags.kube.ToRawKubeConfigLoader().RawConfig()
	if err != nil {
		return nil
	}
	return slices.Sorted(maps.Keys(kubeconfig.Contexts))
}

// completeRules offers the organisation's rules too, and completes the last of a list with commas.
func (a *app) completeRules(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	cfg, err := config.Load(a.flags.config)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	catalog, err := pipeline.Loader(3*time.Second).Load(cfg, a.flags.policies...)
	if err != nil {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	earlier := typed[:strings.LastIndex(typed, ",")+1]
	var offers []string
	for _, rule := range catalog.Rules() {
		if strings.HasPrefix(earlier+rule.Name, typed) {
			offers = append(offers, cobra.CompletionWithDesc(earlier+rule.Name, report.Escape(rule.Title)))
		}
	}
	return offers, cobra.ShellCompDirectiveNoFileComp
}
