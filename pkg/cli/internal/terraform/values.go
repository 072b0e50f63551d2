package terraform

import (
	"cmp"
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

var moduleCall = regexp.MustCompile(`module\.([\w-]+)(?:\[(?:\d+|"(?:[^"\\]|\\.)*")\])?`)

// values holds the attributes of one resource change that its model reads.
type values struct {
	before, after json.RawMessage
	// hidden says which attribute cannot be used, and why. It is empty if all can.
	hidden string
}

// resolver fills in what the plan marks as known only after the apply, where the configuration shows the value.
type resolver struct {
	root    *module
	created sets.Set[string]
	// arguments holds the expressions of each resource of a module, by the resource's address.
	arguments map[*module]map[string]expressions
	// variables holds the planned IDs behind a module's variable. Without it, modules that pass on two variables take exponential time.
	variables map[[2]string][]string
}

func newResolver(d *document) *resolver {
	r := &resolver{d.Configuration.Root, sets.New[string](), map[*module]map[string]expressions{}, map[[2]string][]string{}}
	for i := range d.ResourceChanges {
		if change := &d.ResourceChanges[i]; change.creates() {
			r.created.Insert(change.Address)
		}
	}
	return r
}

// exclusive lists the attributes of which a rule has at most one. The provider computes the others, so the plan calls them unknown.
var exclusive = []string{"remote_ip_prefix", "remote_group_id", "remote_address_group_id"}

func (r *resolver) read(change change, shape reflect.Type) values {
	before, after := attributes{}, attributes{}
	var read values
	var unknowns []string
	for name, kind := range jsonFields(shape) {
		before[name], after[name] = change.before[name], change.after[name]
		if marked(part(change.sensitiveAfter, name), kind) {
			// A finding could quote the value in any spelling, so a new one is never read.
			if !reflect.DeepEqual(before[name], after[name]) || marked(part(change.unknown, name), kind) {
				if after[name] = nil; name != "name" {
					read.hidden = cmp.Or(read.hidden, name+" is sensitive")
				}
			}
		} else if unknown := part(change.unknown, name); marked(unknown, kind) {
			var known bool
			if after[name], known = r.resolve(change, name, after[name], unknown); !known {
				after[name], unknowns = nil, append(unknowns, name)
			}
		}
	}
	if slices.ContainsFunc(exclusive, func(name string) bool { return !isUnset(after[name]) }) {
		unknowns = without(unknowns, exclusive...)
	}
	if unknowns = without(unknowns, "name"); len(unknowns) > 0 {
		read.hidden = cmp.Or(read.hidden, unknowns[0]+" is not known until the plan is applied")
	}
	read.before, _ = json.Marshal(before)
	read.after, _ = json.Marshal(after)
	return read
}

// resolve gives an attribute that the provider computes its default, and a reference to a new resource that resource's ID.
func (r *resolver) resolve(change change, name string, value, unknown any) (resolved any, known bool) {
	module := r.module(change.ModuleAddress)
	if module == nil {
		return nil, false
	}
	if r.arguments[module] == nil {
		r.arguments[module] = map[string]expressions{}
		for _, resource := range module.Resources {
			r.arguments[module][resource.Address] = resource.Expressions
		}
	}
	references, given := r.arguments[module][change.Type+"."+change.Name].references(name)
	// The configuration leaves out dynamic blocks, so a missing expression says nothing about a block.
	if !given {
		if change.before != nil && !change.creates() {
			value = change.before[name]
		}
		return value, unknown == true && !slices.Contains(dynamicBlocks[change.Type], name)
	}

	var ids []any
	for _, id := range r.plannedIDs(change.ModuleAddress, references, indexOf(change.resourceChange)) {
		ids = append(ids, id)
	}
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
func (r *resolver) plannedIDs(module string, references []string, index string) []string {
	found, named := sets.New[string](), sets.New(references...)
	sameIndex := slices.Contains(references, "count.index") || slices.Contains(references, "each.key")
	for _, reference := range references {
		address := strings.TrimPrefix(module+"."+reference, ".")
		switch kind, variable, _ := strings.Cut(reference, "."); {
		case kind == "local" || kind == "module":
			return nil
		case kind == "var" && module != "":
			found.Insert(r.variable(module, variable)...)
		case r.created.Has(address) && named.Has(reference+".id"):
			found.Insert(plannedID(address))
		case sameIndex && index != "" && r.created.Has(address+index):
			found.Insert(plannedID(address + index))
		}
	}
	return sets.List(found)
}

func (r *resolver) variable(module, name string) []string {
	ids, known := r.variables[[2]string{module, name}]
	if known {
		return ids
	}
	calls := moduleCall.FindAllStringSubmatchIndex(module, -1)
	if len(calls) == 0 {
		return nil
	}
	last := calls[len(calls)-1]
	parent := strings.TrimSuffix(module[:last[0]], ".")
	if caller := r.module(parent); caller != nil {
		references, _ := caller.Calls[module[last[2]:last[3]]].Expressions.references(name)
		ids = r.plannedIDs(parent, references, module[last[3]:])
	}
	r.variables[[2]string{module, name}] = ids
	return ids
}

func (r *resolver) module(address string) *module {
	calls := moduleCall.FindAllStringSubmatch(address, -1)
	if address != "" && len(calls) == 0 {
		return nil
	}
	module := r.root
	for _, call := range calls {
		if module == nil {
			return nil
		}
		module = module.Calls[call[1]].Module
	}
	return module
}

// indexOf is the "[0]" or `["key"]` that ends the address of one instance of a resource.
func indexOf(change *resourceChange) string {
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
