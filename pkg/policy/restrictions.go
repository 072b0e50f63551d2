package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const clustersOwn = "the cluster's ConfigMap " + shapes.RestrictionsName

// restrict applies the user's waivers and the cluster's own restrictions, and returns notices about them.
func (e *Engine) restrict(state *snapshot.Snapshot, findings []linkedFinding, result *Result) (notices []string) {
	cfg := e.catalog.config
	own, problem := readRestrictions(state)
	all := config.Config{Waivers: slices.Clone(cfg.Waivers)}
	for _, w := range own.Waivers {
		expires, err := time.Parse(time.DateOnly, w.Expires)
		waiver := config.Waiver{Rule: w.Rule, Subject: w.Subject, Selector: w.Selector, Context: w.Context, Reason: w.Reason, Expires: config.Date{Time: expires}}
		// In the chart's pod, the config file has the same waivers.
		if err == nil && !slices.Contains(all.Waivers, waiver) {
			all.Waivers = append(all.Waivers, waiver)
		}
	}
	if added := len(all.Waivers) - len(cfg.Waivers); added > 0 {
		notices = append(notices, fmt.Sprintf("The waivers in %s apply too.", clustersOwn))
	}
	notices = append(notices, e.waive(all.WaiversFor(state.Cluster.Context), state, findings, result)...)

	isUnfixed := unfixedRules(own.Fixes)
	for i := range findings {
		switch finding := &findings[i]; {
		case len(finding.Actions) == 0 && finding.Patch == nil:
		case problem != "":
			finding.Withheld = problem
		case isUnfixed(finding.Rule):
			finding.Withheld = fmt.Sprintf("%s says fix: false for %s", clustersOwn, finding.Rule)
		}
	}
	if problem != "" {
		return append(notices, "No repair is made, because "+problem+".")
	}
	if warning := unknownRestrictions(state); warning != "" && slices.ContainsFunc(findings, func(f linkedFinding) bool { return len(f.Actions) > 0 }) {
		notices = append(notices, "Before a repair, note that "+warning+".")
	}
	return notices
}

// readRestrictions gives a problem if the cluster answers and may have restrictions that cannot be read.
func readRestrictions(state *snapshot.Snapshot) (own shapes.Restrictions, problem string) {
	if source := state.Source(shapes.RestrictionsSource); source.State == snapshot.Failed && state.Cluster.Unreachable == "" {
		return own, fmt.Sprintf("%s cannot be read (%s)", clustersOwn, source.Detail)
	}
	for _, object := range state.Items(shapes.RestrictionsSource) {
		if err := shapes.Decode(object, &own); err != nil {
			return shapes.Restrictions{}, fmt.Sprintf("the snapshot's copy of %s is damaged", clustersOwn)
		}
	}
	return own, ""
}

// unknownRestrictions warns of restrictions that a plan cannot obey. An older role, or a cluster that is down, must not prevent every repair.
func unknownRestrictions(state *snapshot.Snapshot) string {
	switch source := state.Source(shapes.RestrictionsSource); {
	case source.State == snapshot.Forbidden:
		return "these credentials may not get " + clustersOwn + ", so any waivers there do not apply"
	case source.State == snapshot.Failed && state.Cluster.Unreachable != "":
		return "the cluster does not answer, so any waivers in " + clustersOwn + " do not apply"
	}
	return ""
}

// unfixedRules lets the most specific pattern win, as in the config file.
func unfixedRules(fixes []shapes.Fix) func(rule string) bool {
	slices.SortFunc(fixes, func(a, b shapes.Fix) int {
		return cmp.Or(cmp.Compare(specificity(b.Rule), specificity(a.Rule)), strings.Compare(b.Rule, a.Rule))
	})
	matchers := make([]func(string) bool, len(fixes))
	for i, fix := range fixes {
		matchers[i] = ruleMatcher(fix.Rule)
	}
	return func(rule string) bool {
		i := slices.IndexFunc(matchers, func(matches func(string) bool) bool { return matches(rule) })
		return i >= 0 && !fixes[i].Fix
	}
}
