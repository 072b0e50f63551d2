package rules.nodes.none_test

import data.lib.fixture
import data.rules.nodes.none as rule

emptied := fixture.replace_all(fixture.balanced, "kubernetes.nodes", [])

test_fires if {
	found := rule.findings with input as emptied
	fixture.messages(found) == {"it has no Node, so no pod runs and no Service answers"}
}

test_quiet[name] if {
	some name, snapshot in {
		"with Nodes": fixture.balanced,
		"being built": object.union(emptied, {"cluster": {"created_at": fixture.just_now}}),
	}
	found := rule.findings with input as snapshot
	fixture.messages(found) == set()
}
