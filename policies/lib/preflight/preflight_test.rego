package lib.preflight_test

import data.lib.fixture
import data.lib.preflight

empty := fixture.replace_all(fixture.healthy, "openstack.servers", [])

one_left := fixture.replace_all(fixture.healthy, "openstack.servers", [fixture.server(1)])

test_stops_on_a_sample_of_lookups if {
	every result in ["not-found", "other-project"] {
		some message in preflight.stop with input as fixture.looked_up(empty, "Server", "server-2", result)
		contains(message, "3 of 3 nodes have no server in project project, region RegionOne (such as node-2)")
		contains(message, "--os-region-name")
	}
}

test_goes_on_when_reads_fail if {
	preflight.stop == set() with input as fixture.looked_up(empty, "Server", "server-2", "failed")
}

test_goes_on_when_servers_are_unknown if {
	refused := fixture.missing(fixture.healthy, "openstack.servers", "forbidden")
	preflight.stop == set() with input as fixture.looked_up(refused, "Server", "server-2", "not-found")
}

test_goes_on_when_a_minority_is_gone if {
	one_gone := fixture.remove(fixture.healthy, "openstack.servers", "server-2")
	preflight.stop == set() with input as fixture.looked_up(one_gone, "Server", "server-2", "not-found")
}

test_leaving_nodes_do_not_count if {
	gone := fixture.looked_up(one_left, "Server", "server-2", "not-found")
	count(preflight.stop) == 1 with input as gone

	leaving := fixture.change(gone, "kubernetes.nodes", "node-3", {"metadata": {"deletionTimestamp": fixture.long_ago}})
	preflight.stop == set() with input as leaving
}

stops(snapshot, facts) := messages if {
	messages := preflight.stop with input as snapshot with data.user as fixture.flags(facts)
}

test_stops_on_a_pod_range_that_the_nodes_contradict[cidr] if {
	some cidr in ["192.168.0.0/16", "10.244.1.0/25", "0.0.0.0/0", "0.0.0.0/1", "::/0", "fd00:999::/56"]
	some message in stops(fixture.healthy, {"cidrs": [cidr]})
	startswith(message, $"the pod range {cidr} from flag cannot be right")
}

test_goes_on_with_a_pod_range_that_may_be_right[name] if {
	some name, [snapshot, cidrs] in {
		"it holds the nodes": [fixture.healthy, ["10.244.0.0/16"]],
		"a spare range beside it": [fixture.healthy, ["10.244.0.0/16", "192.168.0.0/16"]],
		"the CNI may have its own": [fixture.missing(fixture.healthy, "kubernetes.daemonsets", "forbidden"), ["192.168.0.0/16"]],
	}
	stops(snapshot, {"cidrs": cidrs}) == set()
}

test_stops_on_an_installer_that_is_not_known if {
	stops(fixture.healthy, {"installer": "none"}) == set()
	some message in stops(fixture.healthy, {"installer": "kubesprey"})
	contains(message, "kubespray")
}
