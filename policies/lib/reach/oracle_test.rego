package lib.reach_test

import data.lib.fixture
import data.lib.reach

# Twelve ports share one group and have one each, so that both common and rare rules decide.
# The plain model below tries every address and port against every rule.

pick(seed, options) := options[to_number(substring(regex.replace(crypto.md5(seed), `\D`, ""), 0, 1)) % count(options)]

peers := ["10.9.0.0/30", "10.9.0.4/30"]

random_rules(seed, how_many) := [fixture.rule({
	"protocol": pick($"{seed} {i} protocol", ["tcp", "6", "tcp", "udp"]),
	"port_range_min": span[0], "port_range_max": span[1],
	"remote_ip_prefix": pick($"{seed} {i} prefix", ["10.9.0.0/29", "10.9.0.0/31", "10.9.0.2/31", "10.9.0.4/30", "10.9.0.1/30"]),
}) |
	some i in numbers.range(1, how_many)
	span := pick($"{seed} {i} ports", [[1, 65535], [1, 81], [82, 90], [80, 80], [81, 82]])
]

numbered := numbers.range(1, 12)

groups(seed) := object.union(
	{"shared": random_rules(seed, 3)},
	{$"own-{n}": random_rules($"{seed} {n}", 4) | some n in numbered},
)

random_state(seed) := fixture.replace_all(
	fixture.replace_all(fixture.healthy, "openstack.ports", crowd),
	"openstack.security_groups", [fixture.group(id, rules) | some id, rules in groups(seed)],
)

crowd := [{"id": $"port-{n}", "security_groups": ["shared", $"own-{n}"]} | some n in numbered]

plainly_blocked(rules) if {
	some address in net.cidr_expand("10.9.0.0/29")
	some port in [80, 81, 82]
	not plainly_admitted(rules, address, port)
}

plainly_admitted(rules, address, port) if {
	some rule in rules
	rule.protocol != "udp"
	rule.port_range_min <= port
	port <= rule.port_range_max
	net.cidr_contains(rule.remote_ip_prefix, address)
}

test_agrees_with_the_plain_model if {
	need := {"direction": "ingress", "peers": peers, "traffic": [reach.traffic("tcp", 80, 82)]}
	blocked := [count(want) |
		some seed in numbers.range(1, 6)
		drawn := groups(seed)
		want := {$"port-{n}" | some n in numbered; plainly_blocked(array.concat(drawn.shared, drawn[$"own-{n}"]))}
		state := random_state(seed)
		object.keys(reach.failures([port.id | some port in crowd], need)) == want with input as state
	]
	count(blocked) == 6

	# Both outcomes are well represented.
	sum(blocked) > 15
	sum(blocked) < 57
}
