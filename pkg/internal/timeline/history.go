package timeline

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// History is the document that `history` prints.
type History struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Entries has the oldest first.
	Entries []Entry  `json:"entries"`
	Notices []string `json:"notices"`
}

// Load reads a state directory of watch, or that of one cluster in it. It adds the user's own repairs of the same clusters.
func Load(directory string) (*History, error) {
	children, err := os.ReadDir(directory)
	if err != nil {
		return nil, fmt.Errorf("%w; give the directory that watch --state-dir writes", err)
	}
	h, isState := &History{APIVersion: snapshot.APIVersion, Kind: "History", Entries: []Entry{}, Notices: []string{}}, false
	places := []string{directory}
	for _, child := range children {
		if child.IsDir() && child.Name() != "lost+found" {
			places = append(places, filepath.Join(directory, child.Name()))
		}
	}
	for _, place := range places {
		entries, damaged, err := Read(place)
		if err != nil {
			return nil, err
		}
		if damaged > 0 {
			h.Notices = append(h.Notices, fmt.Sprintf("The timeline in %s has damaged lines, which are left out: %d.", place, damaged))
		}
		_, err = os.Stat(filepath.Join(place, "snapshots"))
		if err == nil && len(entries) == 0 {
			h.Notices = append(h.Notices, place+" has snapshots and no timeline, so only its repairs are shown. The command diff compares the snapshots.")
		}
		h.Entries, isState = append(h.Entries, entries...), isState || err == nil || len(entries)+damaged > 0
	}
	if err := h.addRepairs(directory); err != nil {
		return nil, err
	}
	if !isState && len(h.Entries) == 0 {
		return nil, fmt.Errorf("%s holds no history; give the directory that watch --state-dir writes", directory)
	}
	slices.SortStableFunc(h.Entries, func(a, b Entry) int { return a.At.Compare(b.At) })
	return h, nil
}

func (h *History) addRepairs(directory string) error {
	names := map[string]string{}
	for _, entry := range h.Entries {
		names[cmp.Or(entry.ClusterUID, entry.Cluster)] = entry.Cluster
	}
	journals, err := apply.ListJournals(directory)
	if err != nil {
		return fmt.Errorf("cannot list the journals in %s: %w", directory, err)
	}
	// A user with no home has no journals.
	if own, err := apply.JournalDirectory(); err == nil {
		others, _ := apply.ListJournals(own)
		journals = append(journals, slices.DeleteFunc(others, func(j apply.JournalSummary) bool { return names[j.Cluster.UID] == "" })...)
	}
	seen := map[string]bool{}
	for _, summary := range journals {
		path, _ := filepath.Abs(summary.Path)
		if seen[path] {
			continue
		}
		seen[path] = true
		journal, err := apply.ReadJournal(path)
		if err != nil {
			h.Notices = append(h.Notices, fmt.Sprintf("The journal %s is left out: %v.", summary.Path, err))
			continue
		}
		cluster := journal.Cluster
		for _, write := range journal.Writes() {
			entry := Entry{
				At: write.Time, Cluster: cmp.Or(names[cluster.UID], cluster.Context, cluster.UID), ClusterUID: cluster.UID, Type: Repaired,
				Subject: write.Action.Target, Text: describe(write), User: write.User, Host: write.Host, Findings: write.Findings, Journal: summary.Path,
			}
			if write.Reverses != 0 {
				entry.Type = Undone
			}
			h.Entries = append(h.Entries, entry)
		}
	}
	return nil
}

func describe(write apply.Entry) string {
	text := write.Action.Target.String() + ": " + write.Description
	if write.Changed != "yes" {
		text += " (it may not have been made)"
	}
	if write.User != "" {
		text += fmt.Sprintf(", by %s on %s", write.User, write.Host)
	}
	if write.Reverses == 0 && write.Why != "" {
		text += ", for " + write.Why
	}
	return text
}

// About keeps the story of some objects: their findings with the causes, the changes seen in the same checks, and the repairs of those findings.
func (h *History) About(isMeant func(snapshot.Ref) bool) {
	type inCluster struct{ cluster, key string }
	findings, checks := map[inCluster]bool{}, map[inCluster]bool{}
	for grown := true; grown; {
		before := len(findings)
		for _, entry := range h.Entries {
			if entry.Fingerprint != "" && (isMeant(entry.Subject) || findings[inCluster{entry.Cluster, entry.Fingerprint}]) {
				checks[inCluster{entry.Cluster, entry.At.String()}] = true
				for _, fingerprint := range slices.Concat(entry.CausedBy, []string{entry.Fingerprint}) {
					findings[inCluster{entry.Cluster, fingerprint}] = true
				}
			}
		}
		grown = len(findings) > before
	}
	h.Entries = slices.DeleteFunc(h.Entries, func(entry Entry) bool {
		isTold := func(fingerprint string) bool { return findings[inCluster{entry.Cluster, fingerprint}] }
		isBeside := entry.Type == Changed && checks[inCluster{entry.Cluster, entry.At.String()}]
		return !isMeant(entry.Subject) && !isTold(entry.Fingerprint) && !slices.ContainsFunc(entry.Findings, isTold) && !isBeside
	})
}
