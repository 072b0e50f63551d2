package verbs

import (
	"reflect"
	"slices"
	"strings"
)

// table is every verb there is.
var table = slices.Concat([]verb{
	addRoute,
	removeRoute,
	addAddressPair,
	removeAddressPair,
	addSecurityGroup,
	removeSecurityGroup,
	createGroup,
	addRule,
	removeRule,
	deleteGroup,
	addTag,
	removeTag,
	deleteLoadBalancer,
	detachFloatingIP,
	deleteFloatingIP,
	deletePort,
	deleteVolume,
	deleteVolumeSnapshot,
	removeAnnotation,
	requestSync,
	setProviderID,
	addMachineAddress,
	removeMachineAddress,
	attachFloatingIP,
}, adminStateVerbs, quarantineVerbs)

// Stage is a verb's place in the order of a plan. What traffic needs is added before anything is taken
// away, and a resource is deleted after whatever holds on to it.
type Stage int

const (
	stageCreateGroup Stage = iota
	stageClearGroup
	stageAddRule
	stageAttachGroup
	// The cloud controller never adds the pair of a route that it finds in place.
	stageAddPair
	// A wrong route goes first: beside the right one it takes a share of the flows, and of the route limit.
	stageRemoveRoute
	stageAddRoute
	// Octavia takes a change to a part of a disabled load balancer, so the order among these does not matter.
	stageEnable
	stageAttachFloatingIP
	stageAddTag
	stageRemoveTag
	stageEditKubernetes
	stageRequestSync
	stageQuarantine
	// From here on, an action takes away what traffic may still use. See Change.Breaks.
	stageRemovePair
	stageDisable
	stageRemoveRule
	stageDetachFloatingIP
	// A floating IP's only link to its load balancer goes with the load balancer.
	stageDeleteFloatingIP
	stageDeleteLoadBalancer
	stageDeletePort
	stageDetachGroup
	stageDeleteGroup
	stageDeleteVolumeSnapshot
	stageDeleteVolume
)

var byName = func() map[string]verb {
	index := map[string]verb{}
	for _, verb := range table {
		index[verb.traits().name] = verb
	}
	return index
}()

func names() []string {
	var all []string
	for _, verb := range List() {
		if !verb.Reserved {
			all = append(all, verb.Name)
		}
	}
	return all
}

// Description is what the documentation says of a verb.
type Description struct {
	Name, Summary string
	// Kind is that of its target.
	Kind   string
	Params []Param
	// Gates says which gates it needs, and when. It is empty for a verb that is always safe.
	Gates string
	// ReversedBy is the verb that undo uses, or empty.
	ReversedBy string
	// Reserved is set for a verb that rules cannot ask for.
	Reserved bool
}

// Param is one parameter of a verb.
type Param struct {
	Name     string
	Optional bool
}

// List describes every verb, by name.
func List() []Description {
	var all []Description
	for _, verb := range table {
		traits := verb.traits()
		kind, _ := verb.target()
		gates := slices.Clone(traits.gates)
		if traits.gateNote != "" {
			gates = append(gates, traits.gateNote)
		}
		all = append(all, Description{
			Name: traits.name, Summary: traits.summary, Kind: kind, Params: paramsOf(verb.paramsType()),
			Gates: strings.Join(gates, ", "), ReversedBy: traits.reversedBy, Reserved: traits.reserved,
		})
	}
	slices.SortFunc(all, func(a, b Description) int { return strings.Compare(a.Name, b.Name) })
	return all
}

func paramsOf(shape reflect.Type) []Param {
	var params []Param
	for field := range shape.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			params = append(params, paramsOf(field.Type)...)
		} else if name != "" {
			params = append(params, Param{Name: name, Optional: options != ""})
		}
	}
	return params
}
