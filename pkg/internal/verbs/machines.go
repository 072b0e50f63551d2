package verbs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

var (
	clusterAPIMachines = Resource{Group: "cluster.x-k8s.io", Name: "machines"}
	openShiftMachines  = Resource{Group: "machine.openshift.io", Name: "machines"}
	openStackMachines  = Resource{Group: "infrastructure.cluster.x-k8s.io", Name: "openstackmachines"}
)

var machines = resource[host]{kind: "Machine", inKubernetes: true, read: readMachine}

// Two APIs have a kind Machine, in different namespaces. It is gone only if neither has it.
func readMachine(ctx context.Context, clients *Clients, ref snapshot.Ref) (json.RawMessage, error) {
	var first error
	for _, kind := range []Resource{clusterAPIMachines, openShiftMachines} {
		client := clients.holding(kind)
		if client == nil {
			first = errors.New("there is no cluster to read the Machine from")
			continue
		}
		raw, err := client.Get(ctx, kind, ref.Namespace, ref.Name)
		if err == nil {
			return raw, nil
		}
		if !failure(err).Gone && !failure(err).NotServed {
			first = cmp.Or(first, err)
		}
	}
	return nil, first
}

func (c *Clients) holding(kind Resource) Cluster {
	if kind == openShiftMachines {
		return c.Cluster
	}
	return c.Management
}

type addressParams struct {
	Address string                 `json:"address"`
	Type    corev1.NodeAddressType `json:"type"`
	// OpenStackMachine also changes that object, whose list Cluster API would at once copy over the Machine's.
	OpenStackMachine bool `json:"openstack_machine,omitempty"`
}

func (p addressParams) check() error {
	if address, err := netip.ParseAddr(p.Address); err != nil || address.Zone() != "" {
		return fmt.Errorf("its address %q is not an IP address", p.Address)
	}
	if p.Type != corev1.NodeInternalIP && p.Type != corev1.NodeExternalIP {
		return fmt.Errorf("its type must be InternalIP or ExternalIP, not %q", p.Type)
	}
	return nil
}

func (p addressParams) is(entry corev1.NodeAddress) bool {
	return entry.Type == p.Type && canonicalText(entry.Address) == canonicalText(p.Address)
}

var addMachineAddress = &definition[host, addressParams]{
	about: about{
		name: "machine.add-address", summary: "Adds an address to a Machine's status, if Neutron shows it on the Machine's server.",
		sign: Adds, stage: stageEditKubernetes, batched: true, gates: []string{Disruptive}, reversedBy: "machine.remove-address",
	},
	on:       machines,
	describe: func(p addressParams) string { return fmt.Sprintf("add %s %s", p.Type, p.Address) },
	validate: addressParams.check,
	canonical: func(p addressParams) addressParams {
		p.Address = canonicalText(p.Address)
		return p
	},
	done:      func(machine *host, p addressParams) bool { return slices.ContainsFunc(machine.Status.Addresses, p.is) },
	guard:     machineAtRest,
	relations: addressIs(present),
	effect:    predictAddresses(withAddresses),
	write:     writeHeldAddresses,
	inverse:   sameParams[host, addressParams],
}

var removeMachineAddress = &definition[host, addressParams]{
	about: about{
		name: "machine.remove-address", summary: "Removes an address from a Machine's status.",
		sign: Removes, stage: stageEditKubernetes, batched: true, gates: []string{Disruptive}, reversedBy: "machine.add-address",
	},
	on:       machines,
	describe: func(p addressParams) string { return fmt.Sprintf("remove %s %s", p.Type, p.Address) },
	validate: addressParams.check,
	find:     readWithSource,
	done: func(machine *host, p addressParams) bool {
		inSource := p.OpenStackMachine && slices.ContainsFunc(machine.Source.Addresses, p.is)
		return !inSource && !slices.ContainsFunc(machine.Status.Addresses, p.is)
	},
	guard:     machineAtRest,
	relations: addressIs(absent),
	effect:    predictAddresses(withoutAddresses),
	write: func(ctx context.Context, clients *Clients, target object[host], batch []addressParams) error {
		return writeAddresses(ctx, clients, target.value, batch, withoutAddresses)
	},
	inverse: sameParams[host, addressParams],
}

func machineAtRest(machine *host, _ addressParams) string {
	if _, paused := machine.Metadata.Annotations["cluster.x-k8s.io/paused"]; paused {
		return "it is paused"
	}
	if machine.Metadata.DeletionTimestamp != nil {
		return "it is being deleted"
	}
	return ""
}

func addressIs(value string) func(*host, addressParams) Relations {
	return func(_ *host, p addressParams) Relations {
		return Relations{Sets: map[string]string{"address " + canonicalText(p.Address): value}}
	}
}

type addressEdit func([]corev1.NodeAddress, []addressParams) []corev1.NodeAddress

// New addresses go last: OpenShift links a Node by the first InternalIP.
func withAddresses(addresses []corev1.NodeAddress, batch []addressParams) []corev1.NodeAddress {
	addresses = slices.Clone(addresses)
	for _, p := range batch {
		if !slices.ContainsFunc(addresses, p.is) {
			addresses = append(addresses, corev1.NodeAddress{Type: p.Type, Address: p.Address})
		}
	}
	return addresses
}

func withoutAddresses(addresses []corev1.NodeAddress, batch []addressParams) []corev1.NodeAddress {
	addresses = slices.Clone(addresses)
	for _, p := range batch {
		addresses = slices.DeleteFunc(addresses, p.is)
	}
	return addresses
}

func predictAddresses(edit addressEdit) func(*snapshot.Snapshot, object[host], []addressParams) error {
	return func(state *snapshot.Snapshot, target object[host], batch []addressParams) error {
		return putInnerField(state, target, "status", "addresses", edit(target.value.Status.Addresses, batch))
	}
}

// An approver signs for whatever the Machine lists, so no policy or saved plan is taken at its word.
func writeHeldAddresses(ctx context.Context, clients *Clients, target object[host], batch []addressParams) error {
	held, err := heldAddresses(ctx, clients, shapes.ServerID(target.value.Spec.ProviderID))
	if err != nil {
		return err
	}
	for _, p := range batch {
		if !held[canonicalText(p.Address)] {
			return refuse("OpenStack does not show %s on the Machine's server", p.Address)
		}
	}
	return writeAddresses(ctx, clients, target.value, batch, withAddresses)
}

func writeAddresses(ctx context.Context, clients *Clients, machine *host, batch []addressParams, edit addressEdit) error {
	kind, begun := openShiftMachines, false
	if machine.ofClusterAPI() {
		kind = clusterAPIMachines
		shared := slices.DeleteFunc(slices.Clone(batch), func(p addressParams) bool { return !p.OpenStackMachine })
		var err error
		if begun, err = writeOpenStackMachine(ctx, clients, machine, shared, edit); err != nil {
			return partialIf(begun, err)
		}
	}
	addresses := edit(machine.Status.Addresses, batch)
	if slices.Equal(addresses, machine.Status.Addresses) {
		return nil
	}
	return partialIf(begun, machine.patch(ctx, clients.holding(kind), kind, hostPatch{Status: &hostStatus{addresses}}))
}

func partialIf(begun bool, err error) error {
	if begun && err != nil {
		return partialError{err}
	}
	return err
}

func (h *host) ofClusterAPI() bool {
	return strings.HasPrefix(h.APIVersion, clusterAPIMachines.Group+"/")
}

// writeOpenStackMachine reports whether it changed the object, or may have.
func writeOpenStackMachine(ctx context.Context, clients *Clients, machine *host, batch []addressParams, edit addressEdit) (bool, error) {
	if len(batch) == 0 {
		return false, nil
	}
	source, err := readOpenStackMachine(ctx, clients, machine)
	if err != nil {
		return false, unsent(err)
	}
	if reason := machineAtRest(&source, batch[0]); reason != "" {
		return false, refuse("its OpenStackMachine is left alone: %s", reason)
	}
	addresses := edit(source.Status.Addresses, batch)
	if slices.Equal(addresses, source.Status.Addresses) {
		return false, nil
	}
	err = source.patch(ctx, clients.Management, openStackMachines, hostPatch{Status: &hostStatus{addresses}})
	return err == nil || failure(err).MayHaveApplied, err
}

func readOpenStackMachine(ctx context.Context, clients *Clients, machine *host) (host, error) {
	var source host
	raw, err := clients.Management.Get(ctx, openStackMachines, machine.Metadata.Namespace, machine.Spec.InfrastructureRef.Name)
	if err == nil {
		err = shapes.Decode(raw, &source)
	}
	return source, err
}

// readWithSource lets a removal see an address that only the OpenStackMachine has, as after half of a write.
func readWithSource(ctx context.Context, clients *Clients, ref snapshot.Ref, p addressParams) (json.RawMessage, error) {
	raw, err := readMachine(ctx, clients, ref)
	if err != nil || raw == nil || !p.OpenStackMachine {
		return raw, err
	}
	var machine host
	if err := shapes.Decode(raw, &machine); err != nil || !machine.ofClusterAPI() {
		return raw, err
	}
	source, err := readOpenStackMachine(ctx, clients, &machine)
	if err != nil && !failure(err).Gone {
		return nil, err
	}
	machine.Source = source.Status
	return json.Marshal(machine)
}
