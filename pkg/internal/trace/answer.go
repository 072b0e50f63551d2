package trace

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Query is the Rego function that answers.
const Query = "data.views.trace.answer"

// Verdict is the outcome of a connection or of one hop.
type Verdict string

// A connection is Delivered if every hop is a Pass.
const (
	Delivered Verdict = "delivered"
	Pass      Verdict = "pass"
	Blocked   Verdict = "blocked"
	Unknown   Verdict = "unknown"
)

// Answer is the path of one connection.
type Answer struct {
	From Place `json:"from"`
	To   Place `json:"to"`
	// Traffic is the protocol and ports, such as "TCP 443". It is empty where the path ends before they matter.
	Traffic string  `json:"traffic"`
	Verdict Verdict `json:"verdict"`
	Hops    []Hop   `json:"hops"`
	// Reply holds the hops of the way back that do not pass. They count in the verdict.
	Reply []Hop    `json:"reply"`
	Notes []string `json:"notes"`
}

// Place is an end, and what it was taken to mean.
type Place struct {
	End     string `json:"end"`
	Address string `json:"address,omitempty"`
	Node    string `json:"node,omitempty"`
}

// Hop is one decision on the path.
type Hop struct {
	Step    string  `json:"step"`
	Verdict Verdict `json:"verdict"`
	// Object is what decides.
	Object *snapshot.Ref `json:"object,omitempty"`
	Detail string        `json:"detail"`
	// Fix is the smallest change that clears a blocker, and Commands make it.
	Fix      string   `json:"fix,omitempty"`
	Commands []string `json:"commands,omitempty"`
	// Spec holds lines for the spec that Fix names, where a controller would revert a command.
	Spec []string `json:"spec,omitempty"`
}

const notChecked = "No packet was sent. NetworkPolicy, host firewalls, the MTU inside the nodes and " +
	"whether a program listens on the port were not checked."

// Ask answers a question from a snapshot. Its error for a bad or ambiguous end lists the candidates.
func Ask(ctx context.Context, engine *policy.Engine, state *snapshot.Snapshot, question *Question) (*Answer, error) {
	var result struct {
		Answer
		Hops    []policyHop `json:"hops"`
		Reply   []policyHop `json:"reply"`
		Refusal *refusal    `json:"refusal"`
	}
	err := engine.Query(ctx, state, Query, question, &result)
	result.Answer.Hops, result.Answer.Reply = printable(result.Hops, engine.Run()), printable(result.Reply, engine.Run())
	if unknown, ok := errors.AsType[*policy.UnknownError](err); ok {
		result.Answer = Answer{Verdict: Unknown, Reply: []Hop{}, Hops: []Hop{{Step: "snapshot", Verdict: Unknown, Detail: unknown.Reason}}}
	} else if err != nil {
		return nil, err
	}
	if result.Refusal != nil {
		return nil, result.Refusal
	}
	result.From.End, result.To.End = question.From.String(), question.To.String()
	result.Notes = append(result.Notes, notChecked)
	return &result.Answer, nil
}

// policyHop is a hop as the policies give it.
type policyHop struct {
	Hop
	Commands []command.Command `json:"commands"`
}

func printable(given []policyHop, run command.Run) []Hop {
	hops := make([]Hop, len(given))
	for i, hop := range given {
		hops[i] = hop.Hop
		hops[i].Commands = run.Lines(hop.Commands)
	}
	return hops
}

// refusal is a bad or ambiguous end.
type refusal struct {
	Problem string `json:"problem"`
	// Name is what was typed. Candidates that resemble it are listed first.
	Name       string   `json:"name"`
	Candidates []string `json:"candidates"`
}

func (r *refusal) Error() string {
	const most = 10
	if len(r.Candidates) == 0 {
		return r.Problem
	}
	typed := path.Base(r.Name)
	candidates := slices.Clone(r.Candidates)
	slices.SortStableFunc(candidates, func(a, b string) int { return likeness(typed, b) - likeness(typed, a) })
	lines := []string{r.Problem + "; the candidates are:"}
	for _, candidate := range candidates[:min(len(candidates), most)] {
		lines = append(lines, "  "+strings.ReplaceAll(candidate, "\n", `\n`))
	}
	if len(candidates) > most {
		lines = append(lines, fmt.Sprintf("  and %d more", len(candidates)-most))
	}
	return strings.Join(lines, "\n")
}

// likeness is the length of the common start: names of nodes and pods differ at the end.
func likeness(typed, candidate string) int {
	name, length := path.Base(candidate), 0
	for length < min(len(typed), len(name)) && typed[length] == name[length] {
		length++
	}
	return length
}
