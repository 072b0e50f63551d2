package verbs

import "github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"

// MayHaveOverwritten reports whether a write that replaced one of a port's lists had another write beside it.
// Each write raises the revision by one. Neutron accepts two that overlap, in spite of If-Match, and keeps one of the lists.
func (c Change) MayHaveOverwritten(before, after Object) bool {
	if c.Target.Kind != ports.kind || !c.verb.traits().batched {
		return false
	}
	var was, is struct {
		Revision int `json:"revision_number"`
	}
	return shapes.Decode(before.raw, &was) == nil && shapes.Decode(after.raw, &is) == nil && is.Revision > was.Revision+1
}
