package report_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/timeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestAHistoryFoldsOnlyTheEffectsOnTheSameObject(t *testing.T) {
	node, service := snapshot.Ref{Kind: "Node", Name: "a"}, snapshot.Ref{Kind: "Service", Name: "b"}
	history := &timeline.History{Entries: []timeline.Entry{
		{Type: timeline.Started, Subject: node, Fingerprint: "1", Text: "the cause"},
		{Type: timeline.Started, Subject: node, Fingerprint: "2", Text: "own effect", CausedBy: []string{"1"}},
		{Type: timeline.Started, Subject: service, Fingerprint: "3", Text: "other effect", CausedBy: []string{"1"}},
	}}
	for _, wide := range []bool{false, true} {
		var out strings.Builder
		err := report.History(&out, report.Style{Wide: wide}, history)
		if text := out.String(); err != nil || strings.Contains(text, "own effect") != wide || !strings.Contains(text, "other effect") {
			t.Errorf("wide %t: %v\n%s", wide, err, text)
		}
	}
}

func TestAnEffectWhoseStartIsShownKeepsItsEnd(t *testing.T) {
	node, cause := snapshot.Ref{Kind: "Node", Name: "a"}, []string{"1"}
	history := &timeline.History{Entries: []timeline.Entry{
		{At: time.Unix(1, 0), Type: timeline.Started, Subject: node, Fingerprint: "1", Text: "the cause"},
		{At: time.Unix(1, 0), Type: timeline.Started, Subject: node, Fingerprint: "2", Text: "early effect", CausedBy: cause},
		{At: time.Unix(2, 0), Type: timeline.Started, Subject: node, Fingerprint: "3", Text: "late effect", CausedBy: cause},
		{At: time.Unix(3, 0), Type: timeline.Ended, Subject: node, Fingerprint: "1", Text: "the cause"},
		{At: time.Unix(3, 0), Type: timeline.Ended, Subject: node, Fingerprint: "2", Text: "early effect", CausedBy: cause},
		{At: time.Unix(3, 0), Type: timeline.Ended, Subject: node, Fingerprint: "3", Text: "late effect", CausedBy: cause},
	}}
	var out strings.Builder
	err := report.History(&out, report.Style{}, history)
	if text := out.String(); err != nil || strings.Contains(text, "early effect") || strings.Count(text, "late effect") != 2 {
		t.Errorf("%v\n%s", err, text)
	}
}
