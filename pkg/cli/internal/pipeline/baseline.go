package pipeline

import (
	"context"
	"errors"
	"fmt"

	fastjson "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/diff"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const renewBaseline = "give --baseline a file written by: kubectl openstack check -o json"

// CheckAgainst is Check, but the findings that an earlier report or snapshot has too are known.
func (s *Session) CheckAgainst(ctx context.Context, baseline string) (*policy.Result, error) {
	result, err := s.Check(ctx)
	if err != nil {
		return nil, err
	}
	earlier, err := s.readBaseline(ctx, baseline, diff.EarlierOf(result.Findings))
	if err != nil {
		return nil, fmt.Errorf("cannot use the baseline %s: %w", baseline, err)
	}
	markKnown(result, earlier, "The baseline "+baseline+" has this finding too.")
	return result, nil
}

// markKnown keeps the findings that an earlier check covers from counting for the verdict, and tells of the others what they were.
func markKnown(result *policy.Result, earlier diff.Earlier, reason string) {
	result.KnownBecause = reason
	for i, finding := range result.Findings {
		if earlier.Covers(finding) {
			result.Findings[i].Known = finding.Waiver == nil
		} else {
			result.Findings[i].Was = earlier.Was(finding)
		}
	}
}

// readBaseline keeps of a report only the findings that today's has too, so that a large one takes little memory.
func (s *Session) readBaseline(ctx context.Context, path string, today diff.Earlier) (diff.Earlier, error) {
	text, err := textfile.Read(path, textfile.MaxDocument)
	if err == nil {
		text, err = textfile.ToJSON(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; %s", err, renewBaseline)
	}
	earlier := diff.Earlier{}
	var document struct {
		textfile.Header
		Cluster  snapshot.Cluster `json:"cluster"`
		Cloud    snapshot.Cloud   `json:"cloud"`
		Findings []findingSlot    `json:"findings"`
	}
	keep := fastjson.UnmarshalFromFunc(func(decoder *jsontext.Decoder, _ *findingSlot) error {
		var finding policy.Finding
		if err := fastjson.UnmarshalDecode(decoder, &finding); err != nil {
			return err
		}
		if finding.Fingerprint == "" || finding.Severity.Rank() < 0 {
			return errors.New("it is no finding")
		}
		if _, wanted := today[finding.Fingerprint]; wanted {
			earlier[finding.Fingerprint] = finding
		}
		return nil
	})
	if err := fastjson.Unmarshal(text, &document, fastjson.WithUnmarshalers(keep), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("%s; %s", textfile.Damage(err, "report"), renewBaseline)
	}
	if document.APIVersion != snapshot.APIVersion || document.Kind != "Report" && document.Kind != "Snapshot" {
		return nil, errors.New("it is not a report or a snapshot; " + renewBaseline)
	}
	// Findings are known by their objects' names, so another cluster's would hide this one's.
	side := diff.Side{Cluster: s.State.Cluster, Cloud: s.State.Cloud}
	if mismatch := side.Mismatch(diff.Side{Cluster: document.Cluster, Cloud: document.Cloud}); mismatch != "" {
		return nil, fmt.Errorf("the baseline and this check are of %s; choose the baseline's cluster with --context, or %s", mismatch, renewBaseline)
	}
	if document.Kind == "Report" {
		return earlier, nil
	}
	state, err := snapshot.Parse(text)
	if err != nil {
		return nil, err
	}
	result, err := s.With(state).Check(ctx)
	if err != nil {
		return nil, err
	}
	return diff.EarlierOf(result.Findings), nil
}

// findingSlot stands for a finding that was read and not stored.
type findingSlot struct{}
