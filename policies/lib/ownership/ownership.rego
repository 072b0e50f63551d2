# METADATA
# title: Whose is this load balancer?
# description: |
#   One verdict for every load balancer, with its evidence. A name is never proof, and any doubt gives "unknown".
# custom:
#   optional: [kubernetes.ingresses]
package lib.ownership

import data.lib.cloud
import data.lib.controller
import data.lib.formats
import data.lib.loadbalancers
import data.lib.members
import data.lib.settings
import data.lib.teardown

# METADATA
# description: The verdict on each load balancer, by its ID. It is "ours", "foreign", "contested" or "unknown".
verdict := {id: _verdict(id) | some id, _ in loadbalancers.by_id}

# METADATA
# description: The reasons for each verdict, as {"verdict", "for", "against", "doubts"}, each a set of sentences.
evidence := {id: found |
	some id, result in verdict
	found := {
		"verdict": result,
		"for": (_texts(id, "for") | {"claimed with --claim" | id in settings.claims}),
		"against": (_texts(id, "against") | {text | result == "foreign"; some text in _texts(id, "elsewhere")}),
		"doubts": {text | result != "foreign"; some text in _texts(id, "doubt")},
	}
}

# What the evidence of one side ("for", "against" or "doubt") rests on. It is a set of "tag", "service",
# "members", "network", "vip", "group", "peer", "name" and "age".
grounds(id, side) := {note.ground | some note in _notes_of[id]; note.side == side}

# METADATA
# description: Our cluster's name. Undefined if unknown.
cluster_name := controller.cluster_name.value

# METADATA
# description: The UID of our kube-system namespace. Undefined if unknown.
uid := given if {
	given := settings.cluster.uid.value
} else := input.cluster.uid if input.cluster.uid != ""

# METADATA
# description: The tag that marks a load balancer as this cluster's.
tag := concat("", [formats.uid_prefix, uid])

# The load balancers that bear exactly our cluster's name. Only these may be tagged or deleted.
named := {id | some id, origin in loadbalancers.origin; origin.cluster == cluster_name} | {id |
	some key, id in loadbalancers.of_service
	loadbalancers.by_id[id].name == formats.service_name(cluster_name, key)
}

# The IDs of our nodes' servers.
servers := object.keys(members.server_nodes)

# The IDs of the networks that our nodes are on.
networks := {teardown.network} if {
	teardown.network
} else := {id | some id, found in members.residents; count(found & servers) > 0}

# The networks on which another cluster may have nodes or load balancers.
shared_networks := object.keys(_strangers) | {loadbalancers.by_id[id].vip_network_id |
	some id, _ in loadbalancers.origin
	count(members.live[id] - servers) > 0
}

# What to call a network in a message.
network_label(id) := label if {
	label := cloud.label(cloud.networks[id])
} else := id

_verdict(id) := "contested" if {
	count(grounds(id, "against")) > 0
	count(grounds(id, "for") - {"network"}) > 0
} else := "foreign" if {
	count(grounds(id, "against")) > 0
} else := "ours" if {
	count(grounds(id, "for")) > 0
	count(grounds(id, "doubt")) == 0
} else := "ours" if {
	id in settings.claims
	_claimable(id)
} else := "foreign" if {
	count(grounds(id, "for")) == 0
	count(grounds(id, "elsewhere")) > 0
} else := "unknown"

# The user's word settles a doubt, but does not fetch a load balancer from among another's servers.
_claimable(id) if count(grounds(id, "for")) > 0

_claimable(id) if not "vip" in grounds(id, "elsewhere")

_notes_of := {id: notes |
	some id in {note.id | some note in _all_notes}
	notes := [note | some note in _all_notes; note.id == id]
}

_all_notes := [note | some note in _notes]

_texts(id, side) := {note.text | some note in _notes_of[id]; note.side == side}

# The side "elsewhere" makes a load balancer foreign only where nothing speaks for us.
_note(id, side, ground, text) := {"id": id, "side": side, "ground": ground, "text": text}

_strangers := {network: others |
	some network, found in members.residents
	others := found - servers
	count(others) > 0
}
