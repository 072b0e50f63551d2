package collect

import (
	"context"
	"path"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// neededObject is a Secret or a shared identity of the management cluster.
type neededObject struct {
	kind            string
	resource        kube.Resource
	namespace, name string
}

func secretNamed(namespace, name string) neededObject {
	return neededObject{"Secret", kube.Secrets, namespace, name}
}

// lookUpSecrets records whether what the provider needs exists. It asks only for metadata, and keeps none of that.
func (r *run) lookUpSecrets(ctx context.Context, refs *references) {
	var needed []neededObject
	for _, each := range refs.clusterAPI().needed {
		if each.name != "" && len(needed) < mostServersAsked && !slices.Contains(needed, each) {
			needed = append(needed, each)
		}
	}
	lookups := make([]snapshot.Lookup, len(needed))
	inParallel(len(needed), func(i int) {
		each := needed[i]
		lookups[i] = outcomeOf(each.kind, path.Join(each.namespace, each.name), r.Management.Exists(ctx, each.resource, each.namespace, each.name))
	})
	refs.s.Lookups = append(refs.s.Lookups, lookups...)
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
