package report

import (
	"io"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/common/expfmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("kubectl_openstack_"+name, help, append([]string{"cluster"}, labels...), nil)
}

var (
	findingsGauge = gauge("findings", "Findings that are not waived. A skipped rule has no zeros, since it is not known to be clean.", "rule", "severity")
	waivedGauge   = gauge("waived_findings", "Findings that a waiver covers.", "rule")
	skippedGauge  = gauge("rule_skipped", "1 if the rule could not judge some or all of its subjects.", "rule")
	lastRunGauge  = gauge("last_run_timestamp_seconds", "When the snapshot was taken.")
	infoGauge     = gauge("info", "What was checked, and by which version.", "cluster_uid", "project_id", "region", "version")
	checkedGauge  = gauge("cluster_checked", "1 if the cluster was checked. A cluster with 0 has no other series.")
)

// Prometheus writes gauges for the node exporter's textfile collector. No label names a resource.
func (e Export) Prometheus(out io.Writer) error { return writeMetrics(out, e.Collect) }

// Prometheus writes one exposition with the samples of every cluster.
func (e FleetExport) Prometheus(out io.Writer) error { return writeMetrics(out, e.Collect) }

// Collect sends the report's gauges, as a prometheus.Collector does.
func (e Export) Collect(out chan<- prometheus.Metric) {
	cluster, counts, skips := e.clusterName(), e.countFindings(), e.skipsByRule()
	for _, rule := range e.ruleNames() {
		for _, severity := range []policy.Severity{policy.Error, policy.Warning, policy.Info} {
			if n := counts[rule+" "+string(severity)]; n > 0 || skips[rule] == nil {
				out <- sample(findingsGauge, n, cluster, rule, string(severity))
			}
		}
		out <- sample(waivedGauge, counts[rule+" waived"]+counts[rule+" known"], cluster, rule)
		out <- sample(skippedGauge, int64(min(len(skips[rule]), 1)), cluster, rule)
	}
	out <- sample(lastRunGauge, e.TakenAt.Unix(), cluster)
	out <- sample(infoGauge, 1, cluster, e.Cluster.UID, e.Cloud.ProjectID, e.Cloud.Region, e.Version)
}

// Collect sends the gauges of every cluster, as a prometheus.Collector does.
func (e FleetExport) Collect(out chan<- prometheus.Metric) {
	for _, cluster := range e.Clusters {
		var checked int64
		if cluster.Report != nil {
			checked = 1
			e.export(cluster).Collect(out)
		}
		out <- sample(checkedGauge, checked, cluster.Name)
	}
}

func (e Export) countFindings() map[string]int64 {
	counts := map[string]int64{}
	for _, finding := range e.Findings {
		counts[ruleAndStatus(finding)]++
	}
	return counts
}

func sample(desc *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	for i := range labels {
		labels[i] = Escape(labels[i])
	}
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	if err != nil {
		return prometheus.NewInvalidMetric(desc, err)
	}
	return metric
}

func writeMetrics(out io.Writer, collect prometheus.CollectorFunc) error {
	registry := prometheus.NewRegistry()
	if err := registry.Register(collect); err != nil {
		return err
	}
	families, err := registry.Gather()
	for _, family := range families {
		if err == nil {
			_, err = expfmt.MetricFamilyToText(out, family)
		}
	}
	return err
}
