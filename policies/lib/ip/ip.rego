# METADATA
# title: Addresses and ranges
# description: |
#   Every function takes an address or a range of either family. The stock `net` built-ins
#   misread bare addresses and mix the families, so use these in their place.
package lib.ip

# METADATA
# scope: document
# description: 4 or 6.
family(text) := 6 if {
	contains(text, ":")
} else := 4

# METADATA
# description: The range of every address, by family.
anywhere := {4: "0.0.0.0/0", 6: "::/0"}

# METADATA
# description: The length of an address, by family.
address_length := {4: 32, 6: 128}

# METADATA
# description: The text is an address or a range.
valid(text) if {
	is_string(text)
	net.cidr_is_valid(_with_length(text))
}

# METADATA
# description: The one spelling of a range, without host bits. An address gives a /32 or /128. Undefined unless valid.
cidr(text) := range if {
	# Most texts are one IPv4 address, which has no other spelling.
	is_string(text)
	not contains(text, ":")
	range := concat("/", [text, "32"])
	net.cidr_is_valid(range)
} else := range if {
	is_string(text)
	whole := _with_length(text)
	net.cidr_is_valid(whole)
	some range in net.cidr_merge([whole])
}

# METADATA
# description: The one spelling of an address, ignoring any prefix length. Undefined unless valid.
address(text) := text if {
	# An IPv4 address has no other spelling.
	is_string(text)
	not contains(text, ":")
	net.cidr_is_valid(concat("/", [text, "32"]))
} else := trim_suffix(range, "/128") if {
	is_string(text)
	whole := concat("/", [text, "128"])
	net.cidr_is_valid(whole)
	some range in net.cidr_merge([whole])
	endswith(range, "/128")
} else := _base(cidr(_base(text))) if {
	valid(text)
}

# METADATA
# description: The prefix length.
length(text) := to_number(split(_with_length(text), "/")[1])

# METADATA
# description: The range of the given length around the text. Undefined if the text is wider than that.
mask(text, prefix_length) := cidr($"{_base(text)}/{prefix_length}") if prefix_length <= length(text)

# METADATA
# description: All of inner lies within outer.
covers(outer, inner) if {
	_comparable(outer, inner)
	net.cidr_contains(_with_length(outer), _with_length(inner))
}

# METADATA
# description: The two share an address.
overlaps(one, other) if {
	_comparable(one, other)
	net.cidr_intersects(_with_length(one), _with_length(other))
}

_comparable(one, other) if {
	valid(one)
	valid(other)
	family(one) == family(other)
}

_base(text) := split(text, "/")[0]

_with_length(text) := text if {
	contains(text, "/")
} else := concat("/", [text, "128"]) if {
	contains(text, ":")
} else := concat("/", [text, "32"])
