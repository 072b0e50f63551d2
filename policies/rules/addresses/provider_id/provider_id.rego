# METADATA
# title: Every Node names its own server
# description: |
#   Finds a providerID that is malformed, shared, for another region, not that of the Node's Machine, or for a server
#   that the Node cannot be running on. An empty providerID, or one of another provider, is a fault only where
#   a cloud controller, a Machine or the `uninitialized` taint shows that an OpenStack providerID is expected.
#   A Node outside OpenStack is reported as info.
# custom:
#   severity: error
#   requires: [kubernetes.nodes, openstack.servers]
#   optional:
#   - kubernetes.cloud_controllers
#   - kubernetes.clusters
#   - kubernetes.machines
#   - kubernetes.openstack*
#   - kubernetes.openshift_machines
#   why: |
#     The cloud controller finds a Node's server by its providerID. Without one, the node gets no addresses or routes.
#     With a wrong one, the node gets another server's, or the cloud controller deletes the Node.
#   fix: |
#     An expected providerID that is empty is set when exactly one server fits the Node (disruptive). Kubernetes never
#     lets the field change afterwards. To correct a wrong providerID, delete the Node and restart its kubelet.
package rules.addresses.provider_id

import data.lib.cloud
import data.lib.installers
import data.lib.internal.workloads
import data.lib.lifecycle
import data.lib.machines
import data.lib.nodes
import data.lib.sources

findings contains lifecycle.for_node(name, object.union(finding, _remedy(name))) if {
	some name, expectation in _expected
	_provider_id(name) == ""
	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node has no providerID",
		"message": $"it has no providerID, although {expectation}",
		"evidence": {"matching_servers": [id | id := nodes.server_id[name]]},
	}
}

findings contains lifecycle.for_node(name, finding) if {
	some name, expectation in _expected
	_of_another_provider(_provider_id(name))
	finding := {
		"subject": nodes.ref(name),
		"cause": "The Node has another provider's providerID",
		"message": $"its providerID {_provider_id(name)} is not an OpenStack providerID, although {expectation}",
		"evidence": {"provider_id": _provider_id(name)},
		"advice": installers.lasting_fix("provider_id"),
	}
}

findings contains finding if {
	some name, why in nodes.unjoined
	why.kind != "contradicted"
	not _expected[name]
	not _malformed(name)
	finding := object.union(_unjoined[why.kind], {
		"subject": nodes.ref(name),
		"severity": "info",
		"message": $"its network is not checked, because {why.reason}",
		"evidence": {"provider_id": _provider_id(name), "join": why.kind},
	})
}

findings contains _wrong(name, "malformed", "is malformed", "is not of the form openstack:///SERVER-ID") if {
	some name in _unnamed
	_malformed(name)
}

findings contains object.union(finding, {"explains": effects}) if {
	some name, why in nodes.contradicted

	# Where the server has the Node's name and no other server fits, the addresses are at fault. That is node-stale's.
	[why.likely_server_id, object.get(cloud.servers, [nodes.named_server_id[name], "name"], "")] != ["", name]
	finding := _wrong(name, "contradicted", "names another machine's server", $"cannot be right: {why.reason}{_likely(why)}")
	effects := [{"rule": rule, "subject": nodes.ref(name)} | some rule in ["addresses/node-stale", "nodes/uninitialized"]]
}

findings contains _wrong(name, "shared", "is shared with another Node", $"is also that of node {other}") if {
	some names in _nodes_naming
	count(names) > 1
	some i, name in names
	other := names[(i + 1) % count(names)]
}

findings contains _wrong(name, "region", "names another region", $"is not for region {input.cloud.region}") if {
	input.cloud.region != ""
	some name, id in nodes.named_server_id
	cloud.servers[id]
	not machines.provider_region(_provider_id(name)) in {"", input.cloud.region}
}

findings contains _wrong(name, key, "differs from its Machine's", $"differs from {wanted} of Machine {key}") if {
	some key, machine in machines.by_key
	name := machine.node_ref
	not machine.server_id in {"", nodes.named_server_id[name]}
	wanted := machine.object.spec.providerID
}

findings contains lifecycle.for_machine(key, finding) if {
	some keys in machines.server_keys
	count(keys) > 1
	some i, key in keys
	finding := {
		"subject": machines.by_key[key].ref,
		"cause": "Two Machines name one server",
		"message": $"its providerID is also that of Machine {keys[(i + 1) % count(keys)]}",
		"evidence": {"server_id": machines.by_key[key].server_id},
		"advice": "Deleting either Machine deletes the server. Drain the node first, then delete both Machines.",
	}
}

skipped contains $"Nodes were not compared with their Machines: {sources.problem(source)}" if {
	some source in ["kubernetes.machines", "kubernetes.openshift_machines"]
	sources.unknown(source)
}

skipped contains reason if some reason in machines.doubts

# Two projects that are built from one template have the same names and addresses.
notices contains $"Node {min(names)} was joined by name and address, but its system UUID is no server's ID. {advice}" if {
	names := {name | some name in _unnamed; nodes.joined_by[name] == "name and address"; _has_uuid(name)}
	advice := "That is normal for bare metal. For a virtual machine, check that the credentials are for the cluster's project."
	count(names) > 0
}

_has_uuid(name) if nodes.by_name[name].status.nodeInfo.systemUUID != ""

_unjoined := {
	"outside": {
		"cause": "The Node is outside this OpenStack project",
		"advice": "Nothing is wrong if the node is a physical machine or runs elsewhere. Otherwise choose its project with --os-cloud.",
	},
	"uncertain": {
		"cause": "The Node's server is not certain",
		"advice": "To name the server, start the node's kubelet with --provider-id=openstack:///SERVER-ID.",
	},
}

_wrong(name, key, cause, detail) := lifecycle.for_node(name, {
	"subject": nodes.ref(name),
	"key": key,
	"cause": $"The Node's providerID {cause}",
	"message": $"its providerID {_provider_id(name)} {detail}",
	"evidence": {"provider_id": _provider_id(name)},
	"advice": "A providerID cannot be edited. Drain and delete the Node that is wrong, correct its kubelet's --provider-id, and restart it.",
})

_likely(why) := $"; the Node seems to be server {why.likely_server_id}" if {
	why.likely_server_id != ""
} else := ""

_provider_id(name) := object.get(nodes.by_name[name], ["spec", "providerID"], "")

_unnamed := object.keys(nodes.by_name) - object.keys(nodes.named_server_id)

_malformed(name) if {
	_provider_id(name) != ""
	not _of_another_provider(_provider_id(name))
}

_of_another_provider(id) if {
	regex.match(`^[A-Za-z][A-Za-z0-9+.-]*://`, id)
	not startswith(lower(id), "openstack:")
}

# Why each Node that lacks an OpenStack providerID should have one.
_expected := {name: _expectation(name) | some name in _unnamed}

_expectation(name) := $"Machine {machines.of_node[name].key} needs an OpenStack providerID" if {
	machines.of_node[name]
} else := "its uninitialized taint shows that it waits for a cloud controller" if {
	_provider_id(name) == ""
	nodes.by_name[name].spec.taints[_].key == "node.cloudprovider.kubernetes.io/uninitialized"
} else := "the OpenStack cloud controller runs in this cluster" if {
	_controller_runs
	not nodes.unjoined[name].kind == "outside"
}

_controller_runs if installers.current.cloud_controller

_controller_runs if {
	some controller in input.kubernetes.cloud_controllers
	chosen := {trim_space(word) | some word in split(object.get(controller, ["flags", "controllers"], "*"), ",")}
	chosen & {"-cloud-node", "-cloud-node-controller"} == set()
	chosen & {"*", "cloud-node", "cloud-node-controller"} != set()
}

_nodes_naming := {id: names |
	some id in {id | some id in nodes.named_server_id}
	names := [name | some name, named in nodes.named_server_id; named == id]
}

# The controller sets the field when it is back. Setting it now cannot be undone, and leaves the Node tainted.
_remedy(name) := {"advice": "Repair the cloud controller, which then sets it.", "caused_by": workloads.links({"cloud controller"})} if {
	_provider_id(name) == ""
	nodes.by_name[name].spec.taints[_].key == "node.cloudprovider.kubernetes.io/uninitialized"
	controllers := {entry | some entry in workloads.controllers; entry.role == "cloud controller"}
	count(controllers) > 0
	controllers - workloads.down == set()
} else := {
	"advice": $"Set the providerID to {machines.provider_id(id)}: that server has the Node's {nodes.joined_by[name]}.",
	"actions": [{
		"verb": "node.set-provider-id",
		"target": nodes.ref(name),
		"params": {"provider_id": machines.provider_id(id)},
	}],
} if {
	id := nodes.server_id[name]
	object.get(_machine_server_ids, name, set()) - {"", id} == set()
} else := {
	"advice": $"The plugin cannot set it, because {reason}. {installers.lasting_fix("provider_id")}",
	"caused_by": [{"rule": "nodes/uninitialized", "subject": nodes.ref(name)}],
} if {
	reason := object.get(nodes.unjoined, [name, "reason"], "the Node's Machine names another server")
}

_machine_server_ids := {name: ids |
	some name in {machine.node_ref | some machine in machines.by_key}
	ids := {machine.server_id | some machine in machines.by_key; machine.node_ref == name}
}
