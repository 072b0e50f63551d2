package collect

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// neededObject is a Secret, or a shared identity of the management cluster.
type neededObject struct {
	kind            string
	resource        kube.Resource
	namespace, name string
}

func secretNamed(namespace, name string) neededObject {
	return neededObject{"Secret", kube.Secrets, namespace, name}
}

// lookUpSecrets records whether what the providers need exists. It asks only for metadata, and keeps none of that.
func (r *run) lookUpSecrets(ctx context.Context, refs *references) {
	refs.s.Lookups = slices.Concat(refs.s.Lookups, existence(ctx, r.Management, refs.clusterAPI().needed), existence(ctx, r.Kube, refs.classSecrets()))
}

func existence(ctx context.Context, cluster *kube.Client, wanted []neededObject) []snapshot.Lookup {
	var needed []neededObject
	for _, each := range wanted {
		if each.name != "" && len(needed) < mostServersAsked && !slices.Contains(needed, each) {
			needed = append(needed, each)
		}
	}
	lookups := make([]snapshot.Lookup, len(needed))
	inParallel(len(needed), func(i int) {
		each := needed[i]
		lookups[i] = outcomeOf(each.kind, path.Join(each.namespace, each.name), cluster.Exists(ctx, each.resource, each.namespace, each.name))
	})
	return lookups
}

// classSecrets are those that the OpenStack classes of pending claims name. A name with a placeholder differs for each claim, and is left out.
func (r *references) classSecrets() (needed []neededObject) {
	type classView struct {
		kubeObject
		Provisioner string `json:"provisioner"`
		Parameters  struct {
			Name      string `json:"csi.storage.k8s.io/provisioner-secret-name"`
			Namespace string `json:"csi.storage.k8s.io/provisioner-secret-namespace"`
		} `json:"parameters"`
	}
	for _, class := range views[classView](r.s.Items("kubernetes.storageclasses")) {
		secret := class.Parameters
		if strings.HasSuffix(class.Provisioner, ".csi.openstack.org") && secret.Namespace != "" &&
			!strings.Contains(secret.Name+secret.Namespace, "$") && r.pendingClasses()[class.Metadata.Name] {
			needed = append(needed, secretNamed(secret.Namespace, secret.Name))
		}
	}
	return needed
}

// outcomeOf is the lookup of a read that ended with this error.
func outcomeOf(kind, id string, err error) snapshot.Lookup {
	switch outcome := stateOf(err); {
	case err == nil:
		return snapshot.Lookup{Kind: kind, ID: id, Result: found}
	case httpapi.IsGone(err):
		return snapshot.Lookup{Kind: kind, ID: id, Result: notFound}
	case outcome.State == snapshot.Forbidden:
		return snapshot.Lookup{Kind: kind, ID: id, Result: string(snapshot.Forbidden), Detail: outcome.Detail}
	default:
		return snapshot.Lookup{Kind: kind, ID: id, Result: string(snapshot.Failed), Detail: outcome.Detail}
	}
}
