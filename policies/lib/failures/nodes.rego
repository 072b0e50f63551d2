# What a kubelet says when it is not ready.
package lib.failures

_nodes := [
	{
		"name": "no-cni", "class": "configuration",
		"signature": `cni plugin not initialized|cni config uninitialized|[Nn]o CNI configuration file`,
		"cause": "No CNI has written its configuration on the node",
		"fix": "Install a CNI, or bring up its pod on this Node. That pod may wait for the cloud controller, a pod range or the API server.",
	},
	{
		"name": "runtime-down", "class": "service",
		"signature": `container runtime is down|PLEG is not healthy`,
		"cause": "The node's container runtime does not answer",
		"fix": "Restart the runtime on the node, and check that the server's disk is neither full nor slow.",
	},
]
