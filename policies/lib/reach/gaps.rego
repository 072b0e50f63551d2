package lib.reach

import data.lib.ip

# This file is for speed. It finds the gaps of a question (see verdict.rego): the ports and peers that no rule
# of a class admits. It works on whole ranges, and never on single ports or addresses.

# How many peers, and how many ranges of ports, a verdict names at most.
_sample := 5

# The gaps between the common rules are the answer, unless a rare rule admits a part of one.
_gaps(class, question, peers) := gaps if {
	gaps := _exact_gaps(class.common, question, peers)
	not _narrows(class.rare, question, gaps)
} else := _exact_gaps(array.concat(class.common, class.rare), question, peers)

_narrows(keys, question, gaps) if {
	some gap in gaps
	some key in keys
	some rule in _relevant(key, question, ip.family(gap.peers[0]))
	rule.min <= gap.max
	rule.max >= gap.min
	_touches(_ranges({rule.remotes}, rule.family, question.traits), gap.peers)
} else := false

_relevant(key, question, family) := [left |
	some rule in _rules_for(key, question.direction, family, question.protocol, question.traits)
	rule.min <= question.max
	rule.max >= question.min
	left := _without(rule, question.removed_group)
	count(left.remotes) > 0
]

_without(rule, group_id) := object.union(rule, {"remotes": rule.remotes - {["group", group_id]}}) if {
	["group", group_id] in rule.remotes
} else := rule

_rules_for(key, direction, family, protocol, traits) := [rule |
	some rule in _folded[key]
	rule.direction == direction
	rule.family == family
	_carries(rule, _in_family(protocol, family), traits)
]

# Rules that differ only in their remote become one, with a set of "remotes". A rule for each node then costs no more than one.
_folded := {key: {object.union(kind, {"remotes": _remotes[[key, kind]]}) | some kind in {_kind(rule) | some rule in rules}} |
	some key, rules in _rules_by_key
}

_kind(rule) := object.remove(rule, {"remote"})

_keyed_remotes := [[[key, _kind(rule)], rule.remote] | some key, rules in _rules_by_key; some rule in rules]

_remotes := {place: found |
	some [place, _] in _keyed_remotes
	found := {entry[1] | some entry in _keyed_remotes; entry[0] == place}
}

_exact_gaps(keys, question, peers) := _rule_gaps(rules, question, peers) if {
	rules := {rule | some key in keys; some rule in _relevant(key, question, ip.family(peers[0]))}
}

# Most often the rules that span all of the ports admit every peer. If not, the first few pieces usually show a gap.
_rule_gaps(rules, question, peers) := [] if {
	_peers_left(rules, question.traits, [question.min, question.max], peers) == []
} else := gaps if {
	gaps := _piece_gaps(rules, question, array.slice(_pieces(rules, question), 0, _sample), peers)
	gaps != []
} else := array.slice(_piece_gaps(rules, question, _pieces(rules, question), peers), 0, _sample)

# Cuts the ports wherever a rule starts or ends. Within a piece, each rule admits all of the ports or none.
_pieces(rules, question) := [[low, cuts[i + 1] - 1] | some i, low in cuts] if {
	starts := {rule.min | some rule in rules; rule.min > question.min}
	ends := {after | some rule in rules; rule.max < question.max; after := rule.max + 1}
	cuts := sort((({question.min, question.max + 1} | starts) | ends))
}

_piece_gaps(rules, question, pieces, peers) := [gap |
	some piece in pieces
	left := _peers_left(rules, question.traits, piece, peers)
	left != []
	gap := {
		"direction": question.direction, "protocol": question.protocol,
		"min": piece[0], "max": piece[1], "peers": left,
	}
]

_peers_left(rules, traits, [low, high], peers) := ip.outside(peers, _ranges(remote_sets, ip.family(peers[0]), traits), _sample) if {
	remote_sets := {rule.remotes | some rule in rules; rule.min <= low; rule.max >= high}
}

_ranges(remote_sets, family, traits) := array.flatten([_remote_ranges(remote, family, traits) |
	some remote in union(remote_sets)
])
