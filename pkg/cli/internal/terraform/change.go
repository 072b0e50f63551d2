package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// attributes is a resource's state, or a mask of the same shape. Its keys depend on the resource type.
type attributes = map[string]any

// change is one resource's change, decoded. A mask is attributes, or one truth value for all of them.
type change struct {
	*resourceChange
	before, after                            attributes
	unknown, sensitiveBefore, sensitiveAfter any
}

func decodeChange(r *resourceChange) (change, error) {
	c := change{resourceChange: r}
	if size := len(r.Change.Before) + len(r.Change.After) + len(r.Change.AfterUnknown) + len(r.Change.BeforeSensitive) + len(r.Change.AfterSensitive); size > maxState {
		return c, fmt.Errorf("its state is larger than the limit of %d MiB", maxState>>20)
	}
	decode := func(text jsontext.Value, into any) error {
		if len(text) == 0 {
			return nil
		}
		return shapes.Decode(text, into)
	}
	if cmp.Or(decode(r.Change.Before, &c.before), decode(r.Change.After, &c.after), decode(r.Change.AfterUnknown, &c.unknown),
		decode(r.Change.BeforeSensitive, &c.sensitiveBefore), decode(r.Change.AfterSensitive, &c.sensitiveAfter)) != nil {
		return c, errors.New("its state is not an object")
	}
	return c, nil
}

func (c change) id() string {
	id, _ := c.before["id"].(string)
	return id
}

// touched says which objects of the cloud a change concerns.
type touched struct {
	address string
	// id is the resource's own, where it exists already. The references count where that is no object's, as for a route.
	id         string
	references []string
	// gained are the references that only the new state has. They count too, since an idle object can be put to use.
	gained []string
}

func (c change) touched() touched {
	before, after := referencesIn("", c.before), referencesIn("", c.after)
	gained := without(after, before...)
	references := slices.Concat(before, gained)
	slices.Sort(references)
	return touched{c.Address, c.id(), slices.Compact(references), gained}
}

// referenceKey is an attribute that names another object, perhaps by its address or by an ID that is no UUID.
var referenceKey = regexp.MustCompile(`(^|_)(u?u?ids?|groups?|network|subnet|router|port|instance|server|volume|floating_ip)$`)

// referencesIn takes a UUID wherever it stands, because each provider has its own names for attributes, and joins IDs in its own way.
func referencesIn(key string, value any) (found []string) {
	switch value := value.(type) {
	case string:
		if found = uuid.FindAllString(strings.ToLower(value), -1); value != "" && referenceKey.MatchString(key) {
			found = append(found, value)
		}
	case []any:
		for _, item := range value {
			found = append(found, referencesIn(key, item)...)
		}
	case attributes:
		for key, item := range value {
			found = append(found, referencesIn(key, item)...)
		}
	}
	return found
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func isUUID(text string) bool {
	return len(text) == len("00000000-0000-4000-8000-000000000000") && text[8] == '-' && uuid.MatchString(text)
}

// changedAttributes names the attributes that the plan sets or changes. What a new resource leaves to the cloud is no change.
func (c change) changedAttributes() (changed []string) {
	if c.deletes() && !c.creates() {
		return nil
	}
	unknown, _ := c.unknown.(attributes)
	for _, side := range []attributes{c.before, c.after, unknown} {
		for name := range side {
			before, after := c.before[name], c.after[name]
			if anyTrue(unknown[name]) {
				if !c.creates() {
					changed = append(changed, name)
				}
			} else if !reflect.DeepEqual(before, after) && (!isUnset(before) || !isUnset(after)) {
				changed = append(changed, name)
			}
		}
	}
	slices.Sort(changed)
	return slices.Compact(changed)
}

// isUnset is true for each way in which the provider writes that an attribute has no value.
func isUnset(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case attributes:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false || value == 0.0
}

func anyTrue(mask any) bool {
	switch mask := mask.(type) {
	case []any:
		return slices.ContainsFunc(mask, anyTrue)
	case attributes:
		for _, inner := range mask {
			if anyTrue(inner) {
				return true
			}
		}
	}
	return mask == true
}

// mayCutClients reports whether a change does more to an existing object than to label or enable it.
func (c change) mayCutClients(model modelRow) bool {
	harmless := strings.Fields("name " + harmlessEverywhere + " " + model.harmless)
	if c.after["admin_state_up"] == true {
		harmless = append(harmless, "admin_state_up")
	}
	// A new link changes the objects that it joins, as when it takes a floating IP from another port.
	return c.deletes() || (!c.creates() || model.isLink()) && len(without(c.changedAttributes(), harmless...)) > 0
}

// omitUnlisted records the changed attributes that the model neither reads nor lists as harmless.
func (p *Plan) omitUnlisted(c change, model modelRow) {
	listed := strings.Fields(harmlessEverywhere + " " + model.harmless)
	if c.creates() {
		listed = append(listed, strings.Fields(harmlessWhenNew)...)
	}
	for name := range jsonFields(model.attributes()) {
		listed = append(listed, name)
	}
	if unlisted := without(c.changedAttributes(), listed...); len(unlisted) > 0 {
		p.omissions = append(p.omissions, omission{c.touched(), "the effect of its new " + brief(unlisted) + " cannot be predicted", notice})
	}
}
