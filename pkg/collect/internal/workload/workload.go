// Package workload reads a controller's settings from its DaemonSet or Deployment:
// its flags, its variables, and the files that the cluster mounts into it.
package workload

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// Workload is the part that DaemonSets and Deployments share.
type Workload struct {
	Metadata metav1.ObjectMeta      `json:"metadata"`
	Status   *shapes.WorkloadStatus `json:"status"`
	Spec     struct {
		Replicas *int `json:"replicas"`
		Template struct {
			Spec struct {
				Containers []Container     `json:"containers"`
				Volumes    []corev1.Volume `json:"volumes"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
}

// Container is what says how a program is started.
type Container struct {
	Name         string               `json:"name"`
	Image        string               `json:"image"`
	Command      []string             `json:"command"`
	Args         []string             `json:"args"`
	Env          []corev1.EnvVar      `json:"env"`
	VolumeMounts []corev1.VolumeMount `json:"volumeMounts"`
}

// File is one key of a Secret or a ConfigMap in the workload's namespace.
type File struct {
	Secret    bool
	Name, Key string
}

// Locate returns where a path in a container may come from; a projected volume gives several candidates.
// A file of the host or the image has none.
func (w *Workload) Locate(container Container, file string) []File {
	file = path.Clean(file)
	var mount corev1.VolumeMount
	inVolume, longest := "", -1
	for _, candidate := range container.VolumeMounts {
		root := strings.TrimSuffix(path.Clean(candidate.MountPath), "/")
		if rest, ok := strings.CutPrefix(file+"/", root+"/"); ok && len(root) > longest {
			mount, inVolume, longest = candidate, path.Join(candidate.SubPath, rest), len(root)
		}
	}
	var files []File
	add := func(secret bool, name string, items []corev1.KeyToPath) {
		if len(items) == 0 {
			files = append(files, File{secret, name, inVolume})
		}
		for _, item := range items {
			if path.Clean(item.Path) == inVolume {
				files = append(files, File{secret, name, item.Key})
			}
		}
	}
	for _, volume := range w.Spec.Template.Spec.Volumes {
		switch {
		case longest < 0 || volume.Name != mount.Name:
		case volume.Secret != nil:
			add(true, volume.Secret.SecretName, volume.Secret.Items)
		case volume.ConfigMap != nil:
			add(false, volume.ConfigMap.Name, volume.ConfigMap.Items)
		case volume.Projected != nil:
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					add(true, source.Secret.Name, source.Secret.Items)
				}
				if source.ConfigMap != nil {
					add(false, source.ConfigMap.Name, source.ConfigMap.Items)
				}
			}
		}
	}
	return files
}
