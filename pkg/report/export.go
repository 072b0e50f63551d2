package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const toolName = "kubectl-openstack"

// Export is a report with what other tools' formats need besides.
type Export struct {
	*Report
	// Rules are those that were chosen to run.
	Rules   []*policy.Rule
	Version string
	// Name, if set, is the cluster's name in place of its context.
	Name string
}

// clusterName tells this report from another cluster's. Inside a cluster there is no context.
func (e Export) clusterName() string {
	return cmp.Or(e.Name, e.Cluster.Context, e.Cluster.UID, "cluster")
}

// ruleNames has the chosen rules, and then the names under which the pipeline itself reports, such as terraform/plan.
func (e Export) ruleNames() []string {
	var names []string
	for _, rule := range e.Rules {
		names = append(names, rule.Name)
	}
	for _, skip := range e.Skipped {
		if !slices.Contains(names, skip.Rule) {
			names = append(names, skip.Rule)
		}
	}
	for _, finding := range e.Findings {
		if !slices.Contains(names, finding.Rule) {
			names = append(names, finding.Rule)
		}
	}
	return names
}

func (e Export) findingsByRule() map[string][]policy.Finding {
	byRule := map[string][]policy.Finding{}
	for _, finding := range e.Findings {
		byRule[finding.Rule] = append(byRule[finding.Rule], finding)
	}
	return byRule
}

func (e Export) skipsByRule() map[string][]string {
	byRule := map[string][]string{}
	for _, skip := range e.Skipped {
		byRule[skip.Rule] = append(byRule[skip.Rule], skip.Reason)
	}
	return byRule
}

func headline(finding policy.Finding) string {
	return Escape(finding.Subject.String() + ": " + finding.Message)
}

func waiverText(waiver *policy.Waiver) string {
	// A finding that a baseline has too is known for good.
	if waiver.Expires == "" {
		return Escape(waiver.Reason)
	}
	return Escape(fmt.Sprintf("Waived until %s: %s", waiver.Expires, waiver.Reason))
}

func escapeLines(lines []string) string {
	escaped := make([]string, len(lines))
	for i, line := range lines {
		escaped[i] = Escape(line)
	}
	return strings.Join(escaped, "\n")
}

// evidenceText is YAML, and empty where there is no evidence.
func evidenceText(evidence json.RawMessage) string {
	var text bytes.Buffer
	if len(evidence) <= len("null") || Document(&text, "yaml", evidence) != nil {
		return ""
	}
	return escapeLines(strings.Split(strings.TrimSpace(text.String()), "\n"))
}

func actionText(action verbs.Action) string {
	text := action.Verb
	if change, err := verbs.Parse(action); err == nil {
		text = change.Describe(nil)
	}
	if len(action.Needs) > 0 {
		text += " (needs --allow " + strings.Join(action.Needs, ",") + ")"
	}
	return Escape(action.Target.String() + ": " + text)
}
