package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	strictjson "github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// reported is a finding as a rule writes it.
type reported struct {
	Subject     snapshot.Ref      `json:"subject"`
	Message     string            `json:"message"`
	Advice      command.Advice    `json:"advice"`
	Commands    []command.Command `json:"commands"`
	Cause       string            `json:"cause"`
	Key         json.RawMessage   `json:"key"`
	Severity    Severity          `json:"severity"`
	Evidence    json.RawMessage   `json:"evidence"`
	Actions     []verbs.Action    `json:"actions"`
	Patch       json.RawMessage   `json:"patch"`
	Transition  string            `json:"transition"`
	CausedBy    []link            `json:"caused_by"`
	Explains    []link            `json:"explains"`
	RuledOut    map[string]string `json:"ruled_out"`
	Contradicts []keyedLink       `json:"contradicts"`
}

func (r *Rule) readFindings(term *ast.Term, state *snapshot.Snapshot, run command.Run) ([]linkedFinding, error) {
	var raws []reported
	if err := decodeSet(term, "finding", &raws); err != nil {
		return nil, fmt.Errorf("%w; a finding has subject, message, and optionally advice, commands, cause, key, severity, evidence, actions, caused_by, explains and contradicts", err)
	}
	slices.SortStableFunc(raws, func(a, b reported) int {
		return cmp.Or(
			strings.Compare(a.Subject.Kind, b.Subject.Kind), strings.Compare(a.Subject.Namespace, b.Subject.Namespace),
			strings.Compare(a.Subject.Name, b.Subject.Name), strings.Compare(a.Subject.ID, b.Subject.ID),
			strings.Compare(string(a.Key), string(b.Key)))
	})
	findings := make([]linkedFinding, len(raws))
	repeats := map[string]int{}
	for i, raw := range raws {
		finding, err := r.complete(raw, state)
		if err != nil {
			return nil, fmt.Errorf("its finding on %s: %w", raw.Subject, err)
		}
		finding.Advice, finding.Commands = run.Advise(r.adviceFor(raw, finding))
		identity := fmt.Sprintf("%s\x00%s\x00%s", r.Name, raw.Subject.Key(), raw.Key)
		sum := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", identity, repeats[identity]))
		repeats[identity]++
		finding.Fingerprint = hex.EncodeToString(sum[:8])
		findings[i] = linkedFinding{Finding: finding, causedBy: raw.CausedBy, explains: raw.Explains, ruledOut: raw.RuledOut, key: string(raw.Key), contradicts: raw.Contradicts}
	}
	return findings, nil
}

// adviceFor falls back on the rule's own fix, and then on the command that repairs.
func (r *Rule) adviceFor(raw reported, finding Finding) command.Advice {
	advice := slices.DeleteFunc(raw.Advice, func(hint command.Hint) bool { return hint.Text == "" })
	if r.Origin == builtInOrigin {
		// These rules give each line as a step. So a line break comes from a name, and what follows it could pass for a command.
		for i := range advice {
			advice[i].Text = strings.ReplaceAll(advice[i].Text, "\n", `\n`)
		}
	}
	switch {
	case len(advice) > 0:
	case r.Fix != "":
		advice = command.Advice{{Text: r.Fix}}
	case len(raw.Commands) > 0:
		advice = command.Advice{{Text: "Run:"}}
	case len(finding.Actions) > 0:
		repair := command.Plugin("reconcile").With(command.Option("--rule", r.Name))
		advice = command.Advice{{Text: "Repair it with:", Commands: []command.Command{repair}}}
	default:
		advice = command.Advice{{Text: "See:", Commands: []command.Command{command.Plugin("policy", "explain").On(r.Name)}}}
	}
	return append(advice, command.Hint{Commands: raw.Commands})
}

// decodeSet reads a set of objects strictly, so that a misspelt key is not lost.
func decodeSet[T any](term *ast.Term, what string, out *[]T) error {
	if term == nil {
		return fmt.Errorf("its set of each %s is undefined; write it with `contains`", what)
	}
	encoded, err := toJSON(term)
	if err != nil {
		return err
	}
	var members []json.RawMessage
	if json.Unmarshal(encoded, &members) != nil {
		return fmt.Errorf("it gives a %s in place of a set of each %s; write it with `contains`", ast.ValueName(term.Value), what)
	}
	*out = make([]T, len(members))
	for i, member := range members {
		if err := strictjson.Unmarshal(member, &(*out)[i], strictjson.RejectUnknownMembers(true)); err != nil {
			return fmt.Errorf("%s%w", what, wrongForm(err))
		}
	}
	return nil
}

func isComplete(ref snapshot.Ref) bool { return ref.Kind != "" && (ref.Name != "" || ref.ID != "") }

func (r *Rule) complete(raw reported, state *snapshot.Snapshot) (Finding, error) {
	switch {
	case !isComplete(raw.Subject):
		return Finding{}, errors.New("the subject needs a kind, and a name or id")
	case strings.TrimSpace(raw.Message) == "":
		return Finding{}, errors.New("it has no message")
	case raw.Severity != "" && raw.Severity.Rank() < 0:
		return Finding{}, fmt.Errorf("its severity is %q; use error, warning or info", raw.Severity)
	}
	for _, entry := range slices.Concat(raw.CausedBy, raw.Explains) {
		if err := entry.validate(); err != nil {
			return Finding{}, err
		}
	}
	actions, err := verbs.Check(raw.Actions, state)
	if err != nil {
		return Finding{}, err
	}
	finding := Finding{
		Rule: r.Name, Severity: r.severityOf(raw.Severity), Cause: cmp.Or(raw.Cause, raw.Message),
		Subject: raw.Subject, Message: raw.Message, Evidence: raw.Evidence,
		Actions: actions, Patch: raw.Patch, Transition: raw.Transition,
	}
	if finding.Transition != "" {
		finding.Severity, finding.Actions, finding.Patch = Info, nil, nil
	}
	if finding.Actions == nil {
		finding.Actions = []verbs.Action{}
	}
	if finding.Evidence == nil {
		finding.Evidence = json.RawMessage("{}")
	}
	return finding, nil
}
