package plan

import (
	"errors"
	"fmt"

	fastjson "github.com/go-json-experiment/json"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Parse reads a saved plan from JSON or YAML text. It refuses one that is not whole.
func Parse(text []byte) (*Plan, error) {
	document, err := textfile.ToJSON(text)
	if err != nil {
		return nil, err
	}
	// Another kind or version explains a mismatch better than the mismatch does.
	var header textfile.Header
	if fastjson.Unmarshal(document, &header) == nil {
		if err := header.Check(snapshot.APIVersion, kind); err != nil {
			return nil, err
		}
	}
	var p Plan
	if err := fastjson.Unmarshal(document, &p, textfile.AnyTime); err != nil {
		return nil, errors.New(textfile.Damage(err, kind))
	}
	// YAML that is cut short still parses, but its keys are sorted, and takenAt follows all that matter.
	if p.TakenAt.IsZero() || p.Cloud.ProjectID == "" || p.Actions == nil {
		return nil, errors.New("it lacks takenAt, cloud or actions, so it is cut short or was edited")
	}
	for i, step := range p.Actions {
		if _, err := verbs.Parse(step.Action); err != nil {
			return nil, fmt.Errorf("its action %d is not valid: %w", i+1, err)
		}
	}
	return &p, nil
}
