package views

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// NotFoundError says that nothing in the snapshot has a name.
type NotFoundError struct {
	Message string
	// Unsure is set if a list that could hold the object was not read.
	Unsure bool
}

func (e *NotFoundError) Error() string { return e.Message }

// Find returns the one object of the snapshot that has the name.
func Find(ctx context.Context, engine *policy.Engine, state *snapshot.Snapshot, wanted ObjectName) (Subject, error) {
	var found struct {
		Matches []snapshot.Ref `json:"matches"`
		Known   []string       `json:"known"`
	}
	if err := engine.Query(ctx, state, "data.views.describe.find", wanted, &found); err != nil {
		return Subject{}, err
	}
	matches := slices.DeleteFunc(found.Matches, func(ref snapshot.Ref) bool { return !wanted.Allows(ref) })
	return OneOf(wanted, matches, notFound(wanted, found.Known, state))
}

// OneOf returns the only match, or else an error.
func OneOf(wanted ObjectName, matches []snapshot.Ref, ifNone error) (Subject, error) {
	switch len(matches) {
	case 0:
		return Subject{}, ifNone
	case 1:
		return Subject{Ref: matches[0], Parts: []snapshot.Ref{}}, nil
	}
	return Subject{}, Ambiguous(wanted, matches)
}

func notFound(wanted ObjectName, known []string, state *snapshot.Snapshot) error {
	problem := fmt.Sprintf("no %s has the name, ID or address %q", cmp.Or(wanted.Kind, "object of the cluster or the project"), wanted.Name)
	if wanted.Namespace != "" {
		problem += " in the namespace " + wanted.Namespace
	}
	if word, rest, _ := strings.Cut(wanted.Name, "/"); wanted.Kind == "" && strings.Contains(rest, "/") {
		return &NotFoundError{Message: UnknownKind(word).Error()}
	}
	for _, collection := range shapes.Collections {
		if source := state.Source(collection.Source); collection.Kind == wanted.Kind && !source.State.Known() {
			return &NotFoundError{fmt.Sprintf("cannot look for %s %q, because %s", wanted.Kind, wanted.Name, whyUnknown(collection.Source, source)), true}
		}
	}
	unknown := unknownSources(state)
	unsure := len(unknown) > 0 && wanted.Kind == ""
	if unsure {
		problem += " (but " + unknown[0] + ")"
	}
	if wanted.IsAddress() {
		return &NotFoundError{problem + "; check the address, --context and --os-cloud", unsure}
	}
	return &NotFoundError{problem + "; " + names.Suggest(wanted.Name, known, NameForms), unsure}
}

// Ambiguous is the error for a name that several objects have.
func Ambiguous(wanted ObjectName, matches []snapshot.Ref) error {
	const most = 20
	lines := []string{fmt.Sprintf("%d objects match %q; name one of these:", len(matches), wanted.Name)}
	for _, ref := range matches[:min(len(matches), most)] {
		lines = append(lines, "  "+strings.ReplaceAll(Typed(ref), "\n", `\n`))
	}
	if len(matches) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(matches)-most))
	}
	return fmt.Errorf("%s", strings.Join(lines, "\n"))
}
