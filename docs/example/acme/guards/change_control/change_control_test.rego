package guards.change_control_test

import data.guards.change_control as guard

plan := {"actions": [
	{"id": "a", "target": {"name": "db"}, "resource": {"tags": ["protected"]}},
	{"id": "b", "target": {"name": "web"}, "resource": {"tags": []}},
]}

vetoed(now) := {veto.action | some veto in vetoes} if {
	vetoes := guard.vetoes with input as {"takenAt": now, "plan": plan}
}

test_vetoes_a_protected_resource if vetoed("2030-06-01T00:00:00Z") == {"a"}

test_vetoes_everything_in_a_freeze if vetoed("2030-12-24T00:00:00Z") == {"a", "b"}
