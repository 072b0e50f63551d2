package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// Prometheus writes gauges for the node exporter's textfile collector. No label names a resource.
func (e Export) Prometheus(out io.Writer) error {
	g := &gauges{Writer: bufio.NewWriter(out), cluster: e.clusterName()}
	counts, skips := map[string]int64{}, e.skipsByRule()
	for _, finding := range e.Findings {
		counts[finding.Rule+" "+status(finding)]++
	}

	g.begin("findings", "Findings that are not waived. A skipped rule has no zeros, since it is not known to be clean.")
	for _, rule := range e.Rules {
		for _, severity := range []policy.Severity{policy.Error, policy.Warning, policy.Info} {
			if n := counts[rule.Name+" "+string(severity)]; n > 0 || skips[rule.Name] == nil {
				g.sample(n, label("rule", rule.Name), label("severity", string(severity)))
			}
		}
	}
	g.begin("waived_findings", "Findings that a waiver covers.")
	for _, rule := range e.Rules {
		g.sample(counts[rule.Name+" waived"], label("rule", rule.Name))
	}
	g.begin("rule_skipped", "1 if the rule could not judge some or all of its subjects.")
	for _, rule := range e.Rules {
		g.sample(int64(min(len(skips[rule.Name]), 1)), label("rule", rule.Name))
	}
	g.begin("last_run_timestamp_seconds", "When the snapshot was taken.")
	g.sample(e.TakenAt.Unix())
	g.begin("info", "What was checked, and by which version.")
	g.sample(1, label("cluster_uid", e.Cluster.UID), label("project_id", e.Cloud.ProjectID),
		label("region", e.Cloud.Region), label("version", e.Version))
	return g.Flush()
}

// gauges writes one family after another. Flush returns the first error.
type gauges struct {
	*bufio.Writer
	cluster, family string
}

func (g *gauges) begin(name, help string) {
	g.family = "kubectl_openstack_" + name
	_, _ = fmt.Fprintf(g, "# HELP %s %s\n# TYPE %[1]s gauge\n", g.family, help)
}

func (g *gauges) sample(value int64, labels ...string) {
	_, _ = fmt.Fprintf(g, "%s{%s} %d\n", g.family, strings.Join(append([]string{label("cluster", g.cluster)}, labels...), ","), value)
}

func label(name, value string) string {
	return name + `="` + strings.ReplaceAll(strings.ReplaceAll(Escape(value), `\`, `\\`), `"`, `\"`) + `"`
}
