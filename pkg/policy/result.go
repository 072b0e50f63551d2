package policy

import (
	"encoding/json"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Severity is error, warning or info.
type Severity string

// The severities, worst first.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Rank is 0 for the worst severity, and -1 for text that is none.
func (s Severity) Rank() int { return slices.Index([]Severity{Error, Warning, Info}, s) }

// Finding is one violation of one rule by one subject.
type Finding struct {
	Rule        string   `json:"rule"`
	Severity    Severity `json:"severity"`
	Fingerprint string   `json:"fingerprint"`
	// Cause is the same for findings that a table may fold into one entry, and is that entry's heading.
	Cause    string          `json:"cause"`
	Subject  snapshot.Ref    `json:"subject"`
	Message  string          `json:"message"`
	Evidence json.RawMessage `json:"evidence"`
	// Advice is the whole text: what to do, with each of Commands on a line of its own, quoted for a shell.
	Advice string `json:"advice"`
	// Commands holds argument lists, which name this run's cluster and cloud.
	Commands [][]string `json:"commands,omitempty"`
	// Actions are valid and carry all their gates.
	Actions []verbs.Action `json:"actions"`
	// Patch is an exact edit of the subject that the advice asks for, and that no verb makes.
	Patch json.RawMessage `json:"-"`
	// Transition says why the subject is not at fault yet.
	Transition string  `json:"transition,omitempty"`
	Waiver     *Waiver `json:"waiver,omitempty"`
	// Withheld says why a waiver of another finding, a finding that contradicts this one, or the cluster's own restrictions hold the actions.
	Withheld string `json:"withheld,omitempty"`
	// CausedBy holds the fingerprints of the findings that explain this one, worst first. They are in the same result,
	// none of them is waived, and following them never leads back to this finding.
	CausedBy []string `json:"caused_by,omitempty"`
	// Known marks a finding that a baseline has too, or that a Terraform plan does not cause.
	Known bool `json:"known,omitempty"`
	// Was is the severity and message that a baseline, an older snapshot or the state before a plan gives a finding that has since changed.
	Was string `json:"was,omitempty"`
	// TerraformAddress names the resource of a Terraform plan that causes the finding.
	TerraformAddress string `json:"terraform_address,omitempty"`
}

// Waiver is why a finding does not count, and until when.
type Waiver struct {
	Reason  string `json:"reason"`
	Expires string `json:"expires"`
}

// Skip is a rule that could not judge some or all of its subjects.
type Skip struct {
	Rule   string `json:"rule"`
	Reason string `json:"reason"`
}

// Fact is something known about the cluster, and how.
type Fact struct {
	Value  json.RawMessage `json:"value"`
	Origin string          `json:"origin"`
}

// Result is what the chosen rules make of one snapshot. Every list has a stable order.
type Result struct {
	Facts map[string]Fact
	// Findings has the worst first.
	Findings []Finding
	Skipped  []Skip
	// Checked names the rules that judged every subject, and NotApplicable those with nothing to judge.
	Checked       []string
	NotApplicable []string
	// Notices never change the verdict. They come from rules, from sources that were not read, and from expired and unused waivers.
	Notices []string
	// KnownBecause is a sentence that says why the Known findings do not count.
	KnownBecause string
}

// Fails reports whether a finding that is neither waived nor known is at least as bad as the threshold.
func (r *Result) Fails(threshold Severity) bool {
	return slices.ContainsFunc(r.Findings, func(finding Finding) bool {
		return finding.Waiver == nil && !finding.Known && finding.Severity.Rank() <= threshold.Rank()
	})
}
