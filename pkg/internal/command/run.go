package command

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

// Run holds the flags that send a command to where this run looked. The zero value adds none.
type Run struct {
	// Cluster and Management are kubectl's flags, for the cluster and for the one that holds its Cluster API objects.
	Cluster, Management []Argument
	// Cloud is for the openstack client.
	Cloud []Argument
	// Plugin is for the plugin's own commands.
	Plugin []Argument
	// Cleanup is for the plugin's `cleanup`, besides Plugin.
	Cleanup []Argument
	// Objects, if the run is about only these, keep a suggested `reconcile` from repairing anything else.
	Objects []string
}

// anyCluster lists the flags that still hold when a command names another cluster than the run's.
var anyCluster = []string{"--kubeconfig", "--os-cloud", "--os-region-name", "--os-from-cluster", "--config", "--policy", "--grace", "--timeout", "--quarantine"}

// Arguments completes a command with the run's flags. An option that the command gives wins.
func (r Run) Arguments(c Command) []string {
	if repair := Plugin("reconcile"); len(r.Objects) > 0 && c.operandsAt() == len(c) && slices.Equal(c[:min(len(c), len(repair))], repair) {
		c = slices.Concat(Plugin("reconcile"), New(r.Objects...), c[len(repair):])
	}
	end := c.operandsAt()
	options := c[:end]
	flags := r.flagsFor(options)
	if at := slices.IndexFunc(options, named("--context")); at >= 0 && !slices.ContainsFunc(flags, options[at].equal) {
		flags = Only(flags, anyCluster...)
	}
	if slices.ContainsFunc(options, named("--os-from-cluster")) {
		flags = Except(flags, "--os-cloud")
	}
	flags = slices.DeleteFunc(slices.Clone(flags), func(flag Argument) bool {
		// Peers add up, because one that is left out could lose a resource.
		return slices.ContainsFunc(options, flag.equal) || flag.Word != "--peer-context" && slices.ContainsFunc(options, named(flag.Word))
	})
	return append(Command(Except(options, forManagement)), c[end:]...).argumentsWith(flags)
}

func (r Run) flagsFor(c Command) []Argument {
	switch {
	case len(c) == 0:
		return nil
	case c[0].Word == "openstack":
		return r.Cloud
	case c[0].Word == "clusterctl":
		flags := Only(r.Management, "--kubeconfig")
		for _, context := range Only(r.Management, "--context") {
			flags = append(flags, Option("--kubeconfig-context", *context.Value))
		}
		return flags
	case c[0].Word != "kubectl":
		return nil
	case len(c) > 1 && c[1].Word == "openstack":
		if len(c) > 2 && c[2].Word == "cleanup" {
			// What the user said of this cluster must not pass for their word on a deleted one.
			return slices.Concat(Except(r.Plugin, "--claim", "--csi-cluster-id", "--cluster-name", "--cluster-cidr"), r.Cleanup)
		}
		// Packets cannot be sent from a file.
		if len(c) > 2 && c[2].Word == "probe" {
			return Except(r.Plugin, "--quarantine", "--snapshot", "--demo")
		}
		if len(c) > 2 && c[2].Word == "reconcile" {
			return r.Plugin
		}
		return Except(r.Plugin, "--quarantine")
	case slices.ContainsFunc(c, named(forManagement)):
		return r.Management
	}
	return r.Cluster
}

// Line is the completed command for a shell.
func (r Run) Line(c Command) string { return Line(r.Arguments(c)) }

// Lines is Line for each command.
func (r Run) Lines(commands []Command) (lines []string) {
	for _, c := range commands {
		lines = append(lines, r.Line(c))
	}
	return lines
}

// Sentence is the hint on one line, for a skip, a notice or a hold.
func (r Run) Sentence(hint Hint) string {
	if len(hint.Commands) == 0 {
		return hint.Text
	}
	return strings.TrimRight(hint.Text, ":.") + ": " + strings.Join(r.Lines(hint.Commands), " && ")
}

// Hint is a sentence that may lead to commands. A policy gives a string, or {"text": ..., "commands": [...]}.
type Hint struct {
	Text     string    `json:"text"`
	Commands []Command `json:"commands"`
}

// UnmarshalJSON takes either form.
func (h *Hint) UnmarshalJSON(text []byte) error {
	if json.Unmarshal(text, &h.Text) == nil {
		return nil
	}
	type fields Hint
	if err := json.Unmarshal(text, (*fields)(h)); errors.Is(err, ErrForm) {
		return err
	} else if err != nil || h.Text == "" {
		return errors.New(`give a sentence as a string, or as {"text": ..., "commands": [...]}`)
	}
	return nil
}

// Advice is a Hint, or a list of them for steps that follow each other.
type Advice []Hint

// UnmarshalJSON takes either form.
func (a *Advice) UnmarshalJSON(text []byte) error {
	if text[0] == '[' {
		return json.Unmarshal(text, (*[]Hint)(a))
	}
	*a = make(Advice, 1)
	return json.Unmarshal(text, &(*a)[0])
}

// Advise gives each sentence and each command a line of its own. It also returns the commands' arguments.
func (r Run) Advise(advice Advice) (text string, commands [][]string) {
	var lines []string
	for _, hint := range advice {
		if hint.Text != "" {
			lines = append(lines, strings.TrimRight(hint.Text, "\n"))
		}
		for _, c := range hint.Commands {
			lines, commands = append(lines, r.Line(c)), append(commands, r.Arguments(c))
		}
	}
	return strings.Join(lines, "\n"), commands
}

// Only returns the flags that have one of the names.
func Only(flags []Argument, names ...string) []Argument {
	return slices.DeleteFunc(slices.Clone(flags), func(flag Argument) bool { return !slices.Contains(names, flag.Word) })
}

// Except returns the flags that have none of the names.
func Except(flags []Argument, names ...string) []Argument {
	return slices.DeleteFunc(slices.Clone(flags), func(flag Argument) bool { return slices.Contains(names, flag.Word) })
}

func named(option string) func(Argument) bool {
	return func(argument Argument) bool {
		return argument.Word == option || strings.HasPrefix(argument.Word, option+"=")
	}
}

func (a Argument) equal(b Argument) bool {
	return a.Word == b.Word && a.Value != nil && b.Value != nil && *a.Value == *b.Value
}
