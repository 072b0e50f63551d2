package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/occm"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

func listWorkloads(ctx context.Context, client *kube.Client, resource kube.Resource) ([]*workload.Workload, error) {
	list, err := client.List(ctx, resource, nil)
	if err != nil {
		return nil, err
	}
	workloads := make([]*workload.Workload, len(list))
	for i, object := range list {
		if err := json.Unmarshal(object, &workloads[i]); err != nil {
			return nil, fmt.Errorf("one of the %s cannot be read: %w", resource, err)
		}
	}
	return workloads, nil
}

// findControllers fails only if it finds none and could not look everywhere.
func (r *run) findControllers() ([]occm.Controller, error) {
	inBackground(r.workloads[deployments])
	var controllers []occm.Controller
	var failure error
	for _, resource := range []kube.Resource{daemonSets, deployments} {
		workloads, err := r.workloads[resource]()
		failure = cmp.Or(failure, err)
		for _, w := range workloads {
			if controller, ok := occm.Find(w); ok {
				controllers = append(controllers, controller)
			}
		}
	}
	if len(controllers) == 0 {
		return nil, failure
	}
	return controllers, nil
}

func readCloudControllers(ctx context.Context, r *run, _ source) (objects, error) {
	controllers, err := r.findControllers()
	if err != nil {
		return nil, err
	}
	described := make([]shapes.CloudController, len(controllers))
	for i, controller := range controllers {
		described[i] = shapes.CloudController{
			Metadata: identityOf(controller.Metadata), Flags: controller.Flags.Values, Unresolved: controller.Flags.Unresolved,
		}
		text, err := cloudConf(ctx, r.Kube, controller)
		if err == nil {
			described[i].Config, err = occm.ParseConfig(text)
		}
		if err != nil {
			described[i].ConfigDetail = stateOf(err).Detail
		}
	}
	return marshalAll(described)
}

// identityOf leaves out annotations, which often repeat the whole spec.
func identityOf(metadata metav1.ObjectMeta) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: metadata.Namespace, Name: metadata.Name, UID: metadata.UID, Generation: metadata.Generation, Labels: metadata.Labels,
		CreationTimestamp: metadata.CreationTimestamp, DeletionTimestamp: metadata.DeletionTimestamp,
	}
}

func cloudConf(ctx context.Context, client *kube.Client, controller occm.Controller) ([]byte, error) {
	path := controller.Flags.Values[occm.ConfigFlag]
	switch {
	case slices.Contains(controller.Flags.Unresolved, occm.ConfigFlag):
		return nil, errors.New("--cloud-config comes from a variable that cannot be read")
	case path == "":
		return nil, errors.New("the controller has no --cloud-config")
	}
	return mountedFile(ctx, client, controller, path)
}

// mountedFile returns what the controller sees at path, from the cluster and never from this machine.
func mountedFile(ctx context.Context, client *kube.Client, controller occm.Controller, path string) ([]byte, error) {
	err := fmt.Errorf("%s is a file of the node or the image, not of a Secret or ConfigMap", path)
	for _, file := range controller.Locate(controller.Container, path) {
		var content []byte
		if content, err = readKey(ctx, client, controller.Metadata.Namespace, file); err == nil {
			return content, nil
		}
	}
	return nil, err
}

type (
	secretView struct {
		Data map[string][]byte `json:"data"`
	}
	configMapView struct {
		Metadata kubeMetadata      `json:"metadata"`
		Data     map[string]string `json:"data"`
	}
)

func readKey(ctx context.Context, client *kube.Client, namespace string, file workload.File) ([]byte, error) {
	resource, kind := kube.ConfigMaps, "ConfigMap"
	if file.Secret {
		resource, kind = kube.Secrets, "Secret"
	}
	object, err := client.Get(ctx, resource, namespace, file.Name)
	if err != nil {
		return nil, err
	}
	if file.Secret {
		if content, ok := view[secretView](object).Data[file.Key]; ok {
			return content, nil
		}
	} else if content, ok := view[configMapView](object).Data[file.Key]; ok {
		return []byte(content), nil
	}
	return nil, fmt.Errorf("%s %s/%s has no key %q", kind, namespace, file.Name, file.Key)
}
