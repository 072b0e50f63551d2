package report

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// JournalList is the document of undo without a journal.
type JournalList struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Directory  string `json:"directory"`
	// Journals has the oldest first.
	Journals []apply.JournalSummary `json:"journals"`
	// Flags, ready for a shell, complete the command that the table suggests.
	Flags []string `json:"-"`
}

// NewJournalList returns the document for the journals of a directory.
func NewJournalList(directory string, journals []apply.JournalSummary) JournalList {
	return JournalList{APIVersion: snapshot.APIVersion, Kind: "JournalList", Directory: directory, Journals: journals}
}

// Table writes the list for a person. It never shortens a path, since the path is there to be copied.
func (l JournalList) Table(out io.Writer, style Style) error {
	p := newPage(out, style)
	if len(l.Journals) == 0 {
		p.verbatim(0, "There are no journals in "+l.Directory+".")
		return p.Flush()
	}
	rows := [][]string{{"TIME (UTC)", "CONTEXT", "PROJECT", "CAN UNDO", "CANNOT UNDO", "UNDONE", "JOURNAL"}}
	var warnings []string
	for _, j := range l.Journals {
		can, cannot, undone := strconv.Itoa(j.Reversible), strconv.Itoa(j.Permanent), strconv.Itoa(j.Reversed)
		if j.Error != "" {
			can, cannot, undone = "?", "?", "?"
			warnings = append(warnings, fmt.Sprintf("cannot read %s: %s", j.Path, j.Error))
		}
		rows = append(rows, []string{j.Time.UTC().Format(time.DateTime), cmp.Or(j.Context, noneText), cmp.Or(j.Project, noneText), can, cannot, undone, j.Path})
	}
	if err := columns(p, rows); err != nil {
		return err
	}
	p.warnings(warnings)
	p.blank()
	p.line(plain, "To see what an undo would do:")
	p.command(2, strings.Join(append([]string{"kubectl openstack undo JOURNAL"}, l.Flags...), " "))
	return p.Flush()
}
