package watch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/lease"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const (
	// A finding that is back after mostRepairs repairs within the window belongs to another writer.
	mostRepairs = 3
	window      = time.Hour
	// retryFailed is the wait before a repair that failed is tried again.
	retryFailed = 10 * time.Minute
	// mostRecords bounds the old repairs whose journals are still searched for an undo that could not reach the cluster.
	mostRecords = 10_000
)

const (
	undoneByHand = "someone has reversed the repair with the undo command"
	doesNotLast  = "the repair did not last, so something else manages this resource"
)

// undoneRule stands for the one finding that no snapshot can show, since it needs memory.
var undoneRule = &policy.Rule{
	Name: "watch/repair-undone", Title: "Repairs last", Severity: policy.Error, Enabled: true, Origin: "watch",
	Why: "Something else manages the resource, and removes the repair again. Repeating the repair would only disturb both.",
	Fix: "Make the change in the tool that manages the resource, such as Terraform, Ansible or a controller.",
}

// repairMemory holds what has been done about each finding, by fingerprint.
// A file counts this replica's repairs. A repair that is stopped moves to the Lease, where it binds every replica.
type repairMemory struct {
	path, namespace string
	findings        map[string]*attempts
	changed         bool

	// stops is as the Lease had it in the latest check, if isCurrent.
	stops     map[string]lease.Stop
	isCurrent bool
	// lastSeen holds when each contested finding last stood.
	lastSeen map[string]time.Time
}

type attempts struct {
	// Finding names the rule and the subject, for a person who reads the file.
	Finding string `json:"finding"`
	// Times holds the repairs within the window, and Journal is the journal of the latest.
	Times   []time.Time `json:"times,omitempty"`
	Journal string      `json:"journal,omitempty"`
	Failed  time.Time   `json:"failed,omitzero"`
	// Stopped says why the repair is no longer made, until the Lease has that.
	Stopped  string    `json:"stopped,omitempty"`
	LastSeen time.Time `json:"lastSeen"`
}

func (r *repairMemory) read(path string) error {
	r.path, r.findings, r.lastSeen = path, map[string]*attempts{}, map[string]time.Time{}
	var stored map[string]attempts
	if err := readState(path, &stored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return ownErrorf("cannot read %s, so earlier repairs are not counted: %w", path, err)
	}
	for fingerprint, record := range stored {
		r.findings[fingerprint] = &record
	}
	return nil
}

func (r *repairMemory) write() error {
	if !r.changed {
		return nil
	}
	if err := writeState(r.path, r.findings); err != nil {
		return ownErrorf("cannot write %s, so a restart will forget how often each repair was made: %w", r.path, err)
	}
	r.changed = false
	return nil
}

// observe takes in the findings that still stand, and stops the repairs that do not last.
func (r *repairMemory) observe(found []policy.Finding, standing findings, now time.Time) {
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
		switch record.LastSeen, r.changed = now, true; {
		case record.Stopped != "":
		case isUndone(record.Journal):
			record.Stopped = undoneByHand
		case len(record.Times) >= mostRepairs:
			record.Stopped = doesNotLast
		}
	}
	crowded := len(r.findings) > mostRecords
	maps.DeleteFunc(r.findings, func(_ string, record *attempts) bool {
		mayBeUndone := record.Stopped == undoneByHand || record.Stopped == "" && record.Journal != "" && !crowded
		return now.Sub(record.LastSeen) > window && !mayBeUndone
	})
}

// share reads the stops of all replicas, and adds this one's. With mayResume it ends those whose problem has been gone for the window.
func (r *repairMemory) share(ctx context.Context, client *kube.Client, standing findings, mayResume bool) (err error) {
	if r.isCurrent = false; client == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	stops, err := lease.Stops(ctx, client, r.namespace)
	if err != nil {
		return ownErrorf("no repairs are made until the Lease tells which were undone: %s", lease.Explain(err))
	}
	r.stops, r.isCurrent = stops, true
	news := map[string]lease.Stop{}
	for fingerprint, stop := range stops {
		if _, stands := standing[fingerprint]; stands || r.lastSeen[fingerprint].IsZero() {
			r.lastSeen[fingerprint] = time.Now()
		} else if mayResume && stop == lease.Contested && time.Since(r.lastSeen[fingerprint]) > window {
			news[fingerprint] = ""
		}
	}
	maps.DeleteFunc(r.lastSeen, func(fingerprint string, _ time.Time) bool { return stops[fingerprint] == "" })
	for fingerprint, record := range r.findings {
		if record.Stopped == undoneByHand || record.Stopped != "" && stops[fingerprint] == lease.Undone {
			news[fingerprint] = lease.Undone
		} else if record.Stopped != "" {
			news[fingerprint] = lease.Contested
		}
	}
	if len(news) == 0 {
		return nil
	}
	if err := lease.SetStops(ctx, client, r.namespace, news); err != nil {
		return ownErrorf("other replicas cannot be told which repairs were undone: %s", lease.Explain(err))
	}
	maps.Copy(r.stops, news)
	maps.DeleteFunc(r.findings, func(_ string, record *attempts) bool { return record.Stopped != "" })
	r.changed = true
	return nil
}

func isUndone(path string) bool {
	return path != "" && apply.SummarizeJournal(path).Reversed > 0
}

// record counts an apply once for each finding that it acted on, and returns those findings.
func (r *repairMemory) record(result *apply.Result, now time.Time) (acted map[string]bool) {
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
			switch record.LastSeen, r.changed = now, true; {
			case outcome.Reverted:
				record.Stopped = doesNotLast
			case outcome.Status == apply.Failed:
				record.Failed = now
			case !acted[fingerprint]:
				record.Times, record.Journal, acted[fingerprint] = append(record.Times, now), result.Journal, true
			}
		}
	}
	return acted
}

// whyStopped is empty for a repair that has not been given up.
func (r *repairMemory) whyStopped(fingerprint string) string {
	switch record := r.findings[fingerprint]; {
	case r.stops[fingerprint] == lease.Contested:
		return doesNotLast
	case r.stops[fingerprint] != "":
		return undoneByHand
	case record != nil:
		return record.Stopped
	}
	return ""
}

func (r *repairMemory) failedLately(fingerprint string, now time.Time) bool {
	record := r.findings[fingerprint]
	return record != nil && now.Sub(record.Failed) < retryFailed
}

// hold says why a finding is not to be repaired now, or is empty.
func (r *repairMemory) hold(finding policy.Finding, now time.Time) string {
	reason := r.whyStopped(finding.Fingerprint)
	if reason == "" && r.failedLately(finding.Fingerprint, now) {
		return "the repair failed a short time ago"
	}
	return reason
}

// stopped returns a finding for each of the given findings whose repair has been given up.
func (r *repairMemory) stopped(found []policy.Finding, run command.Run) (all []policy.Finding) {
	for _, finding := range found {
		reason := r.whyStopped(finding.Fingerprint)
		if reason == "" || finding.Waiver != nil {
			continue
		}
		stop := policy.Finding{
			Rule: undoneRule.Name, Severity: policy.Warning, Fingerprint: finding.Fingerprint + "-undone", Subject: finding.Subject,
			Cause: "A repair is no longer made: " + reason, Evidence: json.RawMessage("{}"), Actions: finding.Actions[:0],
			Message: fmt.Sprintf("watch no longer repairs %s here: %s", finding.Rule, reason),
		}
		if finding.Severity == policy.Error {
			stop.Severity = policy.Error
		}
		stop.Advice, stop.Commands = run.Advise(command.Advice{
			{Text: undoneRule.Fix},
			{Text: "To let watch make the repair again, run:", Commands: []command.Command{lease.Resume(r.namespace, finding.Fingerprint)}},
		})
		all = append(all, stop)
	}
	return all
}
