package policy

import (
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// unreadNotice names the newer sources that the rules would have read and did without. It is empty if there is none.
func unreadNotice(wanted sourceSet, state *snapshot.Snapshot) string {
	unread := map[snapshot.State][]string{}
	for _, name := range wanted {
		notDue := (shapes.IsOnRequest(name) || shapes.IsOnSymptom(name)) && state.Source(name).State == snapshot.NotCollected
		if shapes.IsOptional(name) && name != shapes.LogsSource && !notDue {
			unread[state.Source(name).State] = append(unread[state.Source(name).State], name)
		}
	}
	var sentences []string
	for _, group := range []struct {
		state          snapshot.State
		reason, advice string
	}{
		{snapshot.NotCollected, "The snapshot does not hold ", "Take a new snapshot with this version of the plugin"},
		{snapshot.Forbidden, "The credentials may not read ", "Allow them to read what is listed; docs/deploy/check.yaml has the Kubernetes role"},
		{snapshot.Failed, "The API failed to list ", "Try again; a snapshot has each error under `sources`"},
	} {
		if sources := unread[group.state]; len(sources) > 0 {
			sentences = append(sentences, group.reason+strings.Join(sources, ", ")+". "+group.advice+".")
		}
	}
	if len(sentences) == 0 {
		return ""
	}
	return "Some data was not looked at, so a problem or its cause may be missing from this report. " + strings.Join(sentences, " ")
}
