package rules.addresses.csr_blocked_test

import data.lib.fixture
import data.rules.addresses.csr_blocked as rule

request := fixture.csr("csr-a", 2, ["10.0.1.12", "10.0.9.12"])

decided(type) := object.union(request, {"status": {"conditions": [{"type": type, "status": "True"}]}})

found(requests) := result if {
	snapshot := fixture.add(fixture.second_port(fixture.openshift, 2), "kubernetes.certificatesigningrequests", requests)
	result := [finding | some finding in rule.findings] with input as snapshot
}

test_fires_and_says_that_the_server_has_it if {
	found([request])[0].message == "node node-2 asks for 10.0.9.12 (the server has it), which Machine machine-2 lacks"
}

test_fires_and_warns_of_an_address_that_the_server_lacks if {
	[finding] := found([fixture.csr("csr-a", 2, ["10.0.9.12", "10.0.1.13"])])
	finding.evidence.not_on_server == {"10.0.1.13"}
	startswith(finding.advice, "Do not approve")
}

test_fires_for_a_host_name if {
	[finding] := found([object.union(fixture.csr("csr-a", 2, []), {"decoded": {"dns_names": ["NODE-2", "db"]}})])
	finding.evidence.host_names == {"db"}
}

test_quiet_at_first_when_the_machine_has_it_all if found([fixture.csr("csr-a", 2, ["fd00:1:0::12"])])[0].transition

test_quiet_when_decided_or_for_a_client if {
	found([decided("Approved")]) == []
	found([decided("Denied")]) == []
	found([object.union(request, {"spec": {"signerName": "kubernetes.io/kube-apiserver-client-kubelet"}})]) == []
}

test_quiet_when_a_later_request_was_approved if {
	found([object.union(request, {"metadata": {"name": "old", "creationTimestamp": fixture.long_ago}}), decided("Approved")]) == []
}

without_a_machine(requests) := fixture.outline(result) if {
	result := rule.findings with input as fixture.add(fixture.healthy, "kubernetes.certificatesigningrequests", requests)
}

test_fires_without_a_machine_once_the_first_request_is_old if {
	new := fixture.csr("csr-b", 2, ["10.0.1.12"])
	without_a_machine([new]) == [["node-2", "info", []]]
	old := object.union(new, {"metadata": {"name": "csr-a", "creationTimestamp": fixture.long_ago}})
	without_a_machine([old, new]) == [["node-2", "", []]]
}
