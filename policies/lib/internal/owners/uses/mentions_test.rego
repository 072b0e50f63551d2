package lib.internal.owners.uses_test

import data.lib.internal.owners.uses

test_an_address_is_mentioned_after_any_character[name] if {
	some before in ["", " ", ",", "=", "&", ">", "\n", "\b", "\u0001", "\u00a0", "\u200b", "\u2028", "\\", "\""]
	some address in ["203.0.113.5", "2001:db8::5"]
	name := json.marshal([before, address])
	ingress := {"metadata": {"namespace": "shop", "name": "web", "annotations": {"example.org/addresses": concat("", [before, address])}}}
	found := uses.mentions(address) with input as {"kubernetes": {"ingresses": [ingress]}}
	{user.text | some user in found} == {"Ingress shop/web"}
}

test_a_condition_is_no_mention if {
	ingress := {"metadata": {"name": "web"}, "status": {"conditions": [{"message": "203.0.113.5 is in use"}]}}
	uses.mentions("203.0.113.5") == set() with input as {"kubernetes": {"ingresses": [ingress]}}
}
