package release_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli"
)

var (
	commandInHelp = regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`)
	flagInHelp    = regexp.MustCompile(`(?m)^ {2,6}(?:(-\w), )?(--[\w-]+)( WORD)?`)
)

func run(args ...string) string {
	var out bytes.Buffer
	cli.Main(append([]string{"kubectl-openstack"}, args...), nil, &out, new(bytes.Buffer))
	return out.String()
}

// commandLine lists a command and those under it, with their flags and the words that a flag takes.
func commandLine(t *testing.T, path ...string) []string {
	t.Helper()
	help := run(append(slices.Clone(path), "--help")...)
	command := strings.TrimSpace("command " + strings.Join(path, " "))
	offered := []string{command}
	// The help shows only some of the flags, and completion offers all.
	for _, flag := range words(run(slices.Concat([]string{"__complete"}, path, []string{"-"})...)) {
		offered = append(offered, command+" "+flag)
	}
	for _, flag := range flagInHelp.FindAllStringSubmatch(help, -1) {
		if flag[3] != "" {
			for _, word := range completions(append(slices.Clone(path), flag[2])...) {
				offered = append(offered, command+" "+flag[2]+" "+word)
			}
		}
	}
	if slices.Equal(path, []string{"get"}) {
		for _, kind := range completions("get") {
			offered = append(offered, command+" "+kind)
		}
	}
	_, afterUsage, _ := strings.Cut(help, "\nUsage:\n")
	for _, child := range commandInHelp.FindAllStringSubmatch(afterUsage, -1) {
		if child[1] != "help" && child[1] != "completion" {
			offered = append(offered, commandLine(t, append(slices.Clone(path), child[1])...)...)
		}
	}
	return offered
}

func completions(args ...string) []string {
	return words(run(slices.Concat([]string{"__complete"}, args, []string{""})...))
}

func words(completed string) (words []string) {
	for line := range strings.Lines(completed) {
		if !strings.HasPrefix(line, ":") {
			words = append(words, strings.Fields(line)[0])
		}
	}
	return words
}
