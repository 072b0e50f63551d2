package watch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	// A finding that is back after mostRepairs repairs within the window belongs to another writer.
	mostRepairs = 3
	window      = time.Hour
	// retryFailed is the wait before a repair that failed is tried again.
	retryFailed = 10 * time.Minute
)

// undoneRule stands for the one finding that no snapshot can show, since it needs memory.
var undoneRule = &policy.Rule{
	Name: "watch/repair-undone", Title: "Repairs last", Severity: policy.Error, Enabled: true, Origin: "watch",
	Why: "Something else manages the resource, and removes the repair again. Repeating the repair would only disturb both.",
	Fix: "Make the change in the tool that manages the resource, such as Terraform, Ansible or a controller.",
}

// repairs remembers what has been done about each finding, by fingerprint. It outlives a restart in a file.
type repairs struct {
	path     string
	findings map[string]*attempts
}

type attempts struct {
	// Finding names the rule and the subject, for a person who reads the file.
	Finding string `json:"finding"`
	// Times holds the repairs within the window, and Journal is the journal of the latest.
	Times   []time.Time `json:"times,omitempty"`
	Journal string      `json:"journal,omitempty"`
	Failed  time.Time   `json:"failed,omitzero"`
	// Stopped says why the repair is no longer made. It is forgotten once the finding has been gone for the window.
	Stopped  string    `json:"stopped,omitempty"`
	LastSeen time.Time `json:"lastSeen"`
}

func (r *repairs) read(path string) error {
	r.path, r.findings = path, map[string]*attempts{}
	text, err := textfile.Read(path, textfile.MaxDocument)
	var stored map[string]attempts
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot read %s, so earlier repairs are not counted: %w", path, err)
	}
	for fingerprint, record := range stored {
		r.findings[fingerprint] = &record
	}
	return nil
}

func (r *repairs) write() error {
	if _, err := os.Stat(r.path); err != nil && len(r.findings) == 0 {
		return nil // There is nothing to remember, and nothing to forget.
	}
	err := os.MkdirAll(filepath.Dir(r.path), 0o700)
	if err == nil {
		err = textfile.Write(r.path, func(out io.Writer) error { return json.NewEncoder(out).Encode(r.findings) })
	}
	if err != nil {
		return fmt.Errorf("cannot write %s, so a restart will forget which repairs were undone: %w", r.path, err)
	}
	return nil
}

// observe takes in the findings that still stand, and stops the repairs that do not last.
func (r *repairs) observe(found []policy.Finding, standing findings, now time.Time) {
	for fingerprint, record := range r.findings {
		record.Times = slices.DeleteFunc(record.Times, func(when time.Time) bool { return now.Sub(when) > window })
		if _, stands := standing[fingerprint]; stands {
			record.LastSeen = now
		}
	}
	for _, finding := range found {
		record := r.findings[finding.Fingerprint]
		if record == nil {
			continue
		}
		switch record.LastSeen = now; {
		case record.Stopped != "":
		case len(record.Times) >= mostRepairs:
			record.Stopped = fmt.Sprintf("the problem came back after each of %d repairs within an hour, so something else manages this resource", mostRepairs)
		case isUndone(record.Journal):
			record.Stopped = "someone has reversed the repair with the undo command"
		}
	}
	maps.DeleteFunc(r.findings, func(_ string, record *attempts) bool { return now.Sub(record.LastSeen) > window })
}

func isUndone(path string) bool {
	return path != "" && apply.SummarizeJournal(path).Reversed > 0
}

// record counts an apply once for each finding that it acted on, and returns those findings.
func (r *repairs) record(result *apply.Result, now time.Time) (acted map[string]bool) {
	acted = map[string]bool{}
	for _, outcome := range result.Outcomes {
		if outcome.Status != apply.Done && outcome.Status != apply.Failed {
			continue
		}
		for _, fingerprint := range outcome.Findings {
			if r.findings[fingerprint] == nil {
				r.findings[fingerprint] = &attempts{Finding: outcome.Why}
			}
			record := r.findings[fingerprint]
			switch record.LastSeen = now; {
			case outcome.Reverted:
				record.Stopped = "the repair was removed at once each time it was made, so something else manages this resource"
			case outcome.Status == apply.Failed:
				record.Failed = now
			case !acted[fingerprint]:
				record.Times, record.Journal, acted[fingerprint] = append(record.Times, now), result.Journal, true
			}
		}
	}
	return acted
}

// hold says why a finding is not to be repaired now, or is empty.
func (r *repairs) hold(finding policy.Finding, now time.Time) string {
	switch record := r.findings[finding.Fingerprint]; {
	case record == nil:
		return ""
	case record.Stopped != "":
		return record.Stopped
	case now.Sub(record.Failed) < retryFailed:
		return "the repair failed a short time ago"
	}
	return ""
}

// stopped returns a finding for each of the given findings whose repair has been given up.
func (r *repairs) stopped(found []policy.Finding) (all []policy.Finding) {
	for _, finding := range found {
		record := r.findings[finding.Fingerprint]
		if record == nil || record.Stopped == "" || finding.Waiver != nil {
			continue
		}
		severity := policy.Warning
		if finding.Severity == policy.Error {
			severity = policy.Error
		}
		all = append(all, policy.Finding{
			Rule: undoneRule.Name, Severity: severity, Fingerprint: finding.Fingerprint + "-undone", Subject: finding.Subject,
			Cause: undoneRule.Title, Evidence: json.RawMessage("{}"), Actions: finding.Actions[:0],
			Message: fmt.Sprintf("watch no longer repairs %s here: %s", finding.Rule, record.Stopped),
			Advice:  undoneRule.Fix + " Then run: kubectl openstack reconcile --apply --rule " + finding.Rule,
		})
	}
	return all
}
