package terraform

import (
	"maps"
	"slices"
)

// twins holds the changes that delete and create each object of which OpenStack allows only one, by what makes it that one.
type twins map[string]twin

type twin struct {
	deletion, creation touched
	// createsFirst is set if a replacement creates the new object before it destroys the old one.
	createsFirst bool
}

func (t twins) deleted(identity string, by touched) {
	entry := t[identity]
	entry.deletion = by
	t[identity] = entry
}

func (t twins) created(identity string, by touched, first bool) {
	entry := t[identity]
	entry.creation, entry.createsFirst = by, first
	t[identity] = entry
}

// races finds the objects that may be lost. Terraform does not order two addresses, so the creation can be refused
// as a duplicate, after which the deletion succeeds.
func (t twins) races() (found []omission) {
	for _, identity := range slices.Sorted(maps.Keys(t)) {
		switch entry := t[identity]; {
		case entry.deletion.address == "" || entry.creation.address == "":
		case entry.deletion.address != entry.creation.address:
			found = append(found, omission{entry.deletion, "the plan makes the same object again as " + entry.creation.address +
				", which OpenStack may refuse as a duplicate while the deletion succeeds; add a moved block", notice})
		case entry.createsFirst:
			found = append(found, omission{entry.deletion, "OpenStack will refuse its copy as a duplicate; remove create_before_destroy", notice})
		}
	}
	return found
}
