package rules.connectivity.api_path_test

import data.lib.fixture
import data.rules.connectivity.api_path as rule

found(snapshot) := [[finding.key, fixture.planned({finding})] | some finding in findings] if {
	findings := rule.findings with input as snapshot
	not contains(json.marshal(findings), "undefined")
}

other_installer := fixture.with_api_load_balancer(fixture.published)

managed := fixture.with_api_endpoint(other_installer, "203.0.113.6")

changed(snapshot, source, id, fields) := fixture.change(snapshot, $"openstack.{source}", id, fields)

allowing(snapshot, ranges) := changed(snapshot, "listeners", "api-listener", {"allowed_cidrs": ranges})

unanswered(snapshot) := object.union(fixture.missing(snapshot, "kubernetes.nodes", "failed"), {"cluster": {"capi_cluster": "fleet/prod"}})

off := {"admin_state_up": false}

# Node 3 may send only inside the cluster.
closed_egress := changed(with_group, "ports", "port-3", {"security_groups": ["inside"]}) if {
	rules := [fixture.rule({}), fixture.rule({"direction": "egress", "remote_ip_prefix": "10.0.0.0/8"})]
	with_group := fixture.add(managed, "openstack.security_groups", [fixture.group("inside", rules)])
}

test_fires[name] if {
	some name, [snapshot, want] in {
		"the router's address is not allowed": [allowing(managed, ["10.0.1.0/24"]), ["allowed-cidrs", set()]],
		"listener disabled": [changed(managed, "listeners", "api-listener", off), ["listener-down", {"listener.enable api-listener"}]],
		"member disabled": [changed(managed, "members", "api-10.0.1.11", off), ["members-idle", {"member.enable api-10.0.1.11"}]],
		"floating IP detached": [
			changed(managed, "floatingips", "ip-api", {"port_id": null}),
			["floating-ip-lost", {"floating-ip.attach ip-api"}],
		],
		"floating IP released": [fixture.remove(managed, "openstack.floatingips", "ip-api"), ["address-gone", set()]],
		"the amphora is not admitted": [fixture.set_ingress(managed, [{"remote_group_id": "nodes"}]), ["rules", set()]],
		"the cluster does not answer": [
			unanswered(changed(managed, "floatingips", "ip-api", {"port_id": null})),
			["floating-ip-lost", {"floating-ip.attach ip-api"}],
		],
		"one node's egress": [closed_egress, ["rules", set()]],
		"another installer's pool disabled": [changed(other_installer, "pools", "api-pool", off), ["pool-down", {"pool.enable api-pool"}]],
	}
	found(snapshot) == [want]
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": managed,
		"the router's address is allowed": allowing(managed, ["203.0.113.1/32"]),
		"the nodes use the VIP": allowing(fixture.with_api_endpoint(other_installer, "10.0.1.201"), ["10.0.1.0/24"]),
		"the endpoint is a name": allowing(fixture.with_api_endpoint(other_installer, "api.example.org"), ["10.0.1.0/24"]),
		"a hosted control plane": fixture.with_api_endpoint(other_installer, "198.51.100.9"),
		"another installer's ranges": allowing(other_installer, ["198.51.100.0/24"]),
	}
	found(snapshot) == []
}

test_the_advice_names_the_address_and_the_field if {
	some finding in rule.findings with input as allowing(managed, ["10.0.1.0/24"])
	finding.advice == "Add 203.0.113.1/32 to spec.apiServerLoadBalancer.allowedCIDRs of OpenStackCluster prod."
}
