package lib.ip

# METADATA
# description: The fewest ranges that hold the same addresses, sorted. The ranges are of one family and have lengths.
merge(ranges) := sort(net.cidr_merge(ranges))

# METADATA
# description: Ranges as `cidr` spells them, prepared for `around`. Build it once, in a rule.
index(ranges) := {"ranges": _as_set(ranges), "lengths": {4: _lengths(ranges, false), 6: _lengths(ranges, true)}}

# Thousands of ranges have a few lengths, so this calls no function for each range.
_lengths(ranges, colon) := {to_number(text) |
	some text in {split(range, "/")[1] | some range in ranges; contains(range, ":") == colon}
}

# METADATA
# description: The ranges of an `index` that hold all of the text. It costs one step for each prefix length in use.
around(prepared, text) := {range |
	some prefix_length in prepared.lengths[family(text)]
	range := mask(text, prefix_length)
	range in prepared.ranges
}

# METADATA
# description: |
#   The wanted ranges that the union of the given ranges does not hold whole, in their order and at most `limit`.
#   Both are arrays of one family, as `cidr` spells them.
outside(wanted, ranges, limit) := array.slice(wanted, 0, limit) if {
	ranges == []
} else := array.slice(_outside(wanted, ranges), 0, limit) if {
	# A few are looked up. Merging them in would cost as much as all the ranges, each time.
	count(wanted) <= _few
} else := [] if {
	merge(array.concat(merge(ranges), merge(wanted))) == merge(ranges)
} else := first if {
	# A fault that hits every range shows in the first few, which saves walking thousands.
	first := _outside(array.slice(wanted, 0, limit), ranges)
	count(first) == limit
} else := array.slice(_outside(wanted, ranges), 0, limit)

_few := 8

_outside(wanted, ranges) := [range |
	some range in wanted
	not range in _as_set(ranges)
	not _inside(merge(ranges), range)
]

_as_set(ranges) := {range | some range in ranges}

_inside(merged, range) if {
	count(merged) <= _few
	some outer in merged
	net.cidr_contains(outer, range)
}

_inside(merged, range) if {
	count(merged) > _few
	around(index(merged), range) != set()
}
