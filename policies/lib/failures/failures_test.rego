package lib.failures_test

import data.lib.failures
import data.lib.fixture
import data.lib.symptom

id := "0b6c1a52-7c1e-4d5b-9a61-2f3f4a5b6c7d"

row_for(text, snapshot) := row.name if row := failures.match(text) with input as snapshot

found_rows := {name: failures.first_row(text).name | some name, text in examples}

test_a_message_finds_its_row[name] if {
	found := found_rows with input as fixture.healthy
	some name, _ in examples
	found[name] == name
}

test_each_row_has_an_example_or_needs_an_id if {
	every row in failures.table {
		true in {row.name in object.keys(examples), (object.keys(row) & {"found", "missing"}) != set(), row.class == "unknown"}
	}
}

test_an_unknown_message_finds_no_row[text] if {
	some text in [
		"", "context deadline exceeded", "Kubelet stopped posting node status.", "but got 500 instead: Internal Server Error",
		"GRPC error: something new", examples["no-key-manager"],
		# A step that failed is no reason.
		"failed to get external network: context deadline exceeded", `failed to find subnet "a404b": context canceled`,
		`failed to get tls container "a": but got 500 instead`, `no free subnet matching "a" found for network 1 (last error EOF)`,
		`Could not verify "1" volume size: permission denied`, "failed to retrieve extra specs of type a403b: EOF",
		# These are of other things than the rows that have such words.
		`Machine "a" is invalid: metadata.labels: Invalid value: "b"`, "dial unix /run/containerd/containerd.sock: connect: connection refused",
		"mount: /globalmount: can't read superblock on /dev/vdb",
	]
	not row_for(text, fixture.healthy)
}

test_the_snapshot_decides_what_not_found_means if {
	text := $"[ControllerPublishVolume] Instance {id} not found"
	row_for(text, fixture.add(fixture.healthy, "openstack.servers", [object.union(fixture.server(4), {"id": id})])) == "server-hidden"
	row_for(text, fixture.looked_up(fixture.healthy, "Server", id, "not-found")) == "server-gone"
	not row_for(text, fixture.looked_up(fixture.healthy, "Server", id, "forbidden"))
}

test_a_flag_is_not_taken_for_cloud_conf if {
	row_for(`invalid argument "5" for "--node-monitor-period" flag: time: missing unit in duration "5"`, fixture.healthy) == "unknown-flag"
}

test_a_failed_login_is_judged_by_its_own_error[want] if {
	some want, error in {
		"login-refused": "Expected HTTP response code [201] when accessing [POST https://keystone/v3/auth/tokens], but got 401 instead",
		"service-down": "Expected HTTP response code [201] when accessing [POST https://keystone/v3/auth/tokens], but got 503 instead",
		"certificate-expired": `Post "https://keystone/v3/auth/tokens": x509: certificate has expired or is not yet valid`,
		"none": `Post "https://keystone/v3/auth/tokens": context canceled`,
	}
	expired := `Expected HTTP response code [200] when accessing [GET https://nova/], but got 401 instead: {"error": {"code": 401}}`
	text := $"failed to get server: Unable to re-authenticate: {expired}: {error}"
	array.concat([name | name := row_for(text, fixture.healthy)], ["none"])[0] == want
}

test_the_snapshot_contradicts_a_row[text] if {
	some text, fields in {
		$"Instance {id} is locked": {"locked": false},
		$"Cannot 'attach_volume' instance {id} while it is in vm_state stopped": {"status": "ACTIVE", "OS-EXT-STS:task_state": null},
		$"Instance {id} not found": {"status": "SOFT_DELETED"},
		$"Instance {id} could not be found": {"tenant_id": "another"},
	}
	server := object.union(fixture.server(4), {"id": id, "locked": true, "OS-EXT-STS:task_state": "migrating"})
	row_for(text, fixture.add(fixture.healthy, "openstack.servers", [server]))
	not row_for(text, fixture.add(fixture.healthy, "openstack.servers", [object.union(server, fields)]))
}

test_a_fault_of_nova_does_not_blame_the_controller[text] if {
	some text in [$"Instance {id} could not be found.", "The request you have made requires authentication. (HTTP 401)"]
	server := object.union(fixture.server(4), {"id": id, "status": "ERROR", "fault": {"message": text}})
	snapshot := fixture.add(fixture.healthy, "openstack.servers", [server])
	row_for(text, snapshot)
	symptom.quoting(symptom.nova_fault(server), {"cause": "It failed", "message": "it failed"}).cause == "It failed" with input as snapshot
}

test_the_way_out_fits_the_controller[kind] if {
	some kind, want in {"Service": "in cloud.conf.", "OpenStackCluster": "in the OpenStackCluster."}
	finding := {"subject": {"kind": kind}, "message": "it failed"}
	endswith(symptom.quoting([{"source": "It", "text": examples.router}], finding).advice[0].text, want) with input as fixture.healthy
}

test_the_built_in_rows_are_whole_and_have_their_own_names if {
	rows := {$"own-{row.name}": object.remove(row, {"name", "command"}) | some row in failures.table}
	count(rows) == count(failures.table)
	failures.mistakes == set() with data.failures as rows
}

own := {
	"gpu": {"signature": "No valid host.*PCI", "cause": "No GPU is free", "fix": "Book one.", "command": ["book", "gpu"]},
	"no-valid-host": {"fix": "Call the platform team."},
	"login-refused": {"enabled": false},
}

test_an_organisation_adds_changes_and_removes_rows if {
	failures.match("No valid host was found. PCI").cause == "No GPU is free" with data.failures as own
	failures.match("No valid host was found.").fix == "Call the platform team." with data.failures as own
	not failures.match("Authentication failed") with data.failures as own
	failures.mistakes == set() with data.failures as own
}

test_a_mistake_is_named[want] if {
	some want, rows in {
		"must map each row's name": ["a"],
		"failures.a.signatur in a policy directory's data is not a field": {"a": {"signatur": "x"}},
		"failures.a in a policy directory's data needs a fix": {"a": {"signature": "x", "cause": "y"}},
		"must be a regular expression": {"image": {"signature": "("}},
		"an empty message does not match": {"image": {"signature": "a|"}},
		"must be of type array": {"image": {"command": "openstack image list"}},
		"must be one of": {"image": {"found": "Image"}},
	}
	found := failures.mistakes with data.failures as rows
	contains(concat(" ", found), want)
}

test_a_symptom_takes_the_cause_and_the_way_out_of_its_first_quote if {
	finding := {"cause": "It failed", "message": "it failed", "advice": "Look."}
	known := symptom.quoting([{"source": "Nova", "text": "Invalid key_name provided."}], finding) with input as fixture.healthy
	known.cause == "The controller's user has no key pair of that name"
	known.evidence.failure == {"name": "key-pair", "class": "reference"}
	endswith(fixture.advice(known), "openstack keypair list\nLook.")

	quotes := [{"source": "Nova", "text": "Something new"}, {"source": "An older Event", "text": "Invalid key_name provided."}]
	unknown := symptom.quoting(quotes, finding) with input as fixture.healthy
	[unknown.cause, unknown.advice] == ["It failed", "Look."]
}
