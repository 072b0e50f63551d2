package timeline

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const kind = "History"

// History is the document that `history` prints.
type History struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Entries has the oldest first.
	Entries []Entry  `json:"entries"`
	Notices []string `json:"notices"`
}

// Load reads a state directory of watch, or that of one cluster in it.
func Load(directory string) (*History, error) {
	children, err := os.ReadDir(directory)
	if err != nil {
		return nil, fmt.Errorf("%w; give the directory that watch --state-dir writes", err)
	}
	h, isState := &History{APIVersion: snapshot.APIVersion, Kind: kind, Entries: []Entry{}, Notices: []string{}}, false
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
	journals, err := apply.ListJournals(directory)
	if err != nil {
		return nil, fmt.Errorf("cannot list the journals in %s: %w", directory, err)
	}
	if h.addRepairs(journals); !isState && len(h.Entries) == 0 {
		return nil, fmt.Errorf("%s holds no history; give the directory that watch --state-dir writes", directory)
	}
	return h, nil
}

// Parse reads what `history -o json` has printed.
func Parse(text []byte) (*History, error) {
	h := &History{Entries: []Entry{}, Notices: []string{}}
	document, err := textfile.ToJSON(text)
	if err == nil {
		err = json.Unmarshal(document, h)
	}
	if err != nil || h.Kind != kind {
		return nil, errors.New("it is not a History; give the output of: kubectl openstack history DIR -o json")
	}
	return h, nil
}

// AddOwnRepairs adds what the user's own journals say about the same clusters.
func (h *History) AddOwnRepairs() {
	// A user with no home has no journals.
	if directory, err := apply.JournalDirectory(); err == nil {
		journals, _ := apply.ListJournals(directory)
		names := h.clusterNames()
		h.addRepairs(slices.DeleteFunc(journals, func(j apply.JournalSummary) bool { return names[j.Cluster.UID] == "" }))
	}
}

// clusterNames goes by UID.
func (h *History) clusterNames() map[string]string {
	names := map[string]string{}
	for _, entry := range h.Entries {
		if entry.ClusterUID != "" {
			names[entry.ClusterUID] = entry.Cluster
		}
	}
	return names
}

// addRepairs leaves out a repair that the history has already.
func (h *History) addRepairs(journals []apply.JournalSummary) {
	names, known := h.clusterNames(), map[string]bool{}
	for _, entry := range h.Entries {
		known[fmt.Sprint(entry.At.UnixMilli(), entry.Text)] = true
	}
	for _, summary := range journals {
		journal, err := apply.ReadJournal(summary.Path)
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
			if !known[fmt.Sprint(entry.At.UnixMilli(), entry.Text)] {
				h.Entries = append(h.Entries, entry)
			}
		}
	}
	slices.SortStableFunc(h.Entries, func(a, b Entry) int { return a.At.Compare(b.At) })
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
