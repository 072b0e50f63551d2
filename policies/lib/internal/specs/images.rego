# Images that exist and that the provider does not find, and those that ORC makes.
package lib.internal.specs

import data.lib.events
import data.lib.failures
import data.lib.internal.spelling
import data.lib.sources
import data.lib.suggest
import data.lib.symptom

_unlisted_image(holder, reference) := {
	"cause": "The provider does not find the image by its name",
	"text": $"the image {image.name} is {_why_unlisted(image)}, so Glance leaves it out of the list that the provider searches",
	"advice": _list_it(holder, image),
} if {
	image := [each | some each in input.openstack.glance_images; each.unlisted; _selects(reference.param, each)][0]
}

_why_unlisted(image) := "hidden" if {
	image.os_hidden
} else := "a community image" if {
	image.visibility == "community"
} else := "shared with the project and not accepted"

_list_it(holder, image) := suggest.command("Accept the image:", ["openstack", "image", "set", "--accept", "--", image.id]) if {
	[image.visibility, image.os_hidden] == ["shared", false]
} else := $"Name the image by its ID {image.id} {holder.place}."

_unfound_image(holder, reference) := {
	"text": $"the provider has not found exactly one image for the filter {json.marshal(reference.param.filter)}",
	"advice": suggest.command($"Upload the image, or name one by its ID {holder.place}:", _kinds.image.list),
} if {
	_has_failed(holder, "image")
	not sources.complete(_kinds.image.source)

	# The image also stays unresolved while Glance is down or refuses the provider.
	[row | row := failures.match_words(holder.said); row.class != "reference"] == []
}

_orc_problem(holder) := problem if {
	name := holder.spec.image.imageRef.name
	not holder.resolved.imageID
	problem := _orc_state(holder, name, {each.metadata.name: each |
		some each in input.kubernetes.orc_images
		each.metadata.namespace == holder.namespace
	})
}

_orc_state(holder, name, images) := {
	"text": $"its namespace has no ORC Image named {name}{spelling.hint(name, object.keys(images))}",
	"advice": $"Create the Image, or name another {holder.place}.",
} if {
	not sources.unknown("kubernetes.orc_images")
	not images[name]
} else := {
	"cause": "The provider waits for an ORC Image",
	"text": $"ORC has never written the status of the Image {name}",
	"advice": "Install the OpenStack Resource Controller (ORC) in the management cluster, or find out why it does not run.",
} if {
	object.get(images[name], "status", {}) == {}
} else := {
	"cause": "The provider waits for an ORC Image",
	"text": $`the ORC Image {name} is not available: "{events.reason(object.get(available, "message", ""))}"`,
	"advice": suggest.command(
		"Read the Image's conditions:",
		["kubectl", "describe", "--management", ["-n", holder.namespace], "--", "images.openstack.k-orc.cloud", name],
	),
} if {
	available := symptom.condition(images[name], "Available")
	available.status != "True"
} else := {
	"cause": "The provider waits for an ORC Image",
	"text": $"the provider waits for the ORC Image {name}",
	"advice": "Check that the Image exists in the Machine's namespace and is available, and that ORC runs.",
} if {
	not images[name]
	is_object(holder.resolved)
}
