package rules.clocks.skew_test

import data.lib.fixture
import data.rules.clocks.skew

with_offsets(offsets) := object.union(fixture.healthy, {"clockOffsets": offsets})

test_quiet_when_all_clocks_agree if {
	count(skew.findings) == 0 with input as fixture.healthy
	count(skew.notices) == 0 with input as fixture.healthy
	count(skew.not_applicable) == 1 with input as fixture.healthy
}

test_a_wrong_clock_on_this_machine_is_only_a_notice if {
	snapshot := with_offsets({"kubernetes": -1200, "network": -1199})
	count(skew.findings) == 0 with input as snapshot
	some notice in skew.notices with input as snapshot
	contains(notice, "this machine is 20 minutes ahead of the clock of the kubernetes API")
}

test_fires_when_two_apis_disagree if {
	snapshot := with_offsets({"kubernetes": 0, "block-storage": -90})
	count(skew.skipped) == 0 with input as snapshot
	some finding in skew.findings with input as snapshot
	finding.message == "the clock of the block-storage API is 90 seconds behind the clock of the kubernetes API"
}

test_a_large_difference_is_never_clean if {
	some reason in skew.skipped with input as with_offsets({"kubernetes": 0, "compute": -86400})
	contains(reason, "differ by 24 hours")
}
