# Why a claim gets no volume. Each cause is {"text", "advice", "links"}.
package rules.volumes.claim_pending

import data.lib.cloud
import data.lib.internal.spelling
import data.lib.internal.storage
import data.lib.internal.workloads
import data.lib.lists
import data.lib.sources
import data.lib.suggest

_causes(claim, failures) := found if {
	found := [{"text": text, "advice": advice, "links": [{"rule": "volumes/stuck", "subject": cloud.ref("Volume", volume)}]} |
		some volume in _volumes(claim)
		not volume.status in {"available", "in-use"}
		text := $"its volume {volume.id} has the status {volume.status}"
		advice := suggest.command(
			$"Read Cinder's reason, in the row of volume {volume.id}:",
			["openstack", "volume", "message", "list", ["--os-volume-api-version", "3.3"]],
		)
	]
	found != []
} else := [] if {
	claim.spec.volumeName != ""
} else := [] if {
	# Cinder has done its part, so its quotas, types and zones are no cause.
	_volumes(claim) != []
} else := found if {
	found := array.flatten([_no_class(claim), _no_secret(claim, failures), _secret_gone(claim)])
	found != []
} else := found if {
	_service(claim) == "Cinder"
	found := array.flatten([
		_no_type(claim), _no_cinder_zone(claim, failures), _no_zone(claim), _no_driver(claim), storage.too_large(claim),
		[each | some each in storage.over_quota({"volumes": 1, "gigabytes": storage.size(claim)}, _type_names(claim))],
	])
	found != []
} else := [_silence(claim) | failures == []; sources.complete("kubernetes.events")]

# A provisioner that works on a claim writes a Warning Event at each failure, at least every five minutes.
_silence(claim) := {"text": text, "advice": advice, "links": workloads.links({$"{_service(claim)} CSI node plugin"})} if {
	sources.complete("kubernetes.csinodes")
	count(input.kubernetes.csinodes) > 0
	driver := replace(_driver(claim), "kubernetes.io/cinder", "cinder.csi.openstack.org")
	contains(driver, "csi")
	not driver in storage.registered
	nearest := spelling.hint(driver, {name | some name in storage.registered; contains(name, lower(_service(claim)))})
	text := $"no provisioner has answered, and the driver {driver} is registered on no Node{nearest}{_lacks_nfs(claim)}"
	advice := "Install the driver, and any driver that it mounts through. Check the name of the StorageClass's provisioner."
} else := {
	"text": $"no provisioner has answered for the {_service(claim)} CSI driver",
	"advice": "Check that the driver's controller plugin runs with its csi-provisioner container, and that it holds its lease.",
	"links": [],
}

_lacks_nfs(claim) := ", nor is nfs.csi.k8s.io, which it needs to start" if {
	startswith(_driver(claim), "nfs.manila.")
	not "nfs.csi.k8s.io" in storage.registered
} else := ""

_no_zone(claim) := [{"text": text, "advice": "Correct allowedTopologies in a new StorageClass, or add a Node there.", "links": []} |
	expressions := [expression | some term in _class(claim).allowedTopologies; some expression in term.matchLabelExpressions]
	allowed := {value | some expression in expressions; some value in expression.values}
	count(allowed) > 0
	count(allowed & union({storage.label_values(expression.key) | some expression in expressions})) == 0
	text := $"its StorageClass allows only zone {lists.brief(allowed, 3)}, where there is no Node"
]

_no_driver(claim) := [each | some each in storage.not_mounted(claim.metadata.annotations["volume.kubernetes.io/selected-node"])]

# Where every class is OpenStack's, a claim without a usable one was meant for OpenStack too.
_no_class(claim) := [storage.cause(_class_problem(claim), advice) |
	count(_classes) > 0
	every class in _classes {
		regex.match(_drivers, class.provisioner)
	}
	object.get(claim.spec, "volumeName", "") == ""
	not claim.spec.selector
	not _driver(claim)
	advice := suggest.command("Make the claim again with an existing class, or make a class the default:", ["kubectl", "get", "storageclass"])
]

_class_problem(claim) := $"there is no StorageClass {name}{spelling.hint(name, object.keys(_classes))}" if {
	name := claim.spec.storageClassName
	name != ""
	not _classes[name]
} else := "it names no StorageClass, and none is the default" if {
	not claim.spec.storageClassName
	not claim.metadata.annotations["volume.beta.kubernetes.io/storage-class"]
	not "true" in {value | some class in _classes; some key, value in class.metadata.annotations; endswith(key, "/is-default-class")}
}

_no_secret(claim, quotes) := [storage.cause(text, advice) |
	contains(quotes[0].text, "secrets")
	class := _class(claim)
	endswith(class.provisioner, "manila.csi.openstack.org")
	not true in {regex.match(`(?i)secret-?name$`, key) | some key, _ in class.parameters}
	text := $"its StorageClass {class.metadata.name} names no Secret, from which the Manila driver takes its credentials"
	advice := "Make the class again with the parameters csi.storage.k8s.io/provisioner-secret-name and -namespace, and those for the nodes."
]

_secret_gone(claim) := [storage.cause(text, "Create the Secret, or make the class again with the right name and namespace.") |
	class := _class(claim)
	name := concat("/", [class.parameters[$"csi.storage.k8s.io/provisioner-secret-{part}"] | some part in ["namespace", "name"]])
	sources.gone("Secret", name)
	text := $"its StorageClass {class.metadata.name} names the Secret {name}, which does not exist"
]

_types(claim) := [type | wanted := _class(claim).parameters.type; some type in input.openstack.cinder_types; wanted in {type.id, type.name}]

# A quota is named after the type's name, and a class may give the type's ID.
_type_names(claim) := {type.name | some type in _types(claim)} | {name | name := _class(claim).parameters.type}

_no_type(claim) := [storage.cause(text, advice) |
	count(input.openstack.cinder_types) > 0
	_is_in_this_cloud(claim)
	wanted := _class(claim).parameters.type
	wanted != ""
	_types(claim) == []
	nearest := spelling.hint(wanted, {type.name | some type in input.openstack.cinder_types})
	text := $"its StorageClass asks for the volume type {wanted}, which Cinder does not offer to this project{nearest}"
	advice := suggest.command("Make the class again with another type:", ["openstack", "volume", "type", "list"])
]

# Cinder can be set to fall back on its default zone, so only its refusal makes the zone a cause.
_no_cinder_zone(claim, quotes) := [storage.cause(text, advice) |
	zones := {zone.name | some zone in input.openstack.cinder_zones; zone.available}
	count(zones) > 0
	wanted := regex.find_all_string_submatch_n(`Availability zone '([^']*)' is invalid`, quotes[0].text, 1)[0][1]
	not wanted in zones
	text := $"Cinder has no availability zone {wanted}, which {_zone_origin(claim)}, but only {lists.brief(zones, 3)}"
	advice := $"Make the class again with availability: {min(zones)}. If Nova's zones differ, set ignore-volume-az in cloud.conf."
]

_zone_origin(claim) := "its StorageClass names" if {
	_class(claim).parameters.availability
} else := "the driver took from a Node"

# A Secret in a Cinder class chooses among several clouds.
_is_in_this_cloud(claim) if not _class(claim).parameters["csi.storage.k8s.io/provisioner-secret-name"]

# The plugin does not read Manila.
_unchecked(claim, causes) := [suggest.command(sentence, ["openstack", "share", "type", "list"]) |
	[_service(claim), causes] == ["Manila", []]
	type := object.get(_class(claim), ["parameters", "type"], "default")
	sentence := $"Its share type {type}, its share network and Manila's quotas were not checked. To see the types:"
]

_looked_at(claim) := concat(", ", [text |
	_service(claim) == "Cinder"
	some source, text in {"openstack.cinder_types": "its volume type", "openstack.volume_quotas": "Cinder's quotas"}
	sources.complete(source)
])
