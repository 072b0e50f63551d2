package apply

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
)

// clientsOf gives the verbs a connection's clients, behind the interfaces that keep HTTP out of planning.
func clientsOf(connection *collect.Connection) *verbs.Clients {
	clients := &verbs.Clients{OpenStack: cloudClient{connection.OpenStack}}
	if connection.Kube != nil {
		clients.Cluster = clusterClient{connection.Kube}
	}
	if connection.Management != nil {
		clients.Management = clusterClient{connection.Management}
	}
	return clients
}

type cloudClient struct{ client *openstack.Client }

func (c cloudClient) ProjectID() string              { return c.client.Project().ID }
func (c cloudClient) Has(service verbs.Service) bool { return c.client.Has(openstack.Service(service)) }
func (c cloudClient) Now() time.Time                 { return c.client.Now() }

func (c cloudClient) Get(ctx context.Context, service verbs.Service, path, key string) (json.RawMessage, error) {
	return classified(c.client.Get(ctx, openstack.Service(service), path, key))
}

func (c cloudClient) List(ctx context.Context, service verbs.Service, path, key string, query url.Values) ([]json.RawMessage, error) {
	return classified(c.client.List(ctx, openstack.Service(service), path, key, query))
}

func (c cloudClient) Do(ctx context.Context, request verbs.Request) (json.RawMessage, error) {
	return classified(c.client.Do(ctx, openstack.Request{
		Service: openstack.Service(request.Service), Method: request.Method, Path: request.Path,
		Query: request.Query, Header: request.Header, Body: request.Body,
	}))
}

type clusterClient struct{ client *kube.Client }

func (c clusterClient) Get(ctx context.Context, resource verbs.Resource, namespace, name string) (json.RawMessage, error) {
	return classified(c.client.Get(ctx, kube.Resource(resource), namespace, name))
}

func (c clusterClient) Patch(ctx context.Context, patch verbs.Patch) error {
	_, err := classified(c.client.Patch(ctx, kube.Patch{
		Resource: kube.Resource(patch.Resource), Namespace: patch.Namespace, Name: patch.Name, Subresource: patch.Subresource,
		Type: kube.MergePatch, Body: patch.Body,
	}))
	return err
}

func classified[T any](reply T, err error) (T, error) {
	if err == nil {
		return reply, nil
	}
	lost, noReply := errors.AsType[*httpapi.TransportError](err)
	return reply, &verbs.RequestError{
		Err: err, Status: httpapi.Status(err), Type: httpapi.Type(err), Gone: httpapi.IsGone(err),
		NotServed: errors.Is(err, kube.ErrNotServed), Lost: noReply && !lost.Untrusted(), MayHaveApplied: httpapi.MayHaveApplied(err),
	}
}
