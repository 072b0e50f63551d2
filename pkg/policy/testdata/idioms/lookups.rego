# METADATA
# title: Rego whose meaning an evaluator could change
# description: Most partial rules here fail as a whole, and are sound for the keys that are looked up.
# custom: {severity: info, optional: ['*']}
package rules.idioms.lookups

import data.lib.nodes

ports := input.openstack.ports

# All but the first port share a key.
by_role[role] := port.id if {
	some i, port in ports
	role := ["first", "other"][min([i, 1])]
}

nested[kind][role] := port.id if {
	some kind in ["a", "b"]
	some i, port in ports
	role := ["first", "other"][min([i, 1])]
}

numbers_of[text] := to_number(text) if some text in {"1", ports[0].id}

valid contains cidr if {
	some cidr in {"10.0.0.0/8", ports[0].id}
	net.cidr_contains(cidr, "10.0.0.1")
}

grouped[text] contains to_number(text) if some text in {"2", ports[0].id}

through_another[role] := by_role[role] if some role in ["first", "other"]

sound[port.id] := port.status if some port in ports

overlapping.fixed := count(ports)

overlapping[name] := 1 if some name, _ in nodes.by_name

role_of(name) := by_role[name]

default size(_) := 0

size(list) := count(list) if count(list) > 1

keyed := by_role.first

keyed_twice := nested.a.first

keyed_by_function := role_of("first")

keyed_through_another := through_another.first

keyed_number := numbers_of["1"]

keyed_member if valid["10.0.0.0/8"]

keyed_group := grouped["2"]

missing if not by_role.nobody

conflicting := by_role.other

whole := count(by_role)

iterated := {role | by_role[role]}

each_sound := [sound[port.id] | some port in ports]

all_active if every status in sound { status == "ACTIVE" }

findings contains {"subject": {"kind": "Port", "id": "1"}, "message": $"the lookups gave {values}"} if {
	values := [
		keyed, keyed_twice, keyed_by_function, keyed_through_another, keyed_number, keyed_member, keyed_group, missing,
		each_sound, overlapping.fixed, size(ports), [1 | all_active],
	]
}

notices contains $"{[conflicting, whole, iterated]}"
