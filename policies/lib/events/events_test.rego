package lib.events_test

import data.lib.events
import data.lib.fixture

refusal(body) := concat("", [
	`Error syncing load balancer: failed to ensure load balancer: error creating loadbalancer {"name":"web","message":"not this"}: `,
	`Expected HTTP response code [201 202] when accessing [POST https://cloud.example/v2.0/lbaas], but got 400 instead: `, body,
])

test_reason_is_what_openstack_answered[want] if {
	some want, text in {
		"Subnet 33 not found": refusal(`{"faultcode": "Client", "faultstring": "Subnet 33 not found.", "debuginfo": null}`),
		"Provider 'ovn' lacks it": refusal(`{"faultcode": "Server", "faultstring": "Provider 'ovn' lacks it", "debuginfo": null}`),
		"Quota exceeded for resources: ['port']": refusal(concat("", [
			`{"NeutronError": {"message": "Quota exceeded for resources: ['port'].", `,
			`"detail": ""}}`,
		])),
		"Zone 'b' is invalid": `rpc error: code = Internal desc = no: {\"badRequest\": {\"code\": 400, \"message\": \"Zone 'b' is invalid.\"}}`,
		"floating IP 192.0.2.1 is taken": "Error syncing load balancer: failed to ensure load balancer: floating IP 192.0.2.1 is taken",
		"deadline exceeded": "failed to provision volume: rpc error: code = DeadlineExceeded desc = deadline\n exceeded",
	}
	events.reason(text) == want
}

test_reason_leaves_out_the_request_and_keeps_the_end if {
	not contains(events.reason(refusal("Bad Gateway")), "not this")
	long := events.reason(concat(" ", array.concat(["word" | some _ in numbers.range(1, 200)], ["the reason"])))
	endswith(long, "the reason")
	count(long) < 310
}

test_secrets_are_redacted[text] if {
	some text in [
		`{"password": "hunter2 x"}`, `{\"password\":\"hunter2\"}`, "application-credential-secret=hunter2", "X-Auth-Token: hunter2",
		"https://me:hunter2@cloud.example/v3", "Authorization: Bearer hunter2", "gAAAAABhunter2hunter2hunter2hunter2",
	]
	not contains(events.redacted(text), "hunter2")
}

test_the_name_of_a_secret_is_kept if {
	message := `failed to get tls secret "web": not found`
	events.redacted(message) == message
}

web := {"kind": "Service", "namespace": "default", "name": "web"}

test_an_object_that_was_made_again_has_no_events if {
	events.of("Service", fixture.service("web")) == [] with input as fixture.with_event(
		fixture.healthy,
		object.union(web, {"uid": "old"}),
		"A",
		"a",
	)
	count(events.of("Service", fixture.service("web"))) == 1 with input as fixture.with_event(fixture.healthy, web, "A", "a")
}

test_only_a_failure_that_lasts_and_goes_on_is_failing if {
	repeated := {"firstTimestamp": fixture.long_ago, "lastTimestamp": fixture.just_now}
	events.failing_since([repeated]) == fixture.long_ago with input as fixture.healthy
	not events.failing_since([{"firstTimestamp": fixture.long_ago, "lastTimestamp": "2026-01-02T11:30:00Z"}]) with input as fixture.healthy
	not events.failing_since([{"firstTimestamp": "2026-01-02T11:50:00Z", "lastTimestamp": fixture.just_now}]) with input as fixture.healthy
}

test_an_unknown_answer_keeps_the_step_that_failed if {
	text := `failed to list: [GET https://u:p@host/v2/types], error message: {"message": "Denied.", "code": 403}`
	events.reason_in_context(text) == "failed to list: [GET /v2/types]: Denied"
	events.reason_in_context("no answer") == "no answer"
}
