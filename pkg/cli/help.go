package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// commandGroups orders the help. A command that is not here is listed last.
var commandGroups = []struct {
	title    string
	commands []string
}{
	{"Find what is wrong", []string{"check", "describe", "get", "trace", "probe"}},
	{"Repair", []string{"reconcile", "undo"}},
	{"Follow changes", []string{"watch", "history", "snapshot", "diff"}},
	{"Remove what deleted clusters left", []string{"audit", "cleanup"}},
}

// usualFlags are the shared flags that a command's help shows. Every command takes all of them, and `options` lists them.
var usualFlags = map[string][]string{
	"check":     {"context", "os-cloud", "snapshot", "demo", "grace", "policy"},
	"describe":  {"context", "os-cloud", "snapshot", "grace"},
	"get":       {"context", "os-cloud", "snapshot"},
	"trace":     {"context", "os-cloud", "snapshot"},
	"probe":     {"context", "os-cloud"},
	"reconcile": {"context", "os-cloud", "grace", "claim", "peer-context"},
	"undo":      {"context", "os-cloud"},
	"watch":     {"context", "os-cloud", "os-from-cluster", "config", "policy"},
	"snapshot":  {"context", "os-cloud", "peer-context"},
	"diff":      {"context", "os-cloud"},
	"audit":     {"os-cloud", "peer-context", "grace"},
	"cleanup":   {"os-cloud", "cluster-name", "csi-cluster-id", "claim", "peer-context", "management-context", "grace"},
	"policy":    {"config", "policy"},
}

func newOptionsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "options",
		Short:   "List the flags that every command takes",
		Example: "  kubectl openstack options",
		Args:    cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) {
			out, shared := cmd.OutOrStdout(), cmd.Root().PersistentFlags()
			a.printFlags(out, "Flags of every command", func(flag *pflag.Flag) bool { return !isKubectls(flag) }, shared)
			a.printFlags(out, "\nkubectl's flags", isKubectls, shared)
		},
	}
}

const kubectlAnnotation = "kubectl"

func isKubectls(flag *pflag.Flag) bool { return flag.Annotations[kubectlAnnotation] != nil }

func (a *app) printUsage(cmd *cobra.Command) error {
	out, usage, top := cmd.OutOrStderr(), cmd.UseLine(), cmd
	if cmd.HasAvailableSubCommands() && cmd.Use == cmd.Name() {
		usage = cmd.CommandPath() + " COMMAND [flags]"
	}
	_, _ = fmt.Fprintf(out, "Usage:\n  %s\n", usage)
	if len(cmd.Aliases) > 0 {
		_, _ = fmt.Fprintf(out, "\nAliases:\n  %s\n", cmd.NameAndAliases())
	}
	if cmd.HasExample() {
		_, _ = fmt.Fprintf(out, "\nExamples:\n%s\n", cmd.Example)
	}
	printCommands(out, cmd)
	if !cmd.HasParent() {
		_, _ = fmt.Fprintf(out, "\nFor a command's flags, run: %s COMMAND --help\n", commandName)
		return nil
	}
	for top.Parent().HasParent() {
		top = top.Parent()
	}
	shared := cmd.Root().PersistentFlags()
	isOwn := func(flag *pflag.Flag) bool { return shared.Lookup(flag.Name) != flag && flag.Name != "help" }
	isOfFleet := func(flag *pflag.Flag) bool { return slices.Contains(fleetFlagNames, flag.Name) }
	a.printFlags(out, "\nFlags", func(flag *pflag.Flag) bool { return isOwn(flag) && !isOfFleet(flag) }, cmd.Flags())
	a.printFlags(out, "\nFlags for many clusters", isOfFleet, cmd.Flags())
	a.printFlags(out, "\nFlags that other commands have too", func(flag *pflag.Flag) bool {
		return !isOwn(flag) && slices.Contains(usualFlags[top.Name()], flag.Name)
	}, cmd.Flags())
	_, _ = fmt.Fprintf(out, "\nFor the flags that every command takes, run: %s options\n", commandName)
	return nil
}

func printCommands(out io.Writer, parent *cobra.Command) {
	rest := slices.DeleteFunc(slices.Clone(parent.Commands()), func(cmd *cobra.Command) bool { return !cmd.IsAvailableCommand() })
	list := func(title string, commands []*cobra.Command) {
		for i, cmd := range commands {
			if i == 0 {
				_, _ = fmt.Fprintf(out, "\n%s:\n", title)
			}
			_, _ = fmt.Fprintf(out, "  %-*s  %s\n", cmd.NamePadding(), cmd.Name(), cmd.Short)
		}
	}
	if parent.HasParent() {
		list("Commands", rest)
		return
	}
	for _, group := range commandGroups {
		var commands []*cobra.Command
		for _, name := range group.commands {
			if i := slices.IndexFunc(rest, func(cmd *cobra.Command) bool { return cmd.Name() == name }); i >= 0 {
				commands = append(commands, rest[i])
				rest = slices.Delete(rest, i, i+1)
			}
		}
		list(group.title, commands)
	}
	list("Other commands", rest)
}

// withoutHint hides the method for which pflag adds [=true|false] to a switch.
type withoutHint struct{ pflag.Value }

func (a *app) printFlags(out io.Writer, title string, chosen func(*pflag.Flag) bool, flags *pflag.FlagSet) {
	shown := pflag.NewFlagSet(title, pflag.ContinueOnError)
	flags.VisitAll(func(flag *pflag.Flag) {
		if plain := *flag; chosen(flag) {
			if flag.Value.Type() == "bool" {
				plain.Value = withoutHint{flag.Value}
			}
			shown.AddFlag(&plain)
		}
	})
	if text := strings.TrimRight(shown.FlagUsagesWrapped(report.StyleOf(a.out).Width), "\n"); text != "" {
		_, _ = fmt.Fprintf(out, "%s:\n%s\n", title, text)
	}
}
