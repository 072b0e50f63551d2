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
	]
	not row_for(text, fixture.healthy)
}

test_the_snapshot_decides_what_not_found_means if {
	text := $"[ControllerPublishVolume] Instance {id} not found"
	row_for(text, fixture.add(fixture.healthy, "openstack.servers", [object.union(fixture.server(4), {"id": id})])) == "server-hidden"
	row_for(text, fixture.looked_up(fixture.healthy, "Server", id, "not-found")) == "server-gone"
	not row_for(text, fixture.looked_up(fixture.healthy, "Server", id, "forbidden"))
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
