package collect

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strconv"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// apiAddresses returns where the kubeconfig says that the API server is, leaving out what no project can hold.
func apiAddresses(ctx context.Context, server string) (addresses []netip.AddrPort) {
	parsed, err := url.Parse(server)
	if err != nil {
		return nil
	}
	port, _ := strconv.ParseUint(cmp.Or(parsed.Port(), map[string]string{"http": "80"}[parsed.Scheme], "443"), 10, 16)
	// A name that does not resolve gives no address, and the cluster's own error says so.
	resolved, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", parsed.Hostname())
	slices.SortFunc(resolved, netip.Addr.Compare)
	for _, address := range resolved {
		if address = address.Unmap(); address.IsGlobalUnicast() {
			addresses = append(addresses, netip.AddrPortFrom(address, uint16(port)))
		}
	}
	return addresses
}

// locatesAPI chooses the lists in which locateAPI looks.
func (i identity) locatesAPI(src source) bool {
	return len(i.addresses) > 0 && slices.Contains([]string{floatingIPs, loadBalancers, ports}, src.Source)
}

// locateAPI records the address of an API server that does not answer. If it is not the project's, the project says nothing of the cluster.
func (i identity) locateAPI(s *snapshot.Snapshot) error {
	if len(i.addresses) == 0 {
		return nil
	}
	for _, address := range i.addresses {
		if s.HasAddress(address.Addr().String()) {
			s.Cluster.APIAddress, s.Cluster.APIPort = address.Addr().String(), int(address.Port())
			return nil
		}
	}
	return i.down
}
