package policy

import (
	"cmp"
	"context"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ProofQuery names the document that proves actions, for Engine.Sources.
const ProofQuery = "data.lib.internal.proof.answers"

var (
	firstAnswers  = ast.MustParseRef(ProofQuery)
	secondAnswers = ast.MustParseRef("data.lib.internal.proof.second_answers")
)

// Proof says whether an action may run. It has either a Refusal, or the Sentences that permit the action.
type Proof struct {
	Sentences []string `json:"proof"`
	// Needs holds the gates that the action needs because its target is not this cluster's alone.
	Needs   []string `json:"needs"`
	Refusal string   `json:"refusal"`
	// Ground is the kind of the refusal, such as InUse.
	Ground string `json:"ground"`
}

// The grounds that a caller may treat apart.
const (
	// InUse says that something uses the target.
	InUse = "use"
	// RecentlyUsed says that only a change within the grace period speaks against a deletion.
	RecentlyUsed = "recent"
	// Vetoed says that one of the organisation's guards refuses.
	Vetoed = "veto"
)

// Proofs asks the guards and the model of ownership about actions, keyed by ID. An action without a proof is refused.
// An undo removes only what its journal shows that we added, and asks Vetoes alone.
func (e *Engine) Proofs(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]Proof, error) {
	proofs, err := e.prove(ctx, state, firstAnswers, actions)
	for id, proof := range proofs {
		if len(proof.Sentences) == 0 {
			proofs[id] = Proof{Refusal: cmp.Or(proof.Refusal, "nothing shows that it is safe"), Ground: proof.Ground}
		}
	}
	return proofs, err
}

// Holds gives the reason for each action that Proofs refuses.
func (e *Engine) Holds(ctx context.Context, state *snapshot.Snapshot, actions map[string]verbs.Action) (map[string]string, error) {
	proofs, err := e.Proofs(ctx, state, actions)
	reasons := map[string]string{}
	for id, proof := range proofs {
		if proof.Refusal != "" {
			reasons[id] = proof.Refusal
		}
	}
	return reasons, err
}

// Objection says what speaks against an action that was proven a moment ago, and is empty if nothing does.
// It does not ask for the evidence again, because the plan's earlier actions may have removed that.
func (e *Engine) Objection(ctx context.Context, state *snapshot.Snapshot, id string, action verbs.Action) (string, error) {
	proofs, err := e.prove(ctx, state, secondAnswers, map[string]verbs.Action{id: action})
	return proofs[id].Refusal, err
}

func (e *Engine) prove(ctx context.Context, state *snapshot.Snapshot, query ast.Ref, actions map[string]verbs.Action) (map[string]Proof, error) {
	vetoes, err := e.Vetoes(ctx, state, actions)
	if err != nil || len(actions) == 0 {
		return nil, err
	}
	var answers map[string]Proof
	if err := e.askAbout(ctx, state, query, actions, &answers); err != nil {
		return nil, fmt.Errorf("cannot tell whether the planned actions are this cluster's to make: %w", err)
	}
	proofs := make(map[string]Proof, len(actions))
	for id := range actions {
		proof, answered := answers[id]
		if !answered {
			return nil, fmt.Errorf("the policies give no answer on %s", actions[id].Verb)
		}
		if proofs[id] = proof; vetoes[id] != "" {
			proofs[id] = Proof{Refusal: vetoes[id], Ground: Vetoed}
		}
	}
	return proofs, nil
}

// askAbout decodes what a function of the library says about actions.
func (e *Engine) askAbout(ctx context.Context, state *snapshot.Snapshot, function ast.Ref, actions map[string]verbs.Action, out any) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := e.use(state); err != nil {
		return err
	}
	argument, err := toTerm(actions)
	if err != nil {
		return err
	}
	answer, err := e.value(ctx, function, argument)
	if err != nil {
		return err
	}
	return fromTerm(answer, out)
}
