package apply

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

const journalSuffix = ".jsonl"

// stateDirectory is where the plugin keeps the user's journals and locks.
func stateDirectory() (string, error) {
	const own = "kubectl-openstack"
	if directory := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(directory) {
		return filepath.Join(directory, own), nil
	}
	if runtime.GOOS == "windows" {
		directory, err := os.UserCacheDir()
		return filepath.Join(directory, own), err
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state", own), err
}

// JournalDirectory is where journals go unless the user names another place.
func JournalDirectory() (string, error) {
	directory, err := stateDirectory()
	if err != nil {
		return "", fmt.Errorf("there is no place for the journal: %w; give --journal FILE", err)
	}
	return filepath.Join(directory, "journals"), nil
}

// NewJournalPath names a new journal in a directory, or with "" in JournalDirectory. The names sort by time.
func NewJournalPath(directory string) (path string, err error) {
	if directory == "" {
		directory, err = JournalDirectory()
	}
	return filepath.Join(directory, time.Now().UTC().Format("20060102-150405")+"-"+strings.ToLower(rand.Text()[:6])+journalSuffix), err
}

// JournalSummary tells of one journal without its entries.
type JournalSummary struct {
	Header `json:"-"`

	Path    string `json:"path"`
	Context string `json:"context"`
	Project string `json:"project"`
	// Time is that of the last change that an apply made.
	Time time.Time `json:"time,omitzero"`
	// Reversible and Permanent count the changes that still stand, and Reversed those that an undo has reversed.
	Reversible int `json:"reversible"`
	Permanent  int `json:"permanent"`
	Reversed   int `json:"reversed"`
	// Error says why the file cannot be read.
	Error string `json:"error,omitempty"`
}

// ListJournals summarizes the journals in a directory and below it, oldest first.
func ListJournals(directory string) ([]JournalSummary, error) {
	summaries := []JournalSummary{}
	err := fs.WalkDir(os.DirFS(directory), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(name, journalSuffix) {
			summaries = append(summaries, SummarizeJournal(filepath.Join(directory, name)))
		}
		// A volume's lost+found is not ours to read.
		if name != "." && errors.Is(err, fs.ErrPermission) || errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	slices.SortStableFunc(summaries, func(a, b JournalSummary) int { return a.Time.Compare(b.Time) })
	return summaries, err
}

// SummarizeJournal tells of the journal at a path.
func SummarizeJournal(path string) JournalSummary {
	summary := JournalSummary{Path: path}
	if info, err := os.Stat(path); err == nil {
		summary.Time = info.ModTime().UTC()
	}
	journal, err := ReadJournal(path)
	var records []*record
	if err == nil {
		records, err = journal.records()
	}
	if err != nil {
		summary.Error = err.Error()
		return summary
	}
	summary.Header, summary.Context, summary.Project = journal.Header, journal.Cluster.Context, journal.Cloud.ProjectName
	for _, r := range records {
		if r.begin.Reverses == 0 {
			summary.Time = r.begin.Time
		}
		if r.reversed {
			summary.Reversed++
		}
	}
	reversal := journal.reversalOf(records)
	summary.Reversible, summary.Permanent = len(reversal.Actions), len(reversal.Held)
	return summary
}

// Writes returns the first entry of each action that has or may have changed something, with Changed set.
// An entry of an undo has the findings of the change that it reverses.
func (j *Journal) Writes() (writes []Entry) {
	// Reading the journal has validated its entries.
	records, _ := j.records()
	findings := map[int][]string{}
	for _, r := range records {
		write := r.begin
		if write.Reverses != 0 {
			write.Findings = findings[write.Reverses]
		}
		if findings[write.Number], write.Changed = write.Findings, r.changed; r.changed != no {
			writes = append(writes, write)
		}
	}
	return writes
}
