# METADATA
# title: Which cluster a load balancer belongs to
# description: |
#   One verdict for every load balancer, with its evidence. A name is never proof, and any doubt gives "unknown".
package lib.ownership

import data.lib.internal.owners

# METADATA
# description: This cluster's name, as a string. Undefined if unknown.
cluster_name := owners.cluster_name

# METADATA
# description: The UID of this cluster's kube-system namespace. Undefined if unknown.
uid := owners.uid

# METADATA
# description: The tag that marks a load balancer as this cluster's.
tag := owners.tag

# METADATA
# description: The set of IDs of the load balancers that carry exactly this cluster's name. Only these may be tagged or deleted.
named := owners.named

# METADATA
# description: The set of IDs of the servers of this cluster's Nodes.
servers := owners.servers

# METADATA
# description: The set of IDs of the networks that this cluster's nodes are on.
networks := owners.networks

# METADATA
# description: The verdict on each load balancer, by its ID. It is "ours", "foreign", "contested" or "unknown".
verdict := owners.verdict

# METADATA
# description: |
#   The reasons for each verdict, by load balancer ID, as {"verdict", "for", "against", "doubts"}.
#   The last three are sets of phrases.
evidence := owners.evidence

# METADATA
# description: |
#   What the evidence on one side ("for", "against" or "doubt") is based on, as a set of "tag", "service",
#   "name", "peer", "age", "members", "network", "vip", "group" and "nodes".
grounds(id, side) := owners.grounds(id, side)
