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

	"openstack.octavia_flavors": func(r *references) bool { return r.serviceWaitsWith("flavor-id") },
	"openstack.octavia_zones":   func(r *references) bool { return r.serviceWaitsWith("availability-zone") },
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
	return len(r.pendingClasses()) > 0 || r.hasUnbuilt()
}

// pendingClasses holds the names of the StorageClasses of the pending claims, and "" for a claim that names none.
func (r *references) pendingClasses() map[string]bool {
	type claimView struct {
		Spec struct {
			Class string `json:"storageClassName"`
		} `json:"spec"`
		Status struct {
			Phase corev1.PersistentVolumeClaimPhase `json:"phase"`
		} `json:"status"`
	}
	if r.classes == nil {
		r.classes = map[string]bool{}
		for _, claim := range views[claimView](r.s.Items("kubernetes.persistentvolumeclaims")) {
			if claim.Status.Phase == corev1.ClaimPending {
				r.classes[claim.Spec.Class] = true
			}
		}
	}
	return r.classes
}

// serviceWaitsWith is true if a LoadBalancer Service has no address, and its annotation or cloud.conf may have this key.
func (r *references) serviceWaitsWith(key string) bool {
	has := func(object json.RawMessage) bool { return bytes.Contains(object, []byte(key+`"`)) }
	configured := slices.ContainsFunc(r.s.Items(cloudControllers), has)
	return slices.ContainsFunc(r.s.Items(services), func(object json.RawMessage) bool {
		if !configured && !has(object) {
			return false
		}
		service := view[corev1.Service](object)
		return service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress) == 0
	})
}
