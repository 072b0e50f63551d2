package views.nodes_test

import data.lib.fixture
import data.views.nodes as view

test_a_pending_request_belongs_to_its_nodes_row if {
	snapshot := fixture.add(fixture.healthy, "kubernetes.certificatesigningrequests", [fixture.csr("csr-1", 2, [])])
	view.requests["node-2"].subjects == [{"kind": "CertificateSigningRequest", "name": "csr-1"}] with input as snapshot
}

test_an_unlisted_server_has_no_status_until_nova_denies_it if {
	unlisted := fixture.remove(fixture.healthy, "openstack.servers", "server-2")
	object.keys(view.server["node-2"]) == {"server_id", "joined_by", "subjects", "symptoms"} with input as unlisted
	view.server["node-2"].server_status == "gone" with input as fixture.looked_up(unlisted, "Server", "server-2", "not-found")
}
