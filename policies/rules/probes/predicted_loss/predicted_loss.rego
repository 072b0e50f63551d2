# METADATA
# title: No setting of the cloud drops the probe's packets
# description: Shows the connections of `probe` that were lost as the settings predict, under the finding that reports the setting.
# custom:
#   severity: error
#   requires: [probes, kubernetes.nodes]
#   why: The packets confirm that the setting breaks real traffic.
#   fix: Repair the finding that causes this one, and probe again.
package rules.probes.predicted_loss

import data.lib.internal.needed
import data.lib.internal.probes
import data.lib.lifecycle
import data.lib.lists

not_applicable if not input.sources.probes

findings contains _settled(finding) if {
	some subject in {entry.forecast.subject | some entry in probes.predicted}
	entries := [entry | some entry in probes.predicted; entry.forecast.subject == subject]
	lost := [entry.probe | some entry in entries]
	ways := {$"from {probe.from} to {probes.target_text(probe)}" | some probe in lost}
	finding := {
		"subject": subject,
		"cause": "Real packets are lost, as the settings predict",
		"message": $"{probes.families_text(lost)} packets were lost as predicted, {lists.brief(ways, 2)}{_obstacle(entries[0].forecast)}",
		"evidence": {"lost": probes.examples(lost)},
		"advice": _advice(entries[0].forecast),
		"caused_by": sort({link | some entry in entries; some link in entry.forecast.links}),
	}
}

_obstacle(forecast) := $"; the obstacle is at the step {forecast.hop.step}" if {
	forecast.hop
} else := ""

_advice(forecast) := array.concat([$"By the settings, {forecast.hop.detail}."], needed.advice(forecast.hop)) if {
	forecast.hop
} else := $"Repair what {concat(" or ", {link.rule | some link in forecast.links})} reports, and probe again."

_settled(finding) := lifecycle.for_node(finding.subject.name, finding) if {
	finding.subject.kind == "Node"
} else := finding
