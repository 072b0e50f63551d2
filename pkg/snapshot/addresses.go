package snapshot

import "slices"

// HasAddress reports whether a floating IP, a load balancer or a port of the project is known to have the address, in its shortest form.
func (s *Snapshot) HasAddress(address string) bool {
	type fixedIP struct {
		Address string `json:"ip_address"`
	}
	type holder struct {
		Floating string    `json:"floating_ip_address"`
		VIP      string    `json:"vip_address"`
		Fixed    []fixedIP `json:"fixed_ips"`
		Pairs    []fixedIP `json:"allowed_address_pairs"`
	}
	return slices.ContainsFunc([]string{"openstack.floatingips", "openstack.loadbalancers", "openstack.ports"}, func(source string) bool {
		holders, _ := Mentioning[holder](s, source, address)
		return slices.ContainsFunc(holders, func(h holder) bool {
			return h.Floating == address || h.VIP == address || slices.Contains(slices.Concat(h.Fixed, h.Pairs), fixedIP{address})
		})
	})
}
