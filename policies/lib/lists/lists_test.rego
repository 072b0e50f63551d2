package lib.lists_test

import data.lib.lists

test_a_long_list_is_shortened if {
	lists.brief(["a"], 1) == "a"
	lists.brief({"c", "a", "b"}, 2) == "a, b and 1 more"
	lists.brief(["c", "a", "b"], 1) == "c and 2 more"
}

test_wide_output_shortens_no_list if {
	lists.brief({"c", "a", "b"}, 1) == "a, b, c" with data.user as {"whole_lists": true}
}
