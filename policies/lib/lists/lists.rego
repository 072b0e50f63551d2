# METADATA
# title: Lists of names in messages and advice
package lib.lists

# METADATA
# description: The items of an array or a set, as "a, b and 5 more", with at most `shown` of them named. `-o wide` names them all.
brief(items, shown) := concat(", ", items) if {
	count(items) <= shown
} else := concat(", ", items) if {
	data.user.whole_lists
} else := $"{concat(", ", array.slice([item | some item in items], 0, shown))} and {count(items) - shown} more"
