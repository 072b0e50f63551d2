package lib.lifecycle

# A new node can be Ready a few seconds before its route or its CNI is.
_joining(node) if {
	some condition in node.status.conditions
	condition.type == "NetworkUnavailable"
	condition.status == "True"
}
