package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Trace is the document that `trace` prints.
type Trace struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	TakenAt    time.Time        `json:"takenAt"`
	Cluster    snapshot.Cluster `json:"cluster"`
	Cloud      snapshot.Cloud   `json:"cloud"`
	trace.Answer
}

// NewTrace describes the path of one connection.
func NewTrace(state *snapshot.Snapshot, answer *trace.Answer) *Trace {
	return &Trace{
		APIVersion: snapshot.APIVersion, Kind: "Trace", TakenAt: state.TakenAt,
		Cluster: state.Cluster, Cloud: state.Cloud, Answer: *answer,
	}
}

var verdictColors = map[trace.Verdict]color{trace.Delivered: green, trace.Pass: green, trace.Blocked: red, trace.Unknown: yellow}

// Table writes the trace for a person.
func (t *Trace) Table(out io.Writer, style Style) error {
	p := newPage(out, style)
	title := "From " + endText(t.From) + " to " + endText(t.To)
	if t.Traffic != "" {
		title += ": " + t.Traffic
	}
	p.line(bold, title)
	p.blank()
	stepWidth := 0
	for _, hop := range slices.Concat(t.Hops, t.Reply) {
		stepWidth = max(stepWidth, len(hop.Step))
	}
	p.hops(t.Hops, stepWidth)
	if len(t.Reply) > 0 {
		p.blank()
		p.line(bold, "On the way back")
		p.hops(t.Reply, stepWidth)
	}
	p.blank()
	p.line(t.conclusion())
	for _, note := range t.Notes {
		p.line(dim, note)
	}
	return p.Flush()
}

func endText(end trace.Place) string {
	var details []string
	if end.Address != "" && end.Address != end.End {
		details = append(details, end.Address)
	}
	if end.Node != "" && end.End != "node/"+end.Node {
		details = append(details, "on "+end.Node)
	}
	if len(details) == 0 {
		return end.End
	}
	return end.End + " (" + strings.Join(details, " ") + ")"
}

func (p *page) hops(hops []trace.Hop, stepWidth int) {
	for _, hop := range hops {
		label := fmt.Sprintf("  %-7s  %-*s  ", hop.Verdict, stepWidth, hop.Step)
		text := hop.Detail
		if hop.Object != nil {
			text = hop.Object.String() + ": " + text
		}
		p.item(verdictColors[hop.Verdict], label, plain, text)
		if hop.Fix == "" {
			continue
		}
		p.item(bold, fmt.Sprintf("%*s  ", len(label)-2, "fix"), plain, hop.Fix)
		for _, line := range hop.Spec {
			p.verbatim(len(label), line)
		}
		for _, command := range hop.Commands {
			p.command(len(label), command)
		}
	}
}

func (t *Trace) conclusion() (color, string) {
	switch {
	case t.Verdict == trace.Blocked && len(withVerdict(t.Hops, trace.Blocked)) == 0:
		return red, "Blocked, on the way back."
	case t.Verdict == trace.Blocked:
		return red, "Blocked, by " + count(len(withVerdict(slices.Concat(t.Hops, t.Reply), trace.Blocked)), "hop") + "."
	case t.Verdict == trace.Unknown:
		return yellow, "Unknown: no hop is known to block it, but not every hop can be judged."
	default:
		return green, "Delivered."
	}
}

func withVerdict(hops []trace.Hop, verdict trace.Verdict) []trace.Hop {
	return slices.DeleteFunc(slices.Clone(hops), func(hop trace.Hop) bool { return hop.Verdict != verdict })
}
