package verbs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// removeLoadBalancer predicts a cascade delete: the parts go, so do the ports that Octavia made, and a floating IP is left detached.
func removeLoadBalancer(state *snapshot.Snapshot, target object[shapes.LoadBalancer], _ []lastSeen) error {
	lb := target.value
	state.Remove(target.ref)
	for _, listener := range lb.Listeners {
		state.Remove(snapshot.Ref{Kind: "Listener", ID: listener.ID})
	}
	for _, link := range lb.Pools {
		if err := removePool(state, link.ID); err != nil {
			return err
		}
	}
	if err := cmp.Or(removeOctaviaPorts(state, lb), removeProviderPorts(state, lb)); err != nil {
		return err
	}
	if deref(lb.VIPPortID) == "" {
		return nil
	}
	addresses, err := snapshot.Mentioning[shapes.FloatingIP](state, floatingIPSource, *lb.VIPPortID)
	for _, address := range addresses {
		if err := predictDetached(state, object[shapes.FloatingIP]{ref: snapshot.Ref{Kind: floatingIPs.kind, ID: address.ID}}, nil); err != nil {
			return err
		}
	}
	return err
}

func removePool(state *snapshot.Snapshot, id string) error {
	ref := snapshot.Ref{Kind: "Pool", ID: id}
	pool, err := snapshot.Get[shapes.Pool](state, ref)
	if errors.Is(err, snapshot.ErrNoObject) {
		return nil
	} else if err != nil {
		return err
	}
	state.Remove(ref)
	state.Remove(snapshot.Ref{Kind: "HealthMonitor", ID: deref(pool.HealthmonitorID)})
	for _, member := range pool.Members {
		state.Remove(snapshot.Ref{Kind: "Member", ID: member.ID})
	}
	return nil
}

// An amphora's ports are known by the one that may send from the VIP. A port that the user supplied for the VIP stays.
func removeOctaviaPorts(state *snapshot.Snapshot, lb *shapes.LoadBalancer) error {
	if deref(lb.VIPAddress) == "" {
		return nil
	}
	near, err := snapshot.Mentioning[shapes.Port](state, portSource, `"`+*lb.VIPAddress+`"`)
	if err != nil {
		return err
	}
	for _, port := range near {
		sendsFromVIP := slices.ContainsFunc(port.AllowedAddressPairs, func(pair shapes.AddressPair) bool { return pair.IPAddress == *lb.VIPAddress })
		switch {
		case port.NetworkID != deref(lb.VIPNetworkID) || !madeByOctavia(&port):
		case port.ID == deref(lb.VIPPortID):
			state.Remove(snapshot.Ref{Kind: ports.kind, ID: port.ID})
		case sendsFromVIP && port.DeviceID != "":
			if err := removeDevicePorts(state, port.DeviceID); err != nil {
				return err
			}
		}
	}
	return removeProbes(state, lb)
}

// removeProviderPorts drops the ovn provider's additional VIP ports, and the F5 provider's VIP port.
// The F5 provider's own addresses on a subnet go with the last load balancer there.
func removeProviderPorts(state *snapshot.Snapshot, lb *shapes.LoadBalancer) error {
	named, err := snapshot.Mentioning[shapes.Port](state, portSource, lb.ID)
	if err != nil {
		return err
	}
	f5, err := snapshot.Mentioning[shapes.Port](state, portSource, `"network:f5`)
	for _, port := range slices.Concat(named, f5) {
		additional := strings.HasPrefix(port.Name, "ovn-lb-vip-additional-") && strings.HasSuffix(port.Name, lb.ID)
		vip := strings.HasPrefix(port.DeviceOwner, "network:f5") && port.ID == deref(lb.VIPPortID)
		unusedSelfIP := port.DeviceOwner == "network:f5selfip" && slices.ContainsFunc(port.FixedIPs, func(fixed shapes.FixedIP) bool {
			return fixed.SubnetID == deref(lb.VIPSubnetID) && !mentions(state.Items("openstack.loadbalancers"), fixed.SubnetID)
		})
		if additional || vip || unusedSelfIP {
			state.Remove(snapshot.Ref{Kind: ports.kind, ID: port.ID})
		}
	}
	return err
}

// removeProbes drops the ports from which the ovn provider probes a subnet, once no member is left there.
func removeProbes(state *snapshot.Snapshot, lb *shapes.LoadBalancer) error {
	const prefix = "ovn-lb-hm-"
	if lb.Provider != "ovn" {
		return nil
	}
	probes, err := snapshot.Mentioning[shapes.Port](state, portSource, prefix)
	for _, port := range probes {
		subnet, named := strings.CutPrefix(port.Name, prefix)
		if named && !mentions(state.Items("openstack.members"), subnet) {
			state.Remove(snapshot.Ref{Kind: ports.kind, ID: port.ID})
		}
	}
	return err
}

func removeDevicePorts(state *snapshot.Snapshot, deviceID string) error {
	attached, err := snapshot.Mentioning[shapes.Port](state, portSource, deviceID)
	for _, port := range attached {
		if port.DeviceID == deviceID {
			state.Remove(snapshot.Ref{Kind: ports.kind, ID: port.ID})
		}
	}
	return err
}

func mentions(objects []json.RawMessage, text string) bool {
	return slices.ContainsFunc(objects, func(raw json.RawMessage) bool { return bytes.Contains(raw, []byte(text)) })
}

func madeByOctavia(port *shapes.Port) bool {
	return strings.HasPrefix(port.Name, "octavia-lb-") || strings.HasPrefix(port.Name, "ovn-lb-")
}
