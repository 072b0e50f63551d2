package report

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/timeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// History writes a timeline for a person.
func History(out io.Writer, style Style, h *timeline.History) error {
	p := newPage(out, style)
	ofSeveral := slices.ContainsFunc(h.Entries, func(entry timeline.Entry) bool { return entry.Cluster != h.Entries[0].Cluster })
	shown := h.Entries
	if !style.Wide {
		shown = withoutEffects(shown)
	}
	for i, day := range groupBy(shown, func(entry timeline.Entry) string { return entry.At.UTC().Format(time.DateOnly) }) {
		title := day[0].At.UTC().Format(time.DateOnly) + " UTC"
		if !ofSeveral {
			title = "Cluster " + day[0].Cluster + ", " + title
		}
		if i > 0 {
			p.blank()
		}
		p.line(bold, title)
		for _, entry := range day {
			look, text := plain, entry.Text
			if entry.Type == timeline.Started {
				look, text = severityColor(policy.Severity(entry.Severity)), entry.Severity+": "+text
			}
			if ofSeveral {
				text = "in " + entry.Cluster + ", " + text
			}
			if style.Wide && entry.Journal != "" {
				text += " (" + entry.Journal + ")"
			}
			p.item(look, fmt.Sprintf("  %s  %-10s", entry.At.UTC().Format(time.TimeOnly), entry.Type), plain, text)
		}
	}
	if len(h.Entries) == 0 {
		p.line(plain, "The history has no such entries.")
	}
	if hidden := len(h.Entries) - len(shown); hidden > 0 {
		p.line(plain, fmt.Sprintf("Not shown: %s about the effects of these findings. To see them, add -o wide.", count(hidden, "line")))
	}
	for _, notice := range h.Notices {
		p.line(yellow, notice)
	}
	return p.Flush()
}

// withoutEffects leaves out an effect that starts or ends together with a cause on the same object.
// An effect whose start is shown keeps its end, or the reader would take the effect to go on.
func withoutEffects(entries []timeline.Entry) []timeline.Entry {
	key := func(entry timeline.Entry, fingerprint string) string {
		return fmt.Sprint(entry.At.UnixMilli(), entry.Cluster, entry.Type, entry.Subject.Key(), fingerprint)
	}
	told := map[string]bool{}
	for _, entry := range entries {
		told[key(entry, entry.Fingerprint)] = true
	}
	var shown []timeline.Entry
	open := map[[2]string]bool{}
	for _, entry := range entries {
		finding := [2]string{entry.Cluster, entry.Fingerprint}
		if open[finding] || !slices.ContainsFunc(entry.CausedBy, func(cause string) bool { return told[key(entry, cause)] }) {
			shown = append(shown, entry)
			open[finding] = entry.Type == timeline.Started
		}
	}
	return shown
}
