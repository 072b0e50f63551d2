package report

import (
	"cmp"
	"encoding/json"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver struct {
				Name    string      `json:"name"`
				Version string      `json:"version"`
				Rules   []sarifRule `json:"rules"`
			} `json:"driver"`
		} `json:"tool"`
		AutomationDetails sarifID           `json:"automationDetails"`
		Invocations       []sarifInvocation `json:"invocations"`
		Results           []sarifResult     `json:"results,omitzero"`
	}
	sarifID struct {
		ID string `json:"id"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifRule struct {
		ID                   string    `json:"id"`
		ShortDescription     sarifText `json:"shortDescription"`
		FullDescription      sarifText `json:"fullDescription"`
		Help                 sarifText `json:"help"`
		DefaultConfiguration struct {
			Level string `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifInvocation struct {
		ExecutionSuccessful bool                `json:"executionSuccessful"`
		Notifications       []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level          string    `json:"level"`
		Message        sarifText `json:"message"`
		AssociatedRule sarifID   `json:"associatedRule,omitzero"`
	}
	sarifResult struct {
		RuleID              string             `json:"ruleId"`
		Level               string             `json:"level"`
		Message             sarifText          `json:"message"`
		Locations           []sarifLocation    `json:"locations"`
		PartialFingerprints map[string]string  `json:"partialFingerprints"`
		Suppressions        []sarifSuppression `json:"suppressions"`
		Properties          struct {
			Evidence json.RawMessage `json:"evidence,omitempty"`
			Actions  []verbs.Action  `json:"actions,omitempty"`
			CausedBy []string        `json:"caused_by,omitempty"`
		} `json:"properties"`
	}
	sarifLocation struct {
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		LogicalLocations []sarifLogicalLocation `json:"logicalLocations"`
	}
	sarifLogicalLocation struct {
		Name               string `json:"name"`
		FullyQualifiedName string `json:"fullyQualifiedName"`
		Kind               string `json:"kind"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Status        string `json:"status"`
		Justification string `json:"justification"`
	}
)

// SARIF writes SARIF 2.1.0. A waiver is a suppression, and a skip is a notification about its rule.
func (e Export) SARIF(out io.Writer) error { return writeSARIF(out, e.sarifRun()) }

func writeSARIF(out io.Writer, runs ...sarifRun) error {
	return Document(out, "json", sarifLog{
		Schema:  "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
		Version: "2.1.0", Runs: runs,
	})
}

func (e Export) sarifRun() sarifRun {
	run := sarifRun{
		// Code scanning keeps the alerts of each ID apart, so one cluster's upload does not close another's.
		AutomationDetails: sarifID{toolName + "/" + url.PathEscape(cmp.Or(e.Cluster.UID, e.clusterName())) + "/"},
		Invocations:       []sarifInvocation{{ExecutionSuccessful: true, Notifications: e.sarifNotifications()}},
		Results:           []sarifResult{},
	}
	driver := &run.Tool.Driver
	driver.Name, driver.Version, driver.Rules = toolName, e.Version, []sarifRule{}
	for _, rule := range e.Rules {
		title := cmp.Or(rule.Title, rule.Name)
		described := sarifRule{
			ID: rule.Name, ShortDescription: sarifMessage(title), FullDescription: sarifMessage(cmp.Or(rule.Description, title)),
			Help: sarifMessage(cmp.Or(strings.TrimSpace(rule.Why+"\n\n"+rule.Fix), title)),
		}
		described.DefaultConfiguration.Level = sarifLevel(rule.Severity)
		driver.Rules = append(driver.Rules, described)
	}
	links := linkCauses(e.Findings)
	for _, finding := range e.Findings {
		run.Results = append(run.Results, e.sarifResult(finding, links))
	}
	return run
}

func (e Export) sarifNotifications() []sarifNotification {
	notifications := []sarifNotification{}
	for _, skip := range e.Skipped {
		message := sarifMessage(Escape(skip.Rule + " was skipped: " + skip.Reason))
		// Only this level tells a consumer that the results are incomplete.
		notifications = append(notifications, sarifNotification{"error", message, sarifID{skip.Rule}})
	}
	for _, notice := range e.Notices {
		notifications = append(notifications, sarifNotification{Level: "note", Message: sarifMessage(Escape(notice))})
	}
	return notifications
}

func (e Export) sarifResult(finding policy.Finding, links causeLinks) sarifResult {
	subject := finding.Subject
	location := sarifLocation{LogicalLocations: []sarifLogicalLocation{{cmp.Or(subject.Name, subject.ID), subject.String(), "resource"}}}
	// Some consumers refuse a result that is in no file, so the subject is also written as a path.
	path := slices.DeleteFunc([]string{"clusters", e.clusterName(), subject.Kind, subject.Namespace, cmp.Or(subject.ID, subject.Name)},
		func(segment string) bool { return segment == "" })
	for i, segment := range path {
		path[i] = url.PathEscape(segment)
	}
	location.PhysicalLocation.ArtifactLocation.URI = strings.Join(path, "/")
	location.PhysicalLocation.Region.StartLine = 1

	result := sarifResult{
		RuleID: finding.Rule, Level: sarifLevel(finding.Severity), Locations: []sarifLocation{location},
		Message:             sarifMessage(headline(finding) + "\n" + escapeLines(append(links.causeLines(finding), adviceLines(finding)...))),
		PartialFingerprints: map[string]string{"kubectlOpenstack/v1": finding.Fingerprint},
		Suppressions:        []sarifSuppression{},
	}
	result.Properties.Evidence, result.Properties.Actions, result.Properties.CausedBy = finding.Evidence, finding.Actions, finding.CausedBy
	if finding.Waiver != nil {
		result.Suppressions = []sarifSuppression{{"external", "accepted", waiverText(finding.Waiver)}}
	}
	return result
}

// sarifMessage escapes what SARIF reads even in plain text: {0} is a placeholder, and [text](target) a link.
func sarifMessage(text string) sarifText {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "{", "{{"), "}", "}}")
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return sarifText{strings.TrimSpace(text)}
}

func sarifLevel(severity policy.Severity) string {
	if severity == policy.Info {
		return "note"
	}
	return string(severity)
}
