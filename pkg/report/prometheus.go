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
	g := &gauges{Writer: bufio.NewWriter(out)}
	g.reports([]Export{e})
	return g.Flush()
}

// reports writes each family once, since an exposition may not repeat one.
func (g *gauges) reports(exports []Export) {
	family := func(name, help string, samples func(Export)) {
		g.begin(name, help)
		for _, e := range exports {
			g.cluster = e.clusterName()
			samples(e)
		}
	}
	family("findings", "Findings that are not waived. A skipped rule has no zeros, since it is not known to be clean.", func(e Export) {
		counts, skips := e.countFindings(), e.skipsByRule()
		for _, rule := range e.ruleNames() {
			for _, severity := range []policy.Severity{policy.Error, policy.Warning, policy.Info} {
				if n := counts[rule+" "+string(severity)]; n > 0 || skips[rule] == nil {
					g.sample(n, label("rule", rule), label("severity", string(severity)))
				}
			}
		}
	})
	family("waived_findings", "Findings that a waiver covers.", func(e Export) {
		counts := e.countFindings()
		for _, rule := range e.ruleNames() {
			g.sample(counts[rule+" waived"]+counts[rule+" known"], label("rule", rule))
		}
	})
	family("rule_skipped", "1 if the rule could not judge some or all of its subjects.", func(e Export) {
		skips := e.skipsByRule()
		for _, rule := range e.ruleNames() {
			g.sample(int64(min(len(skips[rule]), 1)), label("rule", rule))
		}
	})
	family("last_run_timestamp_seconds", "When the snapshot was taken.", func(e Export) { g.sample(e.TakenAt.Unix()) })
	family("info", "What was checked, and by which version.", func(e Export) {
		g.sample(1, label("cluster_uid", e.Cluster.UID), label("project_id", e.Cloud.ProjectID),
			label("region", e.Cloud.Region), label("version", e.Version))
	})
}

func (e Export) countFindings() map[string]int64 {
	counts := map[string]int64{}
	for _, finding := range e.Findings {
		counts[ruleAndStatus(finding)]++
	}
	return counts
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
