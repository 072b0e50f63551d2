package workload

import (
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// unknown stands in a word for text that cannot be known from the API. No real argument holds it.
const unknown = "\x00"

// maxValue stops variables that are defined by each other from growing without bound.
const maxValue = 64 << 10

// Variables returns the container's environment, without the values that come from elsewhere.
func (c Container) Variables() map[string]string {
	variables := map[string]string{}
	for _, variable := range c.Env {
		value := expand(variable.Value, variables)
		if variable.ValueFrom != nil || strings.Contains(value, unknown) {
			delete(variables, variable.Name)
			continue
		}
		variables[variable.Name] = value
	}
	return variables
}

var podReference = regexp.MustCompile(`\$\$|\$\([^()]*\)`)

// expand replaces $(NAME) as the kubelet does.
func expand(text string, variables map[string]string) string {
	grown := 0
	return podReference.ReplaceAllStringFunc(text, func(reference string) string {
		if reference == "$$" {
			return "$"
		}
		value, ok := variables[reference[2:len(reference)-1]]
		if grown += len(value); !ok || grown > maxValue {
			return unknown
		}
		return value
	})
}

// Commands returns the words of what the container runs: one command, or each of a shell script's.
func (c Container) Commands() [][]string {
	variables := c.Variables()
	words := slices.Concat(c.Command, c.Args)
	for i, word := range words {
		words[i] = expand(word, variables)
	}
	if shell := slices.IndexFunc(words, isShell); shell >= 0 {
		if option := slices.IndexFunc(words[shell:], takesScript.MatchString); option >= 0 && shell+option+1 < len(words) {
			return splitScript(words[shell+option+1], variables)
		}
	}
	return [][]string{words}
}

var takesScript = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)

func isShell(word string) bool {
	return slices.Contains([]string{"sh", "bash", "ash", "dash"}, path.Base(word))
}

// Flags is a command line's options, by name without dashes.
type Flags struct {
	// Values holds each flag's last value; a switch is "true" or "false", however it is spelled.
	Values map[string]string
	// Unresolved names the flags whose value cannot be known.
	Unresolved []string
}

// Kind says how a flag takes its value.
type Kind int

const (
	// Text is --name=value or --name value, and the last one counts.
	Text Kind = iota + 1
	// Switch is bare, or --name=value.
	Switch
	// List is Text whose repeats add up, joined by commas.
	List
)

// ParseFlags keeps only the flags that known names, so that no secret on a command line is copied.
func ParseFlags(words []string, known map[string]Kind) Flags {
	values := map[string]string{}
	// A word that is wholly unknown, such as $EXTRA_ARGS, may set any flag.
	opaque := false
	for i, word := range words {
		if !strings.HasPrefix(word, "-") {
			followsFlag := i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=")
			opaque = opaque || word == unknown && !followsFlag
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		name = strings.ReplaceAll(name, "_", "-")
		kind := known[name]
		switch {
		case kind == 0:
			continue
		case hasValue:
		case kind != Switch && i+1 < len(words) && !strings.HasPrefix(words[i+1], "--"):
			value = words[i+1]
		default:
			value = "true"
		}
		if on, err := strconv.ParseBool(value); kind == Switch && err == nil {
			value = strconv.FormatBool(on)
		}
		if earlier, ok := values[name]; ok && kind == List {
			value = earlier + "," + value
		}
		values[name] = value
	}
	flags := Flags{Values: values}
	for name := range known {
		if value, ok := values[name]; strings.Contains(value, unknown) || opaque && !ok {
			delete(values, name)
			flags.Unresolved = append(flags.Unresolved, name)
		}
	}
	slices.Sort(flags.Unresolved)
	return flags
}
