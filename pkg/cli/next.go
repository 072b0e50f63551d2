package cli

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
)

// sameFlags returns, ready for a shell, the flags that make a suggested command read and judge what this one did.
func (a *app) sameFlags(except ...string) []string { return quoted(a.givenFlags(except...)) }

func quoted(flags command.Command) (words []string) {
	for _, word := range flags.Arguments() {
		words = append(words, command.Quote(word))
	}
	return words
}

func (a *app) givenFlags(except ...string) (flags []command.Argument) {
	// A token is a secret, and so may be the address of a server or proxy.
	except = append(except, "token", "password", "server", "proxy-url", "verbose")
	a.command.Flags().Visit(func(flag *pflag.Flag) {
		isShared := a.command.Root().PersistentFlags().Lookup(flag.Name) == flag
		if slices.Contains(except, flag.Name) || (!isShared && flag.Name != "rule" && flag.Name != "quarantine" && !slices.Contains(fleetFlagNames, flag.Name)) {
			return
		}
		list, isList := flag.Value.(pflag.SliceValue)
		switch value := flag.Value.String(); {
		case isList:
			for _, item := range list.GetSlice() {
				flags = append(flags, command.Option("--"+flag.Name, item))
			}
		case flag.NoOptDefVal == "":
			flags = append(flags, command.Option("--"+flag.Name, value))
		case flag.NoOptDefVal == value:
			flags = append(flags, command.Argument{Word: "--" + flag.Name})
		}
	})
	return flags
}

// flagsTakenBy returns those of this run's flags that tell another of the plugin's commands where to look.
func (a *app) flagsTakenBy(next command.Command) []command.Argument {
	// What the user said of one cluster is no fact about the others that the next command may show.
	flags := a.givenFlags("rule", "claim", "csi-cluster-id", "cluster-name", "cluster-cidr")
	if given := a.command.Flags().Lookup("state-dir"); given != nil && given.Changed {
		flags = append(flags, command.Option("--state-dir", given.Value.String()))
	}
	target, _, _ := a.command.Root().Find(next.Arguments()[len(command.Plugin()):])
	return slices.DeleteFunc(flags, func(flag command.Argument) bool { return target.Flag(strings.TrimPrefix(flag.Word, "--")) == nil })
}
