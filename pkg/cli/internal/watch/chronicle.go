package watch

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/timeline"
)

// chronicle writes a cluster's timeline.
type chronicle struct {
	// directory is empty without --state-dir.
	directory string
	// open holds the start of each finding that the timeline has not ended, so that a restart neither repeats nor loses one.
	open map[string]timeline.Entry
}

func (ch *chronicle) read() error {
	entries, _, err := timeline.Read(ch.directory)
	ch.open = map[string]timeline.Entry{}
	ch.follow(entries)
	if err != nil {
		return ownError{err}
	}
	return nil
}

func (ch *chronicle) follow(entries []timeline.Entry) {
	for _, entry := range entries {
		if entry.Type == timeline.Started {
			ch.open[entry.Fingerprint] = entry
		} else {
			delete(ch.open, entry.Fingerprint)
		}
	}
}

// writeTimeline records one check. A finding from before a restart ends only with a check that could have found it.
func (c *cluster) writeTimeline(objects []diff.Change, transitions []change, whole bool) error {
	ch := &c.chronicle
	if ch.directory == "" {
		return nil
	}
	var entries []timeline.Entry
	now := time.Now().UTC().Truncate(time.Millisecond)
	add := func(entry timeline.Entry) {
		entry.At, entry.Cluster, entry.ClusterUID = now, c.label, c.session.State.Cluster.UID
		entries = append(entries, entry)
	}
	for _, object := range objects {
		for _, sentence := range object.Sentences() {
			add(timeline.Entry{Type: timeline.Changed, Subject: object.Subject, Text: sentence})
		}
	}
	hasEnded := map[string]bool{}
	for _, transition := range transitions {
		hasEnded[transition.finding.Fingerprint] = transition.what != started
	}
	for _, fingerprint := range slices.Sorted(maps.Keys(ch.open)) {
		entry := ch.open[fingerprint]
		if _, stands := c.findings[fingerprint]; !stands && (hasEnded[fingerprint] || whole && !c.skipped[entry.Rule]) {
			entry.Type = timeline.Ended
			add(entry)
		}
	}
	for _, f := range c.status.report.Findings {
		if ch.open[f.Fingerprint].Severity == string(f.Severity) {
			continue
		}
		text := fmt.Sprintf("%s: %s [%s]", f.Subject, f.Message, f.Rule)
		if f.Waiver != nil {
			text += " (waived)"
		}
		add(timeline.Entry{
			Type: timeline.Started, Subject: f.Subject, Text: text, Rule: f.Rule, Severity: string(f.Severity), Fingerprint: f.Fingerprint, CausedBy: f.CausedBy,
		})
	}
	if err := timeline.Append(ch.directory, entries); err != nil {
		return ownErrorf("cannot add to the timeline: %w", err)
	}
	ch.follow(entries)
	return nil
}
