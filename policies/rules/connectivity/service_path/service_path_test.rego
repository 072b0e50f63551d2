package rules.connectivity.service_path_test

import data.lib.fixture
import data.rules.connectivity.service_path as rule

found(snapshot) := [[finding.evidence.reason, fixture.planned({finding})] | some finding in findings] if {
	findings := rule.findings with input as snapshot
	not contains(json.marshal(findings), "undefined")
}

changed(source, id, fields) := fixture.change(fixture.published, $"openstack.{source}", id, fields)

off := {"admin_state_up": false}

detached := changed("floatingips", "ip-web", {"port_id": null, "fixed_ip_address": null, "router_id": null})

showing(snapshot, address) := fixture.change(
	snapshot,
	"kubernetes.services",
	"web",
	{"status": {"loadBalancer": {"ingress": [{"ip": address}]}}},
)

marked_internal(snapshot) := fixture.change(snapshot, "kubernetes.services", "web", {"metadata": {"annotations": annotations}}) if {
	annotations := {"service.beta.kubernetes.io/openstack-internal-load-balancer": "true"}
}

vip_groups(rules) := fixture.add(changed("loadbalancers", "web", {"vip_sg_ids": ["vip"]}), "openstack.security_groups", [group]) if {
	group := fixture.group("vip", [fixture.rule(fields) | some fields in rules])
}

no_gateway(snapshot) := fixture.change(snapshot, "openstack.routers", "router", {"external_gateway_info": null})

test_fires[name] if {
	some name, [snapshot, want] in {
		"ovn load balancer disabled": [
			changed("loadbalancers", "web", {"admin_state_up": false, "provider": "ovn"}),
			["loadbalancer-down", set()],
		],
		"load balancer disabled": [changed("loadbalancers", "web", off), ["loadbalancer-down", {"loadbalancer.enable web"}]],
		"listener disabled": [changed("listeners", "web-listener", off), ["listener-down", {"listener.enable web-listener"}]],
		"pool disabled": [changed("pools", "web-pool", off), ["pool-down", {"pool.enable web-pool"}]],
		"floating IP detached": [detached, ["floating-ip-lost", {"floating-ip.attach ip-web"}]],
		"floating IP moved": [changed("floatingips", "ip-web", {"port_id": "port-1"}), ["floating-ip-lost", set()]],
		"floating IP in error": [changed("floatingips", "ip-web", {"status": "ERROR"}), ["floating-ip-error", set()]],
		"floating IP released": [fixture.remove(fixture.published, "openstack.floatingips", "ip-web"), ["address-gone", set()]],
		"router disabled": [changed("routers", "router", off), ["router-down", set()]],
		"router's port disabled": [changed("ports", "router-port-4", off), ["interface-down", set()]],
		"no gateway, so only the VIP": [no_gateway(showing(detached, "10.0.1.200")), ["no-gateway", set()]],
		"VIP groups without a rule": [vip_groups([]), ["vip-groups", set()]],
		"VIP groups for the subnet only": [vip_groups([{"remote_ip_prefix": "10.0.1.0/24"}]), ["vip-groups", set()]],
	}
	found(snapshot) == [want]
}

test_quiet[name] if {
	some name, snapshot in {
		"healthy": fixture.published,
		"pending": fixture.balanced,
		"VIP groups for chosen clients": vip_groups([{"remote_ip_prefix": "198.51.100.0/24"}]),
		"only the VIP, behind a gateway": showing(detached, "10.0.1.200"),
		"internal, without a gateway": marked_internal(no_gateway(showing(detached, "10.0.1.200"))),
		"internal, and its floating IP was taken away": marked_internal(detached),
		"a cloud with no external network": no_gateway(showing(fixture.remove(detached, "openstack.floatingips", "ip-web"), "10.0.1.200")),
	}
	found(snapshot) == []
}

test_a_router_is_named_as_the_cause if {
	some finding in rule.findings with input as changed("routers", "router", off)
	{cause.subject.id | some cause in finding.caused_by} == {"router"}
}

test_an_ingress_whose_floating_ip_was_detached if {
	renamed := fixture.change(detached, "openstack.loadbalancers", "web", {"name": "kube_ingress_prod_default_shop"})
	ingress := {"metadata": {"namespace": "default", "name": "shop"}, "status": {"loadBalancer": {"ingress": [{"ip": "203.0.113.7"}]}}}
	snapshot := fixture.add(fixture.replace_all(renamed, "kubernetes.services", []), "kubernetes.ingresses", [ingress])
	found(snapshot) == [["floating-ip-lost", {"floating-ip.attach ip-web"}]]
}
