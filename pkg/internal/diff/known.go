package diff

import (
	"encoding/json"
	"net/netip"
	"reflect"
	"regexp"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Earlier holds the findings of an earlier check, by fingerprint.
type Earlier map[string]policy.Finding

// EarlierOf indexes findings.
func EarlierOf(findings []policy.Finding) Earlier {
	earlier := make(Earlier, len(findings))
	for _, finding := range findings {
		earlier[finding.Fingerprint] = finding
	}
	return earlier
}

// Covers reports whether the earlier check had the finding, and had it at least as badly. Nothing says which change of
// a finding is for the worse, so every change is, except that time passes and what the tables below list.
func (e Earlier) Covers(now policy.Finding) bool {
	then, found := e[now.Fingerprint]
	if !found || now.Severity.Rank() < then.Severity.Rank() {
		return false
	}
	was, is := evidenceOf(then, now.Rule), evidenceOf(now, now.Rule)
	if reflect.DeepEqual(was, is) {
		return timeless(then.Message) == timeless(now.Message) && (extents[now.Rule] != nil || !repairsMore(then.Actions, now.Actions))
	}
	// An extent that has shrunk explains another message.
	for _, key := range extents[now.Rule] {
		if !within(was[key], is[key], key) {
			return false
		}
		delete(was, key)
		delete(is, key)
	}
	return reflect.DeepEqual(was, is)
}

// Was returns what the earlier check said of a finding that it does not cover, or "" if it lacked the finding.
func (e Earlier) Was(now policy.Finding) string {
	then, found := e[now.Fingerprint]
	if !found {
		return ""
	}
	return string(then.Severity) + ": " + then.Message
}

// extents names, for each rule, the evidence that measures the fault. Less of it is no worse.
var extents = map[string][]string{
	"addresses/machine-incomplete": {"missing", "requests"}, "addresses/node-incomplete": {"missing"}, "addresses/node-stale": {"stale"},
	"connectivity/cni-traffic": {"gaps"}, "connectivity/node-traffic": {"gaps"}, "connectivity/pod-traffic": {"gaps"},
	"connectivity/api-path": {"blocked"}, "connectivity/nodeport-traffic": {"blocked"}, "connectivity/network-path": {"effects", "nodes"},
	"connectivity/open-to-world": {"rules", "open"}, "connectivity/sibling-group": {"missing"},
	"loadbalancers/member-drift": {"missing", "extra", "weight_0"}, "loadbalancers/settings-drift": {"differences"},
	"leftovers/abandoned-cluster": {"load_balancers"}, "nodes/uninitialized": {"tainted_nodes"},
	"quota/headroom": {"used", "reserved"}, "routes/shared-router": {"routes"},
	"probes/lost-packets": {"lost"}, "probes/predicted-loss": {"lost"},
}

// surroundings names, for each rule, the evidence that only helps to find the fault.
var surroundings = map[string][]string{
	"connectivity/cni-traffic": {"security_groups"}, "connectivity/node-traffic": {"security_groups"}, "connectivity/pod-traffic": {"security_groups"},
	"connectivity/missing-port-group": {"attached"}, "connectivity/sibling-group": {"attached"},
	"routes/missing-address-pair": {"allowed_address_pairs"}, "clocks/skew": {"seconds_ahead_of_this_machine"},
}

var (
	// ageing matches a time, an age, and a quoted Event, which its writer repeats with new IDs and Kubernetes then expires.
	ageing = regexp.MustCompile(`(?s)( since )?\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:[\d.]+)?(Z|[+-]\d\d:?\d\d| UTC)?|` +
		`\bfor ` + duration + `|` + duration + ` (ago|old)\b|\. [^."]+ says: ".*"$`)
	ageKey = regexp.MustCompile(`(^|_)age(_|$)`)
)

const duration = `(?:[\d.]+ ?(?:seconds?|minutes?|hours?|days?|weeks?|[smhd]) ?)*[\d.]+ ?(?:seconds?|minutes?|hours?|days?|weeks?|[smhd])\b`

func timeless(text string) string { return ageing.ReplaceAllString(text, "") }

// evidenceOf returns what is compared of the evidence, whose shape is each rule's own.
func evidenceOf(finding policy.Finding, rule string) map[string]any {
	var decoded any
	_ = json.Unmarshal(finding.Evidence, &decoded)
	evidence, isObject := withoutTimes(decoded).(map[string]any)
	if !isObject {
		return map[string]any{"": withoutTimes(decoded)}
	}
	delete(evidence, "quotes")
	for _, key := range surroundings[rule] {
		delete(evidence, key)
	}
	return evidence
}

func withoutTimes(value any) any {
	switch value := value.(type) {
	case string:
		return timeless(value)
	case []any:
		for i, item := range value {
			value[i] = withoutTimes(item)
		}
	case map[string]any:
		for key, item := range value {
			if value[key] = withoutTimes(item); value[key] == nil || value[key] == "" || ageKey.MatchString(key) {
				delete(value, key)
			}
		}
	}
	return value
}

// within reports whether an extent holds nothing beyond an earlier one: no other entry, no wider range and no higher count.
func within(then, now any, key string) bool {
	switch now := now.(type) {
	case []any:
		then, _ := then.([]any)
		return listWithin(then, now, key)
	case map[string]any:
		then, _ := then.(map[string]any)
		for key, value := range now {
			if !within(then[key], value, key) {
				return false
			}
		}
		return len(then) == len(now)
	case float64:
		then, isNumber := then.(float64)
		grows := slices.Contains([]string{"max", "used", "reserved", "tainted_nodes"}, key)
		return isNumber && (now == then || grows && now < then || key == "min" && now > then)
	case string:
		then, _ := then.(string)
		return now == then || key == "peers" && rangeWithin(then, now)
	}
	return now == then
}

// mostCompared bounds the search among entries that are not equal. Beyond it, a changed extent counts as grown.
const mostCompared = 100

func listWithin(then, now []any, key string) bool {
	spelling := func(item any) string { text, _ := json.Marshal(item); return string(text) } //nolint:errchkjson // it was just decoded
	had, searches := map[string]bool{}, 0
	for _, item := range then {
		had[spelling(item)] = true
	}
	for _, item := range now {
		if had[spelling(item)] {
			continue
		}
		if searches++; searches > mostCompared || !slices.ContainsFunc(then, func(old any) bool { return within(old, item, key) }) {
			return false
		}
	}
	return true
}

func rangeWithin(outer, inner string) bool {
	wide, wideErr := netip.ParsePrefix(outer)
	narrow, narrowErr := netip.ParsePrefix(inner)
	return wideErr == nil && narrowErr == nil && wide.Bits() <= narrow.Bits() && wide.Contains(narrow.Addr())
}

// repairsMore shows that a fault has grown where neither message nor evidence does. A waived or paused finding had no actions to compare.
func repairsMore(then, now []verbs.Action) bool { return len(then) > 0 && len(now) > len(then) }
