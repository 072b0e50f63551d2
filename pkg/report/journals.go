package report

import (
	"cmp"
	"fmt"
	"io"
	"text/tabwriter"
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
	table := tabwriter.NewWriter(p, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintln(table, "TIME (UTC)\tCONTEXT\tPROJECT\tCAN UNDO\tCANNOT UNDO\tUNDONE\tJOURNAL")
	for _, j := range l.Journals {
		counts := fmt.Sprintf("%d\t%d\t%d", j.Reversible, j.Permanent, j.Reversed)
		if j.Error != "" {
			counts = "?\t?\t?"
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", j.Time.UTC().Format(time.DateTime),
			Escape(cmp.Or(j.Context, "<none>")), Escape(cmp.Or(j.Project, "<none>")), counts, Escape(j.Path))
	}
	_ = table.Flush()
	var warnings []string
	for _, j := range l.Journals {
		if j.Error != "" {
			warnings = append(warnings, fmt.Sprintf("cannot read %s: %s", j.Path, j.Error))
		}
	}
	p.warnings(warnings)
	p.blank()
	p.line(plain, "To see what an undo would do: kubectl openstack undo JOURNAL")
	return p.Flush()
}
