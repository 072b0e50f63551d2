package collect

import (
	"cmp"
	"context"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// readZones serves Nova and Cinder, whose lists have one form and no IDs.
func readZones(ctx context.Context, r *run, src source) (objects, error) {
	type zoneView struct {
		Name  string `json:"zoneName"`
		State struct {
			Available bool `json:"available"`
		} `json:"zoneState"`
	}
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	if err != nil {
		return nil, err
	}
	var zones []shapes.Zone
	for _, zone := range views[zoneView](listing.Objects) {
		zones = append(zones, shapes.Zone{ID: zone.Name, Name: zone.Name, Available: zone.State.Available})
	}
	return marshalAll(zones)
}

func readOffers(ctx context.Context, r *run, src source) (objects, error) {
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	if err != nil {
		return nil, err
	}
	offers := views[shapes.Offer](listing.Objects)
	for i := range offers {
		offers[i].ID = cmp.Or(offers[i].ID, offers[i].Name)
	}
	return marshalAll(offers)
}

// readKeyPairs keeps only names, and says whose they are: Nova lists the key pairs of the token's user, and not of the project.
func readKeyPairs(ctx context.Context, r *run, src source) (objects, error) {
	type entryView struct {
		KeyPair shapes.KeyPair `json:"keypair"`
	}
	listing, err := r.cloudList(ctx, src, openstack.AnyObjects)
	if err != nil {
		return nil, err
	}
	var pairs []shapes.KeyPair
	for _, entry := range views[entryView](listing.Objects) {
		pairs = append(pairs, shapes.KeyPair{ID: entry.KeyPair.Name, Name: entry.KeyPair.Name, UserID: r.cloud.UserID()})
	}
	return marshalAll(pairs)
}
