package lasting

import (
	"encoding/json"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v2"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// patch has either the Operations of RFC 6902, or the Merge patch of RFC 7386.
type patch struct {
	Target snapshot.Ref `json:"target"`
	// File is the name under which Command expects the patch.
	File       string            `json:"file"`
	Command    command.Command   `json:"command"`
	Operations []json.RawMessage `json:"operations"`
	Merge      json.RawMessage   `json:"merge"`
}

// document is all the patches of one kind for one object.
type document struct {
	patch
	about command.Advice
}

func documentsOf(items []item) (documents []*document, err error) {
	for _, item := range items {
		next := item.Patch
		if next == nil {
			continue
		}
		at := slices.IndexFunc(documents, func(d *document) bool { return d.Target == next.Target && d.File == next.File })
		if at < 0 {
			at, documents = len(documents), append(documents, &document{patch: patch{next.Target, next.File, next.Command, nil, next.Merge}})
		}
		d := documents[at]
		d.about = withNew(d.about, item.About, func(hint command.Hint) string { return hint.Text })
		d.Operations = withNew(d.Operations, next.Operations, func(operation json.RawMessage) string { return string(operation) })
		if next.Merge != nil {
			if d.Merge, err = jsonpatch.MergeMergePatches(d.Merge, next.Merge); err != nil {
				return nil, err
			}
		}
	}
	return documents, nil
}

func withNew[T any](list, more []T, key func(T) string) []T {
	for _, next := range more {
		if !slices.ContainsFunc(list, func(earlier T) bool { return key(earlier) == key(next) }) {
			list = append(list, next)
		}
	}
	return list
}

func (d *document) body() ([]byte, error) {
	if d.Merge != nil {
		return d.Merge, nil
	}
	return json.Marshal(d.Operations)
}

func (d *document) applyTo(object []byte) ([]byte, error) {
	if d.Merge != nil {
		return jsonpatch.MergePatch(object, d.Merge)
	}
	body, err := d.body()
	if err != nil {
		return nil, err
	}
	operations, err := jsonpatch.DecodePatch(body)
	if err != nil {
		return nil, err
	}
	return operations.Apply(object)
}

func applyPatches(state *snapshot.Snapshot, items []item) error {
	documents, err := documentsOf(items)
	if err != nil {
		return err
	}
	for _, d := range documents {
		object, _ := state.Find(d.Target)
		if object, err = d.applyTo(object); err == nil {
			err = state.Put(d.Target, object)
		}
		if err != nil {
			return fmt.Errorf("the patch of %s: %w", d.Target, err)
		}
	}
	return nil
}

// patches gives the YAML documents.
func (f *Fix) patches() (texts []string, _ error) {
	documents, err := documentsOf(f.Items)
	if err != nil {
		return nil, err
	}
	if len(documents) > 1 {
		texts = []string{comment("Each document is a patch of its own, and needs a file of its own.")}
	}
	for i, d := range documents {
		body, err := d.yaml()
		if err != nil {
			return nil, err
		}
		text := f.about(slices.Concat(d.about, d.usage())) + string(body)
		if i > 0 {
			text = "---\n" + text
		}
		texts = append(texts, text)
	}
	return texts, nil
}

func (d *document) yaml() ([]byte, error) {
	body, err := d.body()
	if err != nil {
		return nil, err
	}
	// A YAML parser would take some characters in a JSON string for line breaks.
	var value any
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, err
	}
	return yaml.Marshal(value)
}

func (d *document) usage() command.Advice {
	target := fmt.Sprintf("kind: %s, name: %q", d.Target.Kind, d.Target.Name)
	if d.Target.Namespace != "" {
		target += fmt.Sprintf(", namespace: %q", d.Target.Namespace)
	}
	return command.Advice{
		{Text: "Save this document as " + d.File + ", and run:", Commands: []command.Command{d.Command}},
		{Text: "Or add it to the patches in kustomization.yaml, with no namespace if the manifest has none:"},
		{Text: "  - {path: " + d.File + ", target: {" + target + "}}"},
	}
}
