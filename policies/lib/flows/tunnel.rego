package lib.flows

# METADATA
# description: The `reach.traffic` value of an entry of the CNI's table, such as `pods.tunnel[family]`.
cni_traffic(entry) := object.union(_cni_traffic(entry), {"one_way": _one_way(entry)})
