package policy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
)

// tuned returns a copy of the catalog whose rules follow the config.
func (c *Catalog) tuned(cfg *config.Config) (*Catalog, error) {
	tuned := *c
	tuned.config, tuned.rules = cfg, make([]*Rule, len(c.rules))
	for i, rule := range c.rules {
		tuned.rules[i] = new(*rule)
		tuned.rules[i].Params = maps.Clone(rule.Params)
	}
	if err := tuned.tune(); err != nil {
		return nil, err
	}
	return &tuned, nil
}

// tune applies the config's `rules`, the most specific pattern last, and checks that its waivers name rules.
func (c *Catalog) tune() error {
	patterns := slices.SortedFunc(maps.Keys(c.config.Rules), func(a, b string) int {
		return cmp.Or(cmp.Compare(specificity(a), specificity(b)), strings.Compare(a, b))
	})
	for _, pattern := range patterns {
		rules, err := c.Match(pattern)
		if err == nil {
			err = tuneRules(rules, c.config.Rules[pattern])
		}
		if err != nil {
			return fmt.Errorf("config: rules.%s: %w", pattern, err)
		}
	}
	for i, waiver := range c.config.Waivers {
		if _, err := c.Match(waiver.Rule); err != nil {
			return fmt.Errorf("config: waivers.%d: %w", i, err)
		}
	}
	return nil
}

// specificity counts twice each character that must match, and once more if there is no wildcard.
func specificity(pattern string) int {
	wildcards := strings.Count(pattern, "*") + strings.Count(pattern, "?")
	return 2*(len(pattern)-wildcards) + 1 - min(wildcards, 1)
}

func tuneRules(rules []*Rule, settings config.Rule) error {
	var declared []string
	for _, rule := range rules {
		if settings.Severity != "" {
			rule.Severity, rule.overridden = Severity(settings.Severity), true
		}
		if settings.Enabled != nil {
			rule.Enabled = *settings.Enabled
		}
		rule.fix = cmp.Or(settings.Fix, rule.fix)
		for name, param := range rule.Params {
			declared = append(declared, name)
			if value, ok := settings.Params[name]; ok {
				if typeName(value) != typeName(param.Default) {
					return fmt.Errorf("parameter %s is %s; give a value like its default, %s", name, value, param.Default)
				}
				param.Value = value
				rule.Params[name] = param
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Params)) {
		if !slices.Contains(declared, name) {
			return fmt.Errorf("unknown parameter %q; %s", name, names.Suggest(name, declared, "see them with: kubectl openstack policy explain RULE"))
		}
	}
	return nil
}

func typeName(value json.RawMessage) string {
	term, err := newConverter().convert(value)
	if err != nil {
		return ""
	}
	return ast.ValueName(term.Value)
}

// severityOf lets the config set the rule's severity, but never raise a finding that the rule itself holds to be minor.
func (r *Rule) severityOf(own Severity) Severity {
	isMinor := own.Rank() > max(r.declared.Rank(), r.Severity.Rank())
	if own == "" || (r.overridden && !isMinor) {
		return r.Severity
	}
	return own
}
