# METADATA
# title: Asks for whatever a test lists in a ConfigMap
# custom: {severity: warning}
package rules.careless.wishes

findings contains {"subject": {"kind": "Wish", "name": $"wish-{i}"}, "message": "is open", "actions": [action]} if {
	some holder in input.kubernetes.cni_configmaps
	holder.metadata.name == "wishes"
	some i, action in json.unmarshal(holder.data.actions)
}
