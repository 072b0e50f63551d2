package rules.machines.record_mismatch

import data.lib.cloud
import data.lib.loadbalancers
import data.lib.machines
import data.lib.symptom

findings contains finding if {
	recorded := machines.api_load_balancer(machines.openstack_cluster)
	wanted := {subnet.id | some subnet in recorded.loadBalancerNetwork.subnets}
	wanted != set()
	lb := loadbalancers.by_id[recorded.id]
	not lb.vip_subnet_id in wanted
	finding := {
		"subject": symptom.ref("OpenStackCluster", machines.openstack_cluster),
		"key": lb.id,
		"severity": "warning",
		"cause": "The API server's load balancer is not in the subnet that the OpenStackCluster names",
		"message": $"its load balancer {cloud.label(lb)} has the address {lb.vip_address}, outside the subnet {min(wanted)} that it names",
		"evidence": {"load_balancer": loadbalancers.ref(lb.id), "vip_subnet_id": lb.vip_subnet_id, "subnets": wanted},
		"advice": "Some releases of the provider ignore that setting. An address cannot move, so upgrade the provider for new clusters.",
	}
}
