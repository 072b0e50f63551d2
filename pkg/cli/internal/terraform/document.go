package terraform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

// The limits of a plan. docs/what-if.md states them.
const (
	maxFile      = 64 << 20
	maxState     = 16 << 20
	maxResources = 100_000
	maxChanges   = 10_000
)

// document is what is read of a plan. Most of a plan is copies of the state, which are passed over.
type document struct {
	FormatVersion   string           `json:"format_version"`
	PlannedValues   *struct{}        `json:"planned_values"`
	ResourceChanges []resourceChange `json:"resource_changes"`
	DeferredChanges []struct{}       `json:"deferred_changes"`
	Errored         bool             `json:"errored"`
	Configuration   struct {
		Root *module `json:"root_module"`
	} `json:"configuration"`
}

type resourceChange struct {
	Address       string `json:"address"`
	ModuleAddress string `json:"module_address"`
	Mode          string `json:"mode"`
	Type          string `json:"type"`
	Name          string `json:"name"`
	Change        struct {
		Actions         []string       `json:"actions"`
		Before          jsontext.Value `json:"before"`
		After           jsontext.Value `json:"after"`
		AfterUnknown    jsontext.Value `json:"after_unknown"`
		BeforeSensitive jsontext.Value `json:"before_sensitive"`
		AfterSensitive  jsontext.Value `json:"after_sensitive"`
	} `json:"change"`
}

func (r *resourceChange) creates() bool { return slices.Contains(r.Change.Actions, "create") }
func (r *resourceChange) deletes() bool { return slices.Contains(r.Change.Actions, "delete") }

// inert is true only for the actions that are known to leave the cloud alone.
func (r *resourceChange) inert() bool {
	return r.Mode == "data" || !slices.ContainsFunc(r.Change.Actions, func(action string) bool {
		return action != "no-op" && action != "read" && action != "forget"
	})
}

type module struct {
	Resources []struct {
		Address     string      `json:"address"`
		Expressions expressions `json:"expressions"`
	} `json:"resources"`
	Calls map[string]struct {
		Expressions expressions `json:"expressions"`
		Module      *module     `json:"module"`
	} `json:"module_calls"`
}

// expressions holds, for each argument, an expression or a list of blocks.
type expressions map[string]jsontext.Value

// references returns what an argument refers to, and whether the configuration gives the argument.
func (e expressions) references(name string) (references []string, given bool) {
	var expression struct {
		References []string `json:"references"`
	}
	// A block refers to nothing as a whole.
	_ = shapes.Decode(e[name], &expression)
	return expression.References, len(e[name]) > 0 && e[name].Kind() != 'n'
}

func readDocument(path string) (*document, error) {
	text, err := textfile.Read(path, maxFile)
	if err == nil {
		err = textfile.CheckJSON(text)
	}
	if err != nil {
		return nil, err
	}
	var d document
	resources, tooMany := 0, fmt.Errorf("it has more than the limit of %d resources; split the configuration", maxResources)
	count := fastjson.UnmarshalFromFunc(func(*jsontext.Decoder, *resourceChange) error {
		if resources++; resources > maxResources {
			return tooMany
		}
		return errors.ErrUnsupported
	})
	switch err := fastjson.Unmarshal(text, &d, fastjson.WithUnmarshalers(count), jsontext.AllowInvalidUTF8(true)); {
	case errors.Is(err, tooMany):
		return nil, tooMany
	// The decoder's own message may quote a sensitive value.
	case err != nil, d.FormatVersion == "":
		return nil, errors.New("it is not a whole plan in Terraform's JSON format")
	case !strings.HasPrefix(d.FormatVersion, "0.") && !strings.HasPrefix(d.FormatVersion, "1."):
		return nil, fmt.Errorf("its format_version is %.10q, and this release reads 1.x", d.FormatVersion)
	case d.PlannedValues == nil && d.ResourceChanges == nil:
		return nil, errors.New("it holds no planned values, so it is a state or another document, and not a plan")
	case d.Errored:
		return nil, errors.New("planning ended with an error, so the plan lacks changes")
	case slices.ContainsFunc(d.ResourceChanges, func(r resourceChange) bool { return len(r.Change.Actions) == 0 }):
		return nil, errors.New("one of its resource changes has no actions")
	}
	return &d, nil
}
