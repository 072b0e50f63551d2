package report

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Rules writes one row for each rule.
func Rules(out io.Writer, rules []*policy.Rule, style Style) error {
	rows := [][]string{{"RULE", "SEVERITY", "TITLE", "ORIGIN"}}
	for _, rule := range rules {
		severity := string(rule.Severity)
		if !rule.Enabled {
			severity = "disabled"
		}
		rows = append(rows, []string{rule.Name, severity, rule.Title, rule.Origin})
	}
	if !style.Wide {
		for i := range rows {
			rows[i] = rows[i][:3]
		}
	}
	return columns(out, rows)
}

// Explain writes all that a rule says of itself.
func Explain(out io.Writer, rule *policy.Rule, style Style) error {
	const readable = 100
	style.Width = min(cmp.Or(style.Width, readable), readable)
	p := newPage(out, style)
	p.line(bold, rule.Name+": "+rule.Title)
	p.blank()
	section := func(label, text string) {
		if text != "" {
			p.item(bold, fmt.Sprintf("%-12s", label), plain, strings.Join(strings.Fields(text), " "))
		}
	}
	section("Finds", rule.Description)
	section("Why", rule.Why)
	section("Fix", rule.Fix)
	section("Severity", string(rule.Severity))
	section("Requires", strings.Join(rule.Requires, ", "))
	if len(rule.Params) == 0 {
		section("Parameters", "none")
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Params)) {
		param := rule.Params[name]
		value := fmt.Sprintf("default %s", param.Default)
		if param.Value != nil {
			value = fmt.Sprintf("set to %s, %s", param.Value, value)
		}
		section("Parameter", fmt.Sprintf("%s (%s): %s", name, value, param.Description))
	}
	section("Run by", map[string]string{"also": "check, reconcile and cleanup", "only": "cleanup"}[rule.Cleanup])
	section("Origin", rule.Origin)
	if !rule.Enabled {
		section("Disabled", "by the config file")
	}
	return p.Flush()
}
