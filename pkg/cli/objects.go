package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var completeObjects = cobra.FixedCompletions([]string{"node/", "service/", "pvc/", "pv/", "machine/", "pod/"},
	cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveNoSpace)

func addNamespace(flags *pflag.FlagSet) *string {
	return flags.StringP("namespace", "n", "", "the `NAMESPACE` of the objects that you name; the whole cluster is still read")
}

// keepWhereFound leaves out the members that certainly lack the object. It is an error if all of them do.
func keepWhereFound[T any](all *outcomes[T]) error {
	first := all.Clusters[0]
	all.Clusters = slices.DeleteFunc(all.Clusters, func(one outcome[T]) bool {
		missing, ok := errors.AsType[*views.NotFoundError](one.err)
		return ok && !missing.Unsure
	})
	if len(all.Clusters) == 0 {
		return fmt.Errorf("no cluster of the fleet has this object; %s%w", in(first.Name), first.err)
	}
	return nil
}

// repairWords returns, ready for a shell, what follows `reconcile` to repair just what an engine has judged.
func repairWords(engine *policy.Engine, rules []string) (words []string) {
	repair := command.Plugin("reconcile")
	start := len(repair)
	for _, rule := range rules {
		repair = repair.With(command.Option("--rule", rule))
	}
	for _, word := range engine.Run().Arguments(repair)[start:] {
		words = append(words, shellWord(word))
	}
	return words
}
