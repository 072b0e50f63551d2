package schemagen

import (
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Snapshot returns the snapshot's schema, with untyped lists for the extra sources.
func Snapshot(extra ...string) *Schema {
	schema := Document("Snapshot", snapshot.Snapshot{})
	schema.Required = append(schema.Required, "takenAt", "sources")
	for _, side := range []string{"kubernetes", "openstack"} {
		schema.Properties[side] = &Schema{Type: "object", Properties: map[string]*Schema{}}
	}
	add := func(source string, item *Schema) {
		side, key, _ := strings.Cut(source, ".")
		schema.Properties[side].Properties[key] = &Schema{Type: "array", Items: item}
	}
	peer := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for _, collection := range shapes.Collections {
		add(collection.Source, Of(collection.Shape))
		if key := strings.TrimPrefix(collection.Source, "kubernetes."); collection.Is(shapes.OfPeers) {
			peer.Properties[key] = schema.Properties["kubernetes"].Properties[key]
		}
	}
	for _, source := range extra {
		add(source, &Schema{Type: "object"})
	}
	schema.Properties["peers"].Items.Properties["kubernetes"] = peer
	return schema
}
