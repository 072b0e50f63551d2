# METADATA
# title: The clocks of the APIs agree
# description: |
#   Compares the clocks of the Kubernetes API server, the OpenStack services and this machine.
#   Ages are measured on the API clock that is furthest behind, so a wrong clock never makes a new resource look old.
#   APIs that disagree by more than a minute give a warning. A wrong clock on this machine gives only a notice.
# custom:
#   severity: warning
#   requires: []
#   why: A failure looks newer than it is, so it is reported late. Tokens and certificates may also be refused.
#   fix: Ask the operator of the API whose clock is wrong to synchronize it with NTP.
package rules.clocks.skew

import data.lib.settings

not_applicable contains "all clocks agree" if not input.clockOffsets

findings contains finding if {
	_spread > _tolerance
	finding := {
		"subject": {"kind": "Clock", "name": _slowest},
		"message": $"the clock of the {_slowest} API is {_duration(_spread)} behind the clock of the {_fastest} API",
		"evidence": {"seconds_ahead_of_this_machine": input.clockOffsets},
		"advice": "Ask the operator of the API whose clock is wrong to synchronize it with NTP.",
	}
}

skipped contains $"the clocks of the APIs differ by {_duration(_spread)}, so a failure of that age may look like a change in progress" if {
	_spread > _hides_failures
	settings.grace_ns > 0
}

notices contains $"The clock of this machine is {skew} the clock of the {_slowest} API. Ages are measured on the API's clock." if {
	offset := input.clockOffsets[_slowest]
	abs(offset) > _tolerance
	direction := {true: "ahead of", false: "behind"}[offset < 0]
	skew := $"{_duration(abs(offset))} {direction}"
}

# All in seconds.
_tolerance := 60

_hides_failures := 3600

_spread := input.clockOffsets[_fastest] - input.clockOffsets[_slowest]

_by_offset := sort([[offset, api] | some api, offset in input.clockOffsets])

_slowest := _by_offset[0][1]

_fastest := array.reverse(_by_offset)[0][1]

_duration(seconds) := $"{round(seconds / 3600)} hours" if {
	seconds >= 7200
} else := $"{round(seconds / 60)} minutes" if {
	seconds >= 120
} else := $"{seconds} seconds"
