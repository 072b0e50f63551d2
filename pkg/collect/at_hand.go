package collect

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// answerTimeout is short, because a deleted cluster's context often stays in the kubeconfig.
const answerTimeout = 5 * time.Second

// Answer says how a context of the kubeconfig answered.
type Answer struct {
	Context string
	// Refused is set if the API server is there, and rejects the credentials.
	Refused bool
}

// CurrentContextAnswers returns the current context, or that of --context, if its API server answers.
func CurrentContextAnswers(ctx context.Context, options Options) []Answer {
	finder := newClusterFinder(options)
	return finder.answering(ctx, []string{ContextName(finder.flags)})
}

// NamesakesThatAnswer returns the contexts that have one of the names in their own or their cluster's name, and whose API server answers.
// It gives one context for each server, and none for a server that Options.PeerContexts has.
func NamesakesThatAnswer(ctx context.Context, options Options, names []string) []Answer {
	finder := newClusterFinder(options)
	file, _ := finder.kubeconfig("")
	serverOf := func(name string) string {
		return cmp.Or(file.Clusters[cmp.Or(file.Contexts[name], &clientcmdapi.Context{}).Cluster], &clientcmdapi.Cluster{}).Server
	}
	covered := map[string]bool{}
	for _, name := range options.PeerContexts {
		covered[serverOf(name)] = true
	}
	var chosen []string
	for _, name := range slices.Sorted(maps.Keys(file.Contexts)) {
		isNamesake := slices.ContainsFunc(names, func(wanted string) bool { return hasWord(name+" "+file.Contexts[name].Cluster, wanted) })
		if isNamesake && !covered[serverOf(name)] {
			chosen, covered[serverOf(name)] = append(chosen, name), true
		}
	}
	return finder.answering(ctx, chosen)
}

func hasWord(text, word string) bool {
	found, _ := regexp.MatchString(`(?i)(^|[^a-z0-9])`+regexp.QuoteMeta(word)+`($|[^a-z0-9])`, text)
	return found && word != ""
}

func (f clusterFinder) answering(ctx context.Context, contexts []string) []Answer {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	answers := make([]Answer, len(contexts))
	var all sync.WaitGroup
	for i, name := range contexts {
		all.Go(func() {
			found, err := f.named("", name, clientcmdapi.AuthInfo{})
			if err != nil {
				return
			}
			defer found.client.CloseIdleConnections()
			if _, err := found.identify(ctx); !errors.Is(err, ErrNoCluster) {
				answers[i] = Answer{Context: found.context, Refused: err != nil}
			}
		})
	}
	all.Wait()
	return slices.DeleteFunc(answers, func(answer Answer) bool { return answer.Context == "" })
}
