package terraform

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	tfjson "github.com/hashicorp/terraform-json"
	"k8s.io/apimachinery/pkg/util/sets"
)

var moduleCall = regexp.MustCompile(`module\.([\w-]+)(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`)

// values holds the attributes of one resource change that its model reads.
type values struct {
	id            string
	before, after json.RawMessage
	// hidden says which attribute cannot be used, and why. It is empty if all can.
	hidden    string
	sensitive []string
}

// attributes is a resource's state, or a mask of the same shape. Its keys depend on the resource type.
type attributes = map[string]any

// resolver fills in what the plan marks as known only after the apply, where the configuration shows the value.
type resolver struct {
	root    *tfjson.ConfigModule
	created sets.Set[string]
}

func newResolver(plan *tfjson.Plan) *resolver {
	r := &resolver{created: sets.New[string]()}
	if plan.Config != nil {
		r.root = plan.Config.RootModule
	}
	for _, change := range plan.ResourceChanges {
		if change != nil && change.Change != nil && creates(change) {
			r.created.Insert(change.Address)
		}
	}
	return r
}

func (r *resolver) read(change *tfjson.ResourceChange, shape reflect.Type) values {
	object := func(value any) attributes { typed, _ := value.(attributes); return typed }
	old, planned := object(change.Change.Before), object(change.Change.After)
	before, after := attributes{}, attributes{}
	var read values
	read.id, _ = old["id"].(string)
	for name, kind := range jsonFields(shape) {
		before[name], after[name] = old[name], planned[name]
		if marked(part(change.Change.BeforeSensitive, name), kind) {
			read.sensitive = append(read.sensitive, texts(old[name])...)
		}
		reason := ""
		if marked(part(change.Change.AfterSensitive, name), kind) {
			read.sensitive = append(read.sensitive, texts(planned[name])...)
			// A finding could quote the value in any spelling, so a new one is never read.
			if !reflect.DeepEqual(old[name], planned[name]) {
				reason = " is sensitive"
			}
		} else if unknown := part(change.Change.AfterUnknown, name); marked(unknown, kind) {
			var known bool
			if after[name], known = r.resolve(change, name, planned[name], unknown); !known {
				reason = " is not known until the plan is applied"
			}
		}
		if reason != "" {
			after[name] = nil
		}
		if reason != "" && name != "name" && read.hidden == "" {
			read.hidden = name + reason
		}
	}
	read.before, _ = json.Marshal(before)
	read.after, _ = json.Marshal(after)
	return read
}

// resolve gives an attribute that the provider computes its default, and a reference to a new resource that resource's ID.
func (r *resolver) resolve(change *tfjson.ResourceChange, name string, value, unknown any) (resolved any, known bool) {
	module := r.module(change.ModuleAddress)
	if module == nil {
		return nil, false
	}
	var expression *tfjson.Expression
	for _, resource := range module.Resources {
		if resource != nil && resource.Address == change.Type+"."+change.Name {
			expression = resource.Expressions[name]
		}
	}
	// The configuration leaves out dynamic blocks, so a missing expression says nothing about a block.
	if expression == nil || expression.ExpressionData == nil {
		if old, ok := change.Change.Before.(attributes); ok && !creates(change) {
			value = old[name]
		}
		return value, unknown == true && !slices.Contains(dynamicBlocks[change.Type], name)
	}

	ids := r.plannedIDs(change.ModuleAddress, expression.References, indexOf(change))
	if list, isList := value.([]any); isList && strings.HasSuffix(name, "_ids") {
		given := slices.DeleteFunc(slices.Clone(list), func(item any) bool { return item == nil })
		return append(given, ids...), len(given)+len(ids) == len(list)
	}
	if len(ids) == 1 && strings.HasSuffix(name, "_id") {
		return ids[0], true
	}
	return nil, false
}

// dynamicBlocks are the blocks that a model reads and that the provider never computes.
var dynamicBlocks = map[string][]string{
	"openstack_networking_port_v2":          {"allowed_address_pairs", "fixed_ip"},
	"openstack_lb_members_v2":               {"member"},
	"openstack_networking_router_routes_v2": {"routes"},
}

// plannedIDs returns the IDs of the new resources that an expression in a module refers to.
func (r *resolver) plannedIDs(module string, references []string, index string) []any {
	found := sets.New[string]()
	sameIndex := slices.Contains(references, "count.index") || slices.Contains(references, "each.key")
	for _, reference := range references {
		address := strings.TrimPrefix(module+"."+reference, ".")
		switch kind, variable, _ := strings.Cut(reference, "."); {
		case kind == "local" || kind == "module":
			return nil
		case kind == "var" && module != "":
			calls := moduleCall.FindAllStringSubmatchIndex(module, -1)
			last := calls[len(calls)-1]
			parent := strings.TrimSuffix(module[:last[0]], ".")
			if given := r.module(parent).ModuleCalls[module[last[2]:last[3]]].Expressions[variable]; given != nil && given.ExpressionData != nil {
				for _, id := range r.plannedIDs(parent, given.References, module[last[3]:]) {
					found.Insert(id.(string))
				}
			}
		case r.created.Has(address) && slices.Contains(references, reference+".id"):
			found.Insert(plannedID(address))
		case sameIndex && index != "" && r.created.Has(address+index):
			found.Insert(plannedID(address + index))
		}
	}
	var ids []any
	for _, id := range sets.List(found) {
		ids = append(ids, id)
	}
	return ids
}

func (r *resolver) module(address string) *tfjson.ConfigModule {
	calls := moduleCall.FindAllStringSubmatch(address, -1)
	if address != "" && len(calls) == 0 {
		return nil
	}
	module := r.root
	for _, call := range calls {
		if module == nil || module.ModuleCalls[call[1]] == nil {
			return nil
		}
		module = module.ModuleCalls[call[1]].Module
	}
	return module
}

// indexOf is the "[0]" or `["key"]` that ends the address of one instance of a resource.
func indexOf(change *tfjson.ResourceChange) string {
	_, index, _ := strings.Cut(strings.TrimPrefix(change.Address, change.ModuleAddress), change.Type+"."+change.Name)
	return index
}

func jsonFields(shape reflect.Type) func(func(string, reflect.Type) bool) {
	return func(yield func(string, reflect.Type) bool) {
		for _, field := range reflect.VisibleFields(shape) {
			if name := field.Tag.Get("json"); name != "" && !yield(name, field.Type) {
				return
			}
		}
	}
}

// part descends into a mask. A mask that is true covers everything under it.
func part(mask any, name string) any {
	if fields, ok := mask.(attributes); ok {
		return fields[name]
	}
	return mask
}

// marked reports whether a mask is true anywhere that the given type reads.
func marked(mask any, kind reflect.Type) bool {
	switch mask := mask.(type) {
	case []any:
		return kind.Kind() == reflect.Slice && slices.ContainsFunc(mask, func(item any) bool { return marked(item, kind.Elem()) })
	case attributes:
		if kind.Kind() == reflect.Struct {
			for name, field := range jsonFields(kind) {
				if marked(mask[name], field) {
					return true
				}
			}
		}
	}
	return mask == true
}

func texts(value any) (found []string) {
	switch value := value.(type) {
	case string:
		if value != "" {
			return []string{value}
		}
	case []any:
		for _, item := range value {
			found = append(found, texts(item)...)
		}
	case attributes:
		return texts(slices.Collect(maps.Values(value)))
	}
	return found
}
