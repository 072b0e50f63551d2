// Package timeline keeps what watch saw happen, and joins it with the journals of repairs.
package timeline

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Type is what happened.
type Type string

// A finding starts and ends, an object is changed, and a repair is made or undone.
const (
	Started  Type = "started"
	Ended    Type = "ended"
	Changed  Type = "changed"
	Repaired Type = "repaired"
	Undone   Type = "undone"
)

// Entry is one thing that happened.
type Entry struct {
	At         time.Time    `json:"at"`
	Cluster    string       `json:"cluster"`
	ClusterUID string       `json:"clusterUID,omitempty"`
	Type       Type         `json:"type"`
	Subject    snapshot.Ref `json:"subject"`
	Text       string       `json:"text"`

	// The start and the end of a finding have these.
	Rule        string   `json:"rule,omitempty"`
	Severity    string   `json:"severity,omitempty"`
	Fingerprint string   `json:"fingerprint,omitempty"`
	CausedBy    []string `json:"caused_by,omitempty"`

	// A repair and an undo have these. Findings holds the fingerprints that the repair was for.
	User     string   `json:"user,omitempty"`
	Host     string   `json:"host,omitempty"`
	Findings []string `json:"findings,omitempty"`
	Journal  string   `json:"journal,omitempty"`
}

const (
	// The files hold JSON lines, but every *.jsonl in a state directory is a journal.
	currentFile = "timeline.log"
	// The current file replaces the older one once it has fileBytes.
	olderFile = "timeline.1.log"
	fileBytes = 16 << 20
)

// Append adds to the timeline in a cluster's directory.
func Append(directory string, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	// The empty line ends one that a kill or a full disk has cut short.
	text := bytes.NewBufferString("\n")
	for _, entry := range entries {
		if err := json.NewEncoder(text).Encode(entry); err != nil {
			return err
		}
	}
	path, err := filepath.Join(directory, currentFile), os.MkdirAll(directory, 0o700)
	if info, statErr := os.Stat(path); statErr == nil && info.Size() > fileBytes {
		err = os.Rename(path, filepath.Join(directory, olderFile))
	}
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600) //nolint:gosec // the user names the directory
	if err != nil {
		return err
	}
	_, err = text.WriteTo(file)
	return errors.Join(err, file.Close())
}

// Read returns the timeline in a cluster's directory, oldest first, and counts the lines that are damaged.
func Read(directory string) (entries []Entry, damaged int, err error) {
	for _, name := range []string{olderFile, currentFile} {
		path := filepath.Join(directory, name)
		text, err := textfile.Read(path, textfile.MaxDocument)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, textfile.ErrEmpty) {
			return nil, 0, fmt.Errorf("cannot read %s: %w", path, err)
		}
		for line := range bytes.Lines(text) {
			var entry Entry
			switch {
			case len(bytes.TrimSpace(line)) == 0:
			case json.Unmarshal(line, &entry) != nil || entry.Type == "":
				damaged++
			default:
				entries = append(entries, entry)
			}
		}
	}
	return entries, damaged, nil
}
