package lib.symptom_test

import data.lib.symptom

way_out(kind, text) := json.marshal(symptom.quoting([{"source": "It", "text": text}], {"subject": {"kind": kind}, "message": "m"}).advice)

test_cluster_api_is_never_sent_to_cloud_conf if {
	contains(way_out("Service", "Provider 'amphora' is not enabled"), "cloud.conf")
	contains(way_out("OpenStackCluster", "Provider 'amphora' is not enabled"), "in the OpenStackCluster")
	not contains(way_out("OpenStackCluster", "OVN provider does not support ROUND_ROBIN algorithm"), "cloud.conf")
}
