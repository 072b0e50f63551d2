package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// host is what Nodes, Machines and OpenStackMachines have in common.
type host struct {
	APIVersion string            `json:"apiVersion"`
	Metadata   metav1.ObjectMeta `json:"metadata"`
	Spec       struct {
		ProviderID        string `json:"providerID"`
		InfrastructureRef struct {
			Name string `json:"name"`
		} `json:"infrastructureRef"`
	} `json:"spec"`
	Status hostStatus `json:"status"`
	// Source is no field of the API: readWithSource adds the status of a Machine's OpenStackMachine.
	Source hostStatus `json:"sourceStatus"`
}

type hostStatus struct {
	Addresses []corev1.NodeAddress `json:"addresses"`
}

// hostPatch is a merge patch that fails if the object has changed since it was read.
type hostPatch struct {
	Metadata struct {
		ResourceVersion string `json:"resourceVersion"`
	} `json:"metadata"`
	Spec   *corev1.NodeSpec `json:"spec,omitempty"`
	Status *hostStatus      `json:"status,omitempty"`
}

func (h *host) patch(ctx context.Context, client Cluster, kind Resource, body hostPatch) error {
	body.Metadata.ResourceVersion = h.Metadata.ResourceVersion
	patch := Patch{Resource: kind, Namespace: h.Metadata.Namespace, Name: h.Metadata.Name, Body: body}
	if body.Status != nil {
		patch.Subresource = "status"
	}
	return client.Patch(ctx, patch)
}

// putInnerField is the effect of changing one field of a target's spec or status.
func putInnerField[O, T any](state *snapshot.Snapshot, target object[O], part, field string, value T) error {
	var parts map[string]json.RawMessage
	err := shapes.Decode(target.raw, &parts)
	fields := map[string]json.RawMessage{}
	if err == nil && len(parts[part]) > 0 && parts[part][0] == '{' {
		err = shapes.Decode(parts[part], &fields)
	}
	if err != nil {
		return err
	}
	if fields[field], err = json.Marshal(value); err != nil {
		return err
	}
	return putField(state, target, part, fields)
}

var nodeResource = Resource{Version: "v1", Name: "nodes"}

var nodes = resource[host]{
	kind: "Node", inKubernetes: true,
	read: func(ctx context.Context, clients *Clients, ref snapshot.Ref) (json.RawMessage, error) {
		if clients.Cluster == nil {
			return nil, errors.New("there is no cluster to read the Node from")
		}
		return clients.Cluster.Get(ctx, nodeResource, "", ref.Name)
	},
}

type providerIDParams struct {
	ProviderID string `json:"provider_id"`
}

var setProviderID = &definition[host, providerIDParams]{
	about: about{
		name: "node.set-provider-id", summary: "Sets an empty providerID, if that server has one of the Node's addresses.",
		sign: Edits, stage: stageEditKubernetes, gates: []string{Disruptive},
		irreversible: "Kubernetes never lets a providerID change",
	},
	on:       nodes,
	describe: func(p providerIDParams) string { return "set providerID " + p.ProviderID },
	validate: func(p providerIDParams) error {
		// Of the forms that are read, only those that the cloud controller writes are written.
		if shapes.ServerID(p.ProviderID) == "" || strings.Count(p.ProviderID, "/") != 3 {
			return fmt.Errorf("its provider_id %q is not of the form openstack:///SERVER-ID", p.ProviderID)
		}
		return nil
	},
	done: func(node *host, p providerIDParams) bool {
		return shapes.ServerID(node.Spec.ProviderID) == shapes.ServerID(p.ProviderID)
	},
	guard: func(node *host, _ providerIDParams) string {
		if node.Spec.ProviderID != "" {
			return "it already has the providerID " + node.Spec.ProviderID
		}
		return ""
	},
	relations: func(_ *host, p providerIDParams) Relations {
		return Relations{Sets: map[string]string{"providerID": p.ProviderID}}
	},
	effect: func(state *snapshot.Snapshot, target object[host], batch []providerIDParams) error {
		return putInnerField(state, target, "spec", "providerID", batch[0].ProviderID)
	},
	write: writeProviderID,
}

// The cloud controller deletes a Node that is not Ready and names no server, so the ID is proven once more.
func writeProviderID(ctx context.Context, clients *Clients, target object[host], batch []providerIDParams) error {
	node, providerID := target.value, batch[0].ProviderID
	held, err := heldAddresses(ctx, clients, shapes.ServerID(providerID))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(node.Status.Addresses, func(entry corev1.NodeAddress) bool { return held[canonicalText(entry.Address)] }) {
		return refuse("server %s has none of the Node's addresses", shapes.ServerID(providerID))
	}
	return node.patch(ctx, clients.Cluster, nodeResource, hostPatch{Spec: &corev1.NodeSpec{ProviderID: providerID}})
}
