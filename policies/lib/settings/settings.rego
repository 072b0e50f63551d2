# METADATA
# title: What the user said
# description: |
#   Flags and the config file arrive as `data.user`. Everything has a default,
#   so stock OPA evaluates the policies with nothing but a snapshot.
package lib.settings

# METADATA
# scope: document
# description: |
#   The cluster facts that the user gave, each as {"value", "origin"}: name, cidrs,
#   routers (names or IDs), pod_network, firewall, csi_cluster_id and uid.
default cluster := {}

cluster := data.user.cluster

# METADATA
# scope: document
# description: How long something may be in transition, and how old a leftover must be.
default grace_ns := 900000000000

grace_ns := data.user.grace_ns

# METADATA
# description: The IDs that the user says are this cluster's.
claims := {id | some id in data.user.claims}

# METADATA
# description: |
#   A rule's parameters: the defaults in its METADATA under the user's values.
#   Call it as `settings.params(rego.metadata.chain())`.
params(chain) := {name: _value(link.path, name, declared) |
	some link in chain
	some name, declared in link.annotations.custom.params
}

_value(path, name, declared) := value if {
	value := data.user.params[path[1]][path[2]][name]
} else := declared["default"]
