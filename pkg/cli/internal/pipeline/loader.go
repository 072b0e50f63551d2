package pipeline

import (
	"context"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/registry"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Loader reads local policies and those in OCI registries. The timeout holds for each download, and zero leaves a default.
func Loader(timeout time.Duration) policy.Loader {
	return policy.Loader{Fetch: func(reference string, limit int64) ([]byte, error) {
		if timeout <= 0 {
			return registry.Fetch(context.Background(), reference, limit)
		}
		ctx, cancel := context.WithTimeout(context.Background(), timeout)
		defer cancel()
		return registry.Fetch(ctx, reference, limit)
	}}
}
