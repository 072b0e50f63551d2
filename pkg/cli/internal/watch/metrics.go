package watch

import (
	"cmp"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// seriesPerRule bounds how many objects one rule names in one cluster. kubectl_openstack_findings counts them all.
const seriesPerRule = 50

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("kubectl_openstack_"+name, help, labels, nil)
}

var (
	findingMetric = describe("finding", "1 for each object that has a finding of this rule, unless a waiver covers the finding.",
		"cluster", "rule", "severity", "kind", "namespace", "name", "cause", "effect", "command")
	omittedMetric  = describe("finding_series_omitted", "Objects of this rule that have no series, since the rule has too many.", "cluster", "rule")
	runsMetric     = describe("runs_total", "Checks that were started.", "cluster")
	failuresMetric = describe("failures_total", "Checks that failed, or could not read every source.", "cluster")
	actionsMetric  = describe("actions_total", "Actions of repairs, by how they ended.", "cluster", "status")
	heldMetric     = describe("held_actions", "Actions of repairs that wait for a person.", "cluster")
	wholeMetric    = describe("check_complete", "1 if the latest check read every source.", "cluster")
	ageMetric      = describe("last_complete_check_age_seconds", "Time since the last check that read every source, or else since the start.", "cluster")
	tookMetric     = describe("check_duration_seconds", "How long the latest check took.", "cluster")
	leaderMetric   = describe("leader", "1 if this process holds the cluster's Lease, and makes its repairs.", "cluster")
	reloadMetric   = describe("reload_failed", "1 if the changed config or policies cannot be loaded, and the last good ones are in use.")
	listMetric     = describe("fleet_list_failed", "1 if the fleet cannot be listed whole.")
	intervalMetric = describe("interval_seconds", "The time from one check to the next.")
)

func (w *Watcher) gatherer() prometheus.Gatherer {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{w}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// collector makes every series anew for each scrape, so that none outlives its finding or its cluster.
type collector struct{ watcher *Watcher }

// Describe sends nothing, since the series come and go.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	v := c.watcher.view()
	if c.watcher.options.Members != nil {
		v.fleet().Collect(out)
	} else if export, checked := v.single(); checked {
		export.Collect(out)
	}
	send := func(kind prometheus.ValueType, desc *prometheus.Desc, value float64, labels ...string) {
		for i := range labels {
			labels[i] = report.Escape(labels[i])
		}
		metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
		if err != nil {
			metric = prometheus.NewInvalidMetric(desc, err)
		}
		out <- metric
	}
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	send(gauge, reloadMetric, one(v.reloadErr != nil))
	send(gauge, listMetric, one(v.listErr != nil))
	send(gauge, intervalMetric, c.watcher.options.Interval.Seconds())
	for _, s := range v.clusters {
		send(counter, runsMetric, float64(s.runs), s.name)
		send(counter, failuresMetric, float64(s.failures), s.name)
		for _, status := range []apply.Status{apply.Done, apply.Already, apply.Dropped, apply.Held, apply.Failed, apply.Skipped, apply.Interrupted} {
			send(counter, actionsMetric, float64(s.actions[status]), s.name, string(status))
		}
		send(gauge, wholeMetric, one(s.whole), s.name)
		send(gauge, ageMetric, time.Since(cmp.Or(s.lastWhole, c.watcher.started)).Seconds(), s.name)
		send(gauge, tookMetric, s.took.Seconds(), s.name)
		if s.leads != nil {
			send(gauge, leaderMetric, one(s.leads()), s.name)
			send(gauge, heldMetric, float64(s.waiting), s.name)
		}
		if s.report == nil {
			continue
		}
		named, omitted := s.findingSeries()
		for _, labels := range named {
			send(gauge, findingMetric, 1, append([]string{s.name}, labels...)...)
		}
		for rule, count := range omitted {
			send(gauge, omittedMetric, float64(count), s.name, rule)
		}
	}
}

// findingSeries gives each object once for each rule, however many findings of that rule the object has. The worst come first.
func (s status) findingSeries() (named [][]string, omitted map[string]int) {
	seen, counts, omitted := map[[5]string]bool{}, map[string]int{}, map[string]int{}
	// An effect must not take the place of a finding that nothing explains, since only the latter pages.
	for _, effects := range []bool{false, true} {
		for _, finding := range s.report.Findings {
			object := [5]string{finding.Rule, string(finding.Severity), finding.Subject.Kind, finding.Subject.Namespace, nameOf(finding)}
			if len(finding.CausedBy) > 0 != effects || finding.Waiver != nil || seen[object] {
				continue
			}
			seen[object] = true
			if counts[finding.Rule]++; counts[finding.Rule] > seriesPerRule {
				omitted[finding.Rule]++
			} else {
				named = append(named, append(object[:], causeOf(finding, s.rules), strconv.FormatBool(effects), s.commands[finding.Fingerprint]))
			}
		}
	}
	return named, omitted
}

func nameOf(finding policy.Finding) string { return cmp.Or(finding.Subject.Name, finding.Subject.ID) }

func one(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
