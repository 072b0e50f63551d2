package testcloud

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

const (
	maxPairs        = 10
	routerInterface = "network:router_interface"
)

func (f *fake) createNetwork(_ call, o Object) {
	o.withDefaults(Object{
		"admin_state_up": true, "mtu": 1442, "status": "ACTIVE", "subnets": []any{}, "shared": false,
		"router:external": false, "port_security_enabled": true, "availability_zone_hints": []any{}, "availability_zones": []any{},
		"ipv4_address_scope": nil, "ipv6_address_scope": nil,
	})
	f.addServicePort(projectOf(o), Object{"network_id": o.id(), "device_owner": "network:distributed", "device_id": "ovnmeta-" + o.id()})
}

// addServicePort adds a port that a service makes for itself.
func (f *fake) addServicePort(project string, o Object) Object {
	f.completePort(f.stamp(project, o).withDefaults(Object{"name": "", "port_security_enabled": false}))
	return f.store.of("ports").put(o.id(), o)
}

func (f *fake) completePort(o Object) {
	o.withDefaults(Object{
		"mac_address":    fmt.Sprintf("fa:16:3e:%s:%s:%s", o.id()[:2], o.id()[2:4], o.id()[4:6]),
		"admin_state_up": true, "status": "DOWN", "device_id": "", "device_owner": "", "binding:vnic_type": "normal",
		"fixed_ips": []any{}, "allowed_address_pairs": []any{}, "extra_dhcp_opts": []any{}, "security_groups": []any{},
	})
}

func goesWithNetwork(port Object) bool {
	return slices.Contains([]string{"network:dhcp", "network:distributed", "network:floatingip_agent_gateway"}, port.Text("device_owner"))
}

func (f *fake) removeNetwork(_ call, o Object) {
	ports := f.store.of("ports").having("network_id", o.id())
	if blockers := slices.DeleteFunc(slices.Clone(ports), goesWithNetwork); len(blockers) > 0 {
		conflict("NetworkInUse", "Unable to complete operation on network %s. There are one or more ports still in use on the network, id for these ports is: %s.",
			o.id(), strings.Join(pluck(blockers, "id"), ","))
	}
	for _, port := range ports {
		f.store.of("ports").remove(port.id())
	}
	for _, subnet := range o.Texts("subnets") {
		f.store.of("subnets").remove(subnet)
	}
}

func (f *fake) createSubnet(c call, o Object) {
	network := f.find(c, "networks", o.Text("network_id"))
	cidr, err := netip.ParsePrefix(o.Text("cidr"))
	if err != nil {
		invalidInput("cidr. Reason: '%s' is not a valid IP subnet.", o.Text("cidr"))
	}
	o.withDefaults(Object{
		"gateway_ip": cidr.Masked().Addr().Next().String(), "enable_dhcp": true, "subnetpool_id": nil, "ipv6_ra_mode": nil, "ipv6_address_mode": nil,
		"host_routes": []any{}, "dns_nameservers": []any{}, "service_types": []any{}, "router:external": network["router:external"],
	})
	o.withDefaults(Object{"allocation_pools": []Object{wholePool(cidr.Masked(), o.Text("gateway_ip"))}})
	network["subnets"] = append(network.Texts("subnets"), o.id())
	for _, port := range f.store.of("ports").having("device_id", "ovnmeta-"+network.id()) {
		if o["enable_dhcp"] == true {
			port["fixed_ips"] = append(port.Objects("fixed_ips"), Object{"subnet_id": o.id(), "ip_address": f.freeAddress(o)})
		}
	}
}

// wholePool is every address of a subnet but its first, a gateway that follows the first, and IPv4's last.
func wholePool(cidr netip.Prefix, gateway string) Object {
	start, bytes := cidr.Addr().Next(), cidr.Addr().AsSlice()
	if start.String() == gateway {
		start = start.Next()
	}
	for bit := cidr.Bits(); bit < len(bytes)*8; bit++ {
		bytes[bit/8] |= 0x80 >> (bit % 8)
	}
	end, _ := netip.AddrFromSlice(bytes)
	if end.Is4() {
		end = end.Prev()
	}
	return Object{"start": start.String(), "end": end.String()}
}

func onSubnet(port Object, subnet string) bool {
	return slices.Contains(pluck(port.Objects("fixed_ips"), "subnet_id"), subnet)
}

func (f *fake) removeSubnet(_ call, o Object) {
	ports := f.store.of("ports").where(func(port Object) bool { return onSubnet(port, o.id()) })
	if slices.ContainsFunc(ports, func(port Object) bool { return !goesWithNetwork(port) }) {
		conflict("SubnetInUse", "Unable to complete operation on subnet %s: One or more ports have an IP allocation from this subnet.", o.id())
	}
	for _, port := range ports {
		port["fixed_ips"] = slices.DeleteFunc(port.Objects("fixed_ips"), func(ip Object) bool { return ip.Text("subnet_id") == o.id() })
	}
	if network := f.store.of("networks").get(o.Text("network_id")); network != nil {
		network["subnets"] = slices.DeleteFunc(network.Texts("subnets"), func(id string) bool { return id == o.id() })
	}
}

func subnetContains(subnet Object, address string) bool {
	cidr, _ := netip.ParsePrefix(subnet.Text("cidr"))
	ip, _ := netip.ParseAddr(address)
	return cidr.Contains(ip)
}

func (f *fake) heldAddresses(network, exceptPort string) map[string]bool {
	held := map[string]bool{}
	for _, port := range f.store.of("ports").having("network_id", network) {
		for _, ip := range port.Objects("fixed_ips") {
			held[ip.Text("ip_address")] = port.id() != exceptPort
		}
	}
	return held
}

func (f *fake) freeAddress(subnet Object) string {
	held := f.heldAddresses(subnet.Text("network_id"), "")
	held[subnet.Text("gateway_ip")] = true
	cidr, _ := netip.ParsePrefix(subnet.Text("cidr"))
	for ip := cidr.Masked().Addr().Next(); cidr.Contains(ip); ip = ip.Next() {
		if !held[ip.String()] {
			return ip.String()
		}
	}
	conflict("IpAddressGenerationFailure", "No more IP addresses available on network %s.", subnet.Text("network_id"))
	return ""
}

// allocate completes the fixed IPs that a port asks for.
func (f *fake) allocate(port Object, wanted []Object) []Object {
	network := port.Text("network_id")
	subnets, held := f.store.of("subnets").having("network_id", network), f.heldAddresses(network, port.id())
	for i, ip := range wanted {
		address := ip.Text("ip_address")
		at := slices.IndexFunc(subnets, func(subnet Object) bool {
			return (!ip.has("subnet_id") || subnet.id() == ip.Text("subnet_id")) && (address == "" || subnetContains(subnet, address))
		})
		switch {
		case at < 0:
			badRequest("InvalidIpForNetwork", "IP address %s is not a valid IP for any of the subnets on the specified network.", address)
		case held[address]:
			conflict("IpAddressAlreadyAllocated", "IP address %s already allocated in subnet %s", address, subnets[at].id())
		case address == "":
			address = f.freeAddress(subnets[at])
		}
		wanted[i] = Object{"subnet_id": subnets[at].id(), "ip_address": address}
	}
	return wanted
}

func (f *fake) createPort(c call, o Object) {
	network := f.find(c, "networks", o.Text("network_id"))
	fields := o.Only("fixed_ips", "security_groups", "allowed_address_pairs", "port_security_enabled")
	if !o.has("fixed_ips") {
		byVersion := map[string]Object{}
		for _, subnet := range slices.Backward(f.store.of("subnets").having("network_id", network.id())) {
			byVersion[subnet.Text("ip_version")] = Object{"subnet_id": subnet.id()}
		}
		fields["fixed_ips"] = slices.DeleteFunc([]Object{byVersion["4"], byVersion["6"]}, func(ip Object) bool { return ip == nil })
	}
	o.withDefaults(Object{"port_security_enabled": network["port_security_enabled"] != false})
	if !o.has("security_groups") && o["port_security_enabled"] == true && !strings.HasPrefix(o.Text("device_owner"), "network:") {
		o["security_groups"] = f.defaultGroups(projectOf(o))
	}
	f.completePort(o)
	f.updatePort(c, o, fields)
	maps.Copy(o, fields)
}

func (f *fake) defaultGroups(project string) []string {
	return pluck(f.store.of("security_groups").where(func(group Object) bool {
		return group.Text("name") == "default" && projectOf(group) == project
	}), "id")
}

func (f *fake) updatePort(c call, o, fields Object) {
	if (fields.has("allowed_address_pairs") || fields.has("port_security_enabled")) && !c.owns(f.store.of("networks").get(o.Text("network_id"))) {
		refuse(forbidden(Network, c.Request))
	}
	if fields.has("allowed_address_pairs") {
		fields["allowed_address_pairs"] = checkPairs(o, fields.Objects("allowed_address_pairs"))
	}
	if fields.has("security_groups") {
		fields["security_groups"] = f.checkGroups(c, fields.Texts("security_groups"))
	}
	if fields.has("fixed_ips") {
		fields["fixed_ips"] = f.allocate(o, fields.Objects("fixed_ips"))
	}
	if after := maps.Clone(fields).withDefaults(o); after["port_security_enabled"] == false {
		switch {
		case len(after.Objects("allowed_address_pairs")) > 0:
			conflict("AddressPairAndPortSecurityRequired", "Port Security must be enabled in order to have allowed address pairs on a port.")
		case len(fields.Texts("security_groups")) > 0:
			badRequest("PortSecurityAndIPRequiredForSecurityGroups", "Port security must be enabled and port must have an IP address in order to use security groups.")
		case len(after.Texts("security_groups")) > 0:
			conflict("PortSecurityPortHasSecurityGroup", "Port has security group associated. Cannot disable port security or ip address until security group is removed.")
		}
	}
}

// parseRange reads an address or a CIDR, keeping host bits.
func parseRange(value string) (netip.Prefix, bool) {
	if ip, err := netip.ParseAddr(value); err == nil {
		return netip.PrefixFrom(ip, ip.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(value)
	return prefix, err == nil
}

func checkPairs(port Object, pairs []Object) []Object {
	if len(pairs) > maxPairs {
		badRequest("AllowedAddressPairExhausted", "The number of allowed address pair exceeds the maximum %d.", maxPairs)
	}
	seen := map[string]bool{}
	for _, pair := range pairs {
		if _, valid := parseRange(pair.Text("ip_address")); !valid {
			invalidInput("allowed_address_pairs. Reason: '%s' is not a valid IP address.", pair.Text("ip_address"))
		}
		pair.withDefaults(Object{"mac_address": port["mac_address"]})
		if seen[text(pair)] {
			badRequest("DuplicateAddressPairInRequest", "Request contains duplicate address pair: mac_address %s ip_address %s.", pair["mac_address"], pair["ip_address"])
		}
		seen[text(pair)] = true
	}
	return pairs
}

func (f *fake) checkGroups(c call, ids []string) []string {
	if hasDuplicates(ids) {
		invalidInput("security_groups. Reason: Duplicate items in the list: '%s'.", strings.Join(ids, ", "))
	}
	stateless := map[bool]bool{}
	for _, id := range ids {
		if len(id) != len(uuidOf("")) {
			invalidInput("security_groups. Reason: '%s' is not a valid UUID.", id)
		}
		stateless[f.find(c, "security_groups", id)["stateful"] == false] = true
	}
	if len(stateless) > 1 {
		conflict("SecurityGroupConflict", "Error Cannot apply both stateful and stateless security groups on the same port at the same time while attempting the operation.")
	}
	slices.Sort(ids)
	return ids
}

func (f *fake) removePort(_ call, o Object) {
	if o.Text("device_owner") == routerInterface && f.store.of("routers").get(o.Text("device_id")) != nil {
		conflict("ServicePortInUse", "Port %s cannot be deleted directly via the port API: has device owner %s.", o.id(), routerInterface)
	}
	for _, trunk := range f.store.of("trunks").all() {
		if trunk.Text("port_id") == o.id() {
			conflict("PortInUseAsTrunkParent", "Port %s is currently a parent port for trunk %s.", o.id(), trunk.id())
		}
		if slices.Contains(pluck(trunk.Objects("sub_ports"), "port_id"), o.id()) {
			conflict("PortInUseAsSubPort", "Port %s is currently a subport for trunk %s.", o.id(), trunk.id())
		}
	}
	f.dropPort(o.id())
}

// dropPort deletes a port. Its floating IP stays, unattached.
func (f *fake) dropPort(id string) {
	for _, ip := range f.store.of("floatingips").having("port_id", id) {
		maps.Copy(ip, unattached())
		bump(ip)
	}
	f.store.of("ports").remove(id)
}

func (f *fake) createTrunk(c call, o Object) {
	parent := f.find(c, "ports", o.Text("port_id"))
	o.withDefaults(Object{"admin_state_up": true, "status": "ACTIVE", "sub_ports": []any{}})
	for _, sub := range o.Objects("sub_ports") {
		f.find(c, "ports", sub.Text("port_id"))["device_owner"] = "trunk:subport"
	}
	parent["trunk_details"] = Object{"trunk_id": o.id(), "sub_ports": o["sub_ports"]}
}

func (f *fake) removeTrunk(c call, o Object) {
	for _, sub := range o.Objects("sub_ports") {
		f.find(c, "ports", sub.Text("port_id"))["device_owner"] = ""
	}
	delete(f.store.of("ports").get(o.Text("port_id")), "trunk_details")
}

func (f *fake) createRBACPolicy(_ call, o Object) {
	for _, key := range []string{"name", "description", "tags", "created_at", "updated_at", "revision_number"} {
		delete(o, key)
	}
}
