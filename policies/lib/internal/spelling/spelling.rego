# The name that was probably meant.
package lib.internal.spelling

# The words " (the nearest is NAME)", or nothing if no name has half of its pairs of letters in common with the text.
hint(text, names) := $" (the nearest is {name})" if {
	[likeness, name] := max({[_likeness(_pairs(text), _pairs(each)), each] | some each in names})
	likeness >= 0.5
} else := ""

# For a text that should be the ID of one of some OpenStack objects and is not, words that say which was probably meant.
meant(text, objects) := $" (that is the name of {concat(" and ", ids)})" if {
	ids := {each.id | some each in objects; each.name == text}
	count(ids) > 0
} else := $" (the nearest is {id})" if {
	count(text) >= 30
	id := min({each.id | some each in objects; _likeness(_pairs(text), _pairs(each.id)) >= 0.8})
} else := ""

_likeness(one, other) := (2 * count(one & other)) / (count(one) + count(other))

_pairs(text) := {substring($" {lower(text)} ", start, 2) | some start in numbers.range(0, count(text))}
