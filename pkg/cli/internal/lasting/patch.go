package lasting

import (
	"fmt"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type patch struct {
	Target snapshot.Ref `json:"target"`
	// File is the name under which Command expects the patch.
	File       string          `json:"file"`
	Command    command.Command `json:"command"`
	Operations []operation     `json:"operations"`
}

// operation is one of RFC 6902. It is only passed on, and a value of null differs from none.
type operation = map[string]any

// patches gives one YAML document for each object.
func (f *Fix) patches() (documents []string, err error) {
	var targets []snapshot.Ref
	byTarget := map[snapshot.Ref][]item{}
	for _, item := range f.Items {
		if item.Patch == nil {
			continue
		}
		target := item.Patch.Target
		if byTarget[target] == nil {
			targets = append(targets, target)
		}
		byTarget[target] = append(byTarget[target], item)
	}
	documents = make([]string, len(targets))
	for i, target := range targets {
		if documents[i], err = f.document(byTarget[target]); err != nil {
			return nil, err
		}
		if i > 0 {
			documents[i] = "---\n" + documents[i]
		}
	}
	if len(documents) > 1 {
		documents[0] = comment("Each document is a patch of its own. kubectl and Kustomize read only the first one in a file.") + "\n" + documents[0]
	}
	return documents, nil
}

func (f *Fix) document(items []item) (string, error) {
	var about command.Advice
	var operations []operation
	for _, item := range items {
		for _, hint := range item.About {
			if !slices.ContainsFunc(about, func(earlier command.Hint) bool { return earlier.Text == hint.Text }) {
				about = append(about, hint)
			}
		}
		for _, next := range item.Patch.Operations {
			if !slices.ContainsFunc(operations, func(earlier operation) bool { return reflect.DeepEqual(earlier, next) }) {
				operations = append(operations, next)
			}
		}
	}
	first := items[0].Patch
	target := fmt.Sprintf("kind: %s, name: %q", first.Target.Kind, first.Target.Name)
	if first.Target.Namespace != "" {
		target += fmt.Sprintf(", namespace: %q", first.Target.Namespace)
	}
	about = append(about,
		command.Hint{Text: "Save this document as " + first.File + ", and run:", Commands: []command.Command{first.Command}},
		command.Hint{Text: "Or add it to the patches in kustomization.yaml, with no namespace if the manifest has none:"},
		command.Hint{Text: "  - {path: " + first.File + ", target: {" + target + "}}"})
	text, err := yaml.Marshal(operations)
	return f.about(about) + string(text), err
}
