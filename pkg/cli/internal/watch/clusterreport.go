package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

var clusterReports = kube.Resource{Group: "openreports.io", Name: "clusterreports"}

const (
	// These keep the object well below etcd's limit of 1.5 MB. The summary counts every finding.
	mostReportedFindings = 500
	longestReportMessage = 1000
	// reportRenewal brings back a report that someone has deleted.
	reportRenewal = 10 * time.Minute
)

// clusterReport is the part of OpenReports' ClusterReport that we write.
type clusterReport struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ObjectMeta `json:"metadata"`
	Source   string            `json:"source"`
	// Summary counts the results as pass, fail, warn, error and skip.
	Summary map[string]int `json:"summary"`
	Results []reportResult `json:"results"`
}

type reportResult struct {
	Source    string                   `json:"source"`
	Policy    string                   `json:"policy"`
	Category  string                   `json:"category"`
	Result    string                   `json:"result"`
	Severity  string                   `json:"severity,omitempty"`
	Message   string                   `json:"message,omitempty"`
	Resources []corev1.ObjectReference `json:"resources,omitempty"`
}

func (r *clusterReport) add(rule string, result reportResult, listed bool) {
	result.Source, result.Policy, result.Message = component, rule, fmt.Sprintf("%.*s", longestReportMessage, result.Message)
	result.Category, _, _ = strings.Cut(rule, "/")
	if r.Summary[result.Result]++; listed {
		r.Results = append(r.Results, result)
	}
}

// newClusterReport gives a skipped rule the result "error", which OpenReports defines as "could not be evaluated".
func newClusterReport(latest status) *clusterReport {
	r := &clusterReport{
		Metadata: metav1.ObjectMeta{Name: component, Labels: map[string]string{"app.kubernetes.io/managed-by": component}},
		Source:   component, Summary: map[string]int{"pass": 0, "fail": 0, "warn": 0, "error": 0, "skip": 0}, Results: []reportResult{},
	}
	found := map[string]bool{}
	for i, finding := range latest.report.Findings {
		result := map[policy.Severity]reportResult{
			policy.Error: {Result: "fail", Severity: "high"}, policy.Warning: {Result: "warn", Severity: "medium"}, policy.Info: {Result: "warn", Severity: "info"},
		}[finding.Severity]
		if finding.Waiver != nil {
			result.Result = "skip"
		}
		result.Message = causeOf(finding, latest.rules) + ". For more, run: " + latest.commands[finding.Fingerprint]
		result.Resources = []corev1.ObjectReference{{Kind: finding.Subject.Kind, Namespace: finding.Subject.Namespace, Name: nameOf(finding)}}
		r.add(finding.Rule, result, i < mostReportedFindings)
		found[finding.Rule] = true
	}
	for _, skip := range latest.report.Skipped {
		r.add(skip.Rule, reportResult{Result: "error", Message: "The rule was skipped. For the reason, run: " + latest.checkCommand()}, !found["skipped "+skip.Rule])
		found["skipped "+skip.Rule] = true
	}
	for _, rule := range latest.report.Summary.Checked {
		if !found[rule] {
			r.add(rule, reportResult{Result: "pass"}, true)
		}
	}
	return r
}

func (p *publisher) sendReport(ctx context.Context, client *kube.Client, latest status) error {
	document := newClusterReport(latest)
	text, err := json.Marshal(document)
	if err != nil || string(text) == p.report && time.Since(p.reported) < reportRenewal {
		return err
	}
	resource, err := client.Resolve(ctx, clusterReports)
	if errors.Is(err, kube.ErrNotServed) {
		return ownErrorf("no ClusterReport is published, since the cluster does not have the OpenReports CRDs")
	}
	if err == nil {
		document.TypeMeta = metav1.TypeMeta{APIVersion: resource.Group + "/" + resource.Version, Kind: "ClusterReport"}
		_, err = client.Patch(ctx, kube.Patch{Resource: resource, Name: component, Type: kube.MergePatch, Body: document})
	}
	if httpapi.IsGone(err) {
		_, err = client.Create(ctx, resource, "", document)
	}
	if err != nil {
		return ownErrorf("cannot publish the ClusterReport: %s; allow create and patch on clusterreports.openreports.io", ownWords(err))
	}
	p.report, p.reported = string(text), time.Now()
	return nil
}
