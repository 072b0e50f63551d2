package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// syncAnnotation means nothing to the cloud controller, which syncs a Service whenever any annotation changes.
const syncAnnotation = "kubectl-openstack/sync-requested-at"

var serviceResource = Resource{Version: "v1", Name: "services"}

var services = resource[corev1.Service]{
	kind: "Service", inKubernetes: true,
	read: func(ctx context.Context, clients *Clients, ref snapshot.Ref) (json.RawMessage, error) {
		if clients.Cluster == nil {
			return nil, errors.New("there is no cluster to read the Service from")
		}
		return clients.Cluster.Get(ctx, serviceResource, ref.Namespace, ref.Name)
	},
}

// annotationParams has the value too, so that one which a controller has written since is kept.
type annotationParams struct {
	Key   string `json:"key"`
	Value string `json:"value"`
}

var removeAnnotation = &definition[corev1.Service, annotationParams]{
	about: about{
		name: "service.remove-annotation", summary: "Removes annotations from a Service, each while it has the given value.",
		sign: Removes, stage: stageEditKubernetes, batched: true, gates: []string{Disruptive},
		irreversible: "the cloud controller acts on the change at once",
	},
	on:       services,
	describe: func(p annotationParams) string { return "remove annotation " + p.Key },
	validate: func(p annotationParams) error {
		if p.Key == "" {
			return errors.New("it needs the annotation's key and value")
		}
		return nil
	},
	done: func(service *corev1.Service, p annotationParams) bool {
		value, found := service.Annotations[p.Key]
		return !found || value != p.Value
	},
	effect: func(state *snapshot.Snapshot, target object[corev1.Service], batch []annotationParams) error {
		kept := maps.Clone(target.value.Annotations)
		for _, p := range batch {
			delete(kept, p.Key)
		}
		return putInnerField(state, target, "metadata", "annotations", kept)
	},
	write: func(ctx context.Context, clients *Clients, target object[corev1.Service], batch []annotationParams) error {
		removed := map[string]*string{}
		for _, p := range batch {
			removed[p.Key] = nil
		}
		return annotate(ctx, clients, target.value, removed)
	},
}

var requestSync = &definition[corev1.Service, noParams]{
	about: about{
		name: "service.request-sync", summary: "Has the cloud controller sync a Service, by setting the annotation " + syncAnnotation + ".",
		sign: Edits, stage: stageRequestSync, gates: []string{Disruptive},
		unproven: "the cloud controller makes the change", irreversible: "the cloud controller has already been asked",
	},
	on:       services,
	describe: func(noParams) string { return "ask the cloud controller to sync it" },
	write: func(ctx context.Context, clients *Clients, target object[corev1.Service], _ []noParams) error {
		return annotate(ctx, clients, target.value, map[string]*string{syncAnnotation: new(time.Now().UTC().Format(time.RFC3339Nano))})
	},
}

// annotate sets annotations, or with nil removes them. It fails if the Service has changed since it was read.
func annotate(ctx context.Context, clients *Clients, service *corev1.Service, annotations map[string]*string) error {
	var body struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations"`
		} `json:"metadata"`
	}
	body.Metadata.ResourceVersion, body.Metadata.Annotations = service.ResourceVersion, annotations
	return clients.Cluster.Patch(ctx, Patch{Resource: serviceResource, Namespace: service.Namespace, Name: service.Name, Body: body})
}
