package apply

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const journalKind = "Journal"

// Header is a journal's first line.
type Header struct {
	textfile.Header
	Cluster snapshot.Cluster `json:"cluster"`
	Cloud   snapshot.Cloud   `json:"cloud"`
	// LeaseNamespace is set in a journal of watch. An undo tells watch through the Lease there.
	LeaseNamespace string `json:"leaseNamespace,omitempty"`
}

// Event is what an entry records.
type Event string

const (
	begins   Event = "begin"
	ends     Event = "end"
	reversed Event = "reversed"
)

// Certainty says whether we changed the target: yes, no or maybe.
type Certainty string

const (
	yes   Certainty = "yes"
	no    Certainty = "no"
	maybe Certainty = "maybe"
)

// Entry is any further line. The entries of one action share a number.
type Entry struct {
	Event  Event     `json:"event"`
	Number int       `json:"number"`
	Time   time.Time `json:"time"`

	// A begin has the action, what reverses it, the numbers of the actions that it followed, and in an undo the one it reverses.
	Action      *verbs.Action `json:"action,omitempty"`
	Description string        `json:"description,omitempty"`
	Inverse     *verbs.Action `json:"inverse,omitempty"`
	After       []int         `json:"after,omitempty"`
	Reverses    int           `json:"reverses,omitempty"`
	// A begin also says who made the change and on which host, has the fingerprints of the findings that called for it, and tells of the first.
	User     string   `json:"user,omitempty"`
	Host     string   `json:"host,omitempty"`
	Findings []string `json:"findings,omitempty"`
	Why      string   `json:"why,omitempty"`

	// An end has the outcome, and the ID of what was created.
	Changed Certainty `json:"changed,omitempty"`
	Created string    `json:"created,omitempty"`
	Error   string    `json:"error,omitempty"`
}

// Journal is a file of JSON lines that only grows. It is not created until there is a write to record.
type Journal struct {
	Header
	path    string
	entries []Entry
	last    int
	// untidy is set for a file that cannot be added to as it is: new, torn by a kill, or saved by an editor.
	untidy bool
	file   *os.File
	locks  []*flock.Flock
}

// OpenJournal returns the journal at a path for adding to. One that exists must be of the same cluster and project.
func OpenJournal(path string, cluster snapshot.Cluster, cloud snapshot.Cloud) (*Journal, error) {
	j, err := ReadJournal(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, textfile.ErrEmpty) {
		header := Header{Header: textfile.Header{APIVersion: snapshot.APIVersion, Kind: journalKind}, Cluster: cluster, Cloud: cloud}
		return &Journal{Header: header, path: path, untidy: true}, nil
	}
	if err != nil {
		return nil, err
	}
	return j, plan.SameTarget("journal", j.Cluster, j.Cloud, cluster, cloud)
}

// reload reads what another process has added since the journal was opened, and reports whether there was anything.
func (j *Journal) reload() (changed bool, err error) {
	current, err := OpenJournal(j.path, j.Cluster, j.Cloud)
	if err != nil {
		return false, fmt.Errorf("cannot add to the journal %s: %w; give --journal a new file", j.path, err)
	}
	changed = len(current.entries) != len(j.entries)
	j.entries, j.last, j.untidy = current.entries, current.last, current.untidy
	return changed, nil
}

// ReadJournal reads the journal at a path.
func ReadJournal(path string) (*Journal, error) {
	text, err := textfile.Read(path, textfile.MaxDocument)
	if err != nil {
		return nil, err
	}
	j, err := parseJournal(text)
	if err != nil {
		return nil, err
	}
	tidy, err := j.text()
	info, statErr := os.Stat(path)
	j.path, j.untidy = path, statErr != nil || info.Size() != int64(len(tidy)) || !bytes.Equal(text, tidy)
	return j, err
}

// parseJournal drops a last entry that is cut short. If that was a begin, its write was never sent.
func parseJournal(text []byte) (*Journal, error) {
	// A crash can leave zeros where the last write was to go.
	text = bytes.TrimRight(text, " \t\r\n\x00\x1a")
	if len(text) == 0 {
		return nil, textfile.ErrEmpty
	}
	decoder, j := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowInvalidUTF8(true)), &Journal{}
	if err := fastjson.UnmarshalDecode(decoder, &j.Header); err != nil {
		return nil, errors.New(textfile.Damage(err, journalKind))
	}
	if err := j.Check(snapshot.APIVersion, journalKind); err != nil {
		return nil, err
	}
	for {
		var entry Entry
		switch err := fastjson.UnmarshalDecode(decoder, &entry, textfile.AnyTime); {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			j.entries = untangle(j.entries)
			for _, entry := range j.entries {
				j.last = max(j.last, entry.Number)
			}
			_, err := j.records()
			return j, err
		case err != nil:
			return nil, fmt.Errorf("in entry %d, %s", len(j.entries)+1, textfile.Damage(err, "journal entry"))
		}
		j.entries = append(j.entries, entry)
	}
}

func (j *Journal) text() ([]byte, error) {
	header, err := lines([]Header{j.Header})
	if err != nil {
		return nil, err
	}
	entries, err := lines(j.entries)
	return append(header, entries...), err
}

func lines[T any](values []T) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
	}
	return buffer.Bytes(), nil
}

func (j *Journal) nextNumber() int {
	j.last++
	return j.last
}

// append returns once the entries are on disk.
func (j *Journal) append(entries ...Entry) error {
	if len(entries) == 0 {
		return nil
	}
	for i := range entries {
		entries[i].Time = time.Now().UTC().Truncate(time.Millisecond)
	}
	text, err := lines(entries)
	if err == nil && j.file == nil {
		err = j.open()
	}
	if err == nil {
		_, err = j.file.Write(text)
	}
	if err == nil {
		err = j.file.Sync()
	}
	if err != nil {
		return j.writeError(err)
	}
	j.entries = append(j.entries, entries...)
	return nil
}

func (j *Journal) writeError(err error) error {
	return fmt.Errorf("cannot write the journal %s, and nothing is changed without it: %w; use a file that you can write to (--journal FILE)", j.path, err)
}

func (j *Journal) open() (err error) {
	if j.untidy {
		if err := j.rewrite(); err != nil {
			return err
		}
	}
	j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	return err
}

func (j *Journal) rewrite() error {
	text, err := j.text()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(j.path), 0o700); err != nil {
		return err
	}
	if err := textfile.Write(j.path, func(out io.Writer) error { _, err := out.Write(text); return err }); err != nil {
		return err
	}
	// The file's name must outlive a crash too. Windows cannot sync a directory, and does not need to.
	if directory, err := os.Open(filepath.Dir(j.path)); err == nil {
		_, _ = directory.Sync(), directory.Close()
	}
	return nil
}

// Close releases the file, and lets the next apply start. Every entry is on disk already.
func (j *Journal) Close() {
	if j.file != nil {
		_ = j.file.Close()
	}
	for _, lock := range slices.Backward(j.locks) {
		releaseLock(lock)
	}
	j.file, j.locks = nil, nil
}
