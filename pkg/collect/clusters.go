package collect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ErrNoCluster matches the errors that say that no cluster is configured, or that the cluster cannot be reached.
var ErrNoCluster = errors.New("no cluster")

type noClusterError struct{ error }

func (e noClusterError) Unwrap() []error { return []error{e.error, ErrNoCluster} }

// cluster is one API server. It has a client, or the reason why it has none, unless it is not used.
type cluster struct {
	context  string
	client   *kube.Client
	unusable error
}

func (c cluster) isUsed() bool { return c.client != nil || c.unusable != nil }

func (c cluster) server() string {
	if c.client == nil {
		return ""
	}
	return c.client.Server()
}

func (c cluster) String() string {
	if c.context == "" {
		return "the cluster at " + c.server()
	}
	return fmt.Sprintf("the cluster at %s (context %q)", c.server(), c.context)
}

type clusters struct {
	own, management cluster
	peers           []cluster
	// capiCluster is set if the own cluster was found through this Cluster object.
	capiCluster string
	evenIfDown  bool
}

// identity is who a cluster is. If down is set, the cluster did not answer.
type identity struct {
	snapshot.Cluster
	down error
	// addresses are set if the cluster is down, and may yet be judged by the way to it.
	addresses []netip.AddrPort
}

// fatal returns why no snapshot can be taken. A cluster that is down can still be judged by its Cluster API objects, or by its address.
func (i identity) fatal() error {
	if i.CAPICluster != "" || len(i.addresses) > 0 {
		return nil
	}
	return i.down
}

// identify fails if the management cluster does not answer.
func (c clusters) identify(ctx context.Context) (identity, error) {
	var found identity
	if c.own.isUsed() {
		found.Cluster, found.down = c.own.identify(ctx)
	}
	separate := c.management.client != nil && c.management.client != c.own.client
	if separate && c.capiCluster == "" {
		if _, err := c.management.identify(ctx); err != nil {
			if found.down != nil {
				return found, found.down
			}
			// Not wrapped: the user asked for this cluster by name, so there is no falling back on the project alone.
			return found, errors.New("management cluster: " + err.Error())
		}
	}
	found.CAPICluster = c.capiCluster
	if found.down != nil {
		found.Unreachable = redact.Mask(found.down.Error())
		if separate && found.CAPICluster == "" {
			found.CAPICluster = clusterAt(ctx, c.management.client, c.own.server())
		}
		if c.evenIfDown && found.CAPICluster == "" && errors.Is(found.down, ErrNoCluster) {
			found.addresses = apiAddresses(ctx, c.own.server())
		}
	}
	return found, nil
}

// identify leaves the UID empty for a user who may not read kube-system.
func (c cluster) identify(ctx context.Context) (snapshot.Cluster, error) {
	found := snapshot.Cluster{Context: c.context}
	if c.unusable != nil {
		return found, c.unusable
	}
	ctx, cancel := halfTheTimeLeft(ctx)
	defer cancel()
	ctx, stop := untilConnected(ctx)
	defer stop()
	namespace, err := c.client.Get(ctx, kube.Namespaces, "", "kube-system")
	refusal, refused := errors.AsType[*httpapi.StatusError](err)
	switch {
	case err == nil:
		metadata := view[kubeObject](namespace).Metadata
		found.UID, found.CreatedAt = metadata.UID, metadata.CreationTimestamp
		return found, nil
	case refused && refusal.Status == http.StatusUnauthorized:
		return found, fmt.Errorf("%s rejected the credentials; log in again, or get a new kubeconfig", c)
	case refused && refusal.FromService && (refusal.Status == http.StatusForbidden || refusal.Status == http.StatusNotFound):
		return found, nil
	}
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		err = lost.Err
	}
	if errors.Is(context.Cause(ctx), errNoConnection) {
		err = errNoConnection
	}
	return found, noClusterError{fmt.Errorf("cannot reach %s: %w; check that `kubectl get nodes` works, or choose another context", c, err)}
}

func replacedError(c cluster, was, is string) error {
	return fmt.Errorf("%s was replaced by another cluster: the UID of kube-system was %s, and is now %s; run the command again", c, was, is)
}
