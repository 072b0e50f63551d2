package collect

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// symptoms says, for each collection with the trait OnSymptom, what in the other lists calls for it.
var symptoms = map[string]func(*references) bool{
	"kubernetes.machinedeployments":        (*references).hasClusterObject,
	"kubernetes.openstackmachinetemplates": (*references).hasClusterObject,
	managementDeployments:                  (*references).hasClusterObject,
	"kubernetes.statefulsets":              (*references).mayHaveStatefulController,
	"kubernetes.orc_images":                (*references).waitsForORC,

	images:                      (*references).hasUnbuilt,
	"openstack.nova_keypairs":   (*references).hasUnbuilt,
	"openstack.shared_networks": (*references).hasUnbuilt,
	"openstack.shared_subnets":  (*references).hasUnbuilt,
	"openstack.nova_zones":      (*references).waitsForServerOrVolume,
	"openstack.cinder_zones":    (*references).waitsForServerOrVolume,
	"openstack.cinder_types":    (*references).waitsForServerOrVolume,
}

// followSymptoms reads the wanted sources that the snapshot calls for. The others stay out of the snapshot.
func (r *run) followSymptoms(ctx context.Context, refs *references) {
	var group sync.WaitGroup
	called := map[string]bool{}
	for _, src := range r.sources {
		if result := r.results[src.Source]; src.Is(shapes.OnSymptom) && result.wanted.Load() && symptoms[src.Source](refs) {
			called[src.Source] = true
			group.Go(func() { _, _ = result.get() })
		}
	}
	group.Wait()
	for name := range called {
		list, err := r.results[name].get()
		store(refs.s, name, list, err)
	}
	if called[images] {
		r.lookUpImages(ctx, refs)
	}
	r.lookUpSecrets(ctx, refs)
}

func (r *references) hasClusterObject() bool { return len(r.clusterAPI().clusters) > 0 }

func (r *references) hasUnbuilt() bool { return len(r.clusterAPI().unbuilt) > 0 }

// mayHaveStatefulController is true beside a CSI driver's node plugin, an Octavia Ingress, or a claim that waits.
func (r *references) mayHaveStatefulController() bool {
	return slices.ContainsFunc(r.s.Items("kubernetes.daemonsets"), func(object json.RawMessage) bool { return statefulImages.Match(object) }) ||
		slices.ContainsFunc(r.s.Items("kubernetes.ingresses"), func(object json.RawMessage) bool { return bytes.Contains(object, []byte(`"openstack"`)) }) ||
		r.waitsForServerOrVolume()
}

func (r *references) waitsForORC() bool {
	return slices.ContainsFunc(r.clusterAPI().unbuilt, func(spec providerSpec) bool { return spec.Image.ImageRef.Name != "" })
}

func (r *references) waitsForServerOrVolume() bool {
	type claimView struct {
		Status struct {
			Phase corev1.PersistentVolumeClaimPhase `json:"phase"`
		} `json:"status"`
	}
	if r.pendingClaim == nil {
		pending := slices.ContainsFunc(views[claimView](r.s.Items("kubernetes.persistentvolumeclaims")), func(claim claimView) bool {
			return claim.Status.Phase == corev1.ClaimPending
		})
		r.pendingClaim = &pending
	}
	return *r.pendingClaim || r.hasUnbuilt()
}
