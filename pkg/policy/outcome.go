package policy

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// outcome is what one rule makes of a snapshot.
type outcome struct {
	findings       []linkedFinding
	skips, notices []string
	notApplicable  bool
	// mistake is an error that only the rule's author can correct.
	mistake error
}

func (r *Result) add(rule *Rule, o outcome) {
	for _, reason := range o.skips {
		r.Skipped = append(r.Skipped, Skip{Rule: rule.Name, Reason: reason})
	}
	for _, notice := range o.notices {
		if !slices.Contains(r.Notices, notice) {
			r.Notices = append(r.Notices, notice)
		}
	}
	if o.notApplicable {
		r.NotApplicable = append(r.NotApplicable, rule.Name)
	} else if len(o.skips) == 0 {
		r.Checked = append(r.Checked, rule.Name)
	}
}

// ruleTask evaluates one rule.
type ruleTask struct {
	task
	rule     *Rule
	state    *snapshot.Snapshot
	commands command.Run
	// stateMutex is held while objects are looked up in the snapshot, which builds its indexes then.
	stateMutex *sync.Mutex
}

// workersPerCore keeps the cores busy while some workers wait for a document. A goroutine for each rule would cost more,
// because each must grow a deep stack.
const workersPerCore = 3

// evaluateRules returns an outcome for each chosen rule. Built-in rules run on all cores. An organisation's rules
// run one after another beside them, so that one which exceeds the memory limit stops no other.
func (e *Engine) evaluateRules(ctx context.Context, state *snapshot.Snapshot) []outcome {
	outcomes := make([]outcome, len(e.rules))
	var stateMutex, timedMutex sync.Mutex
	run := func(i int) {
		t := &ruleTask{task: task{evaluator: e.evaluator}, rule: e.rules[i], state: state, commands: e.run, stateMutex: &stateMutex}
		if outcomes[i] = t.run(ctx); e.options.Timed != nil {
			timedMutex.Lock()
			defer timedMutex.Unlock()
			e.options.Timed(t.rule.Name, t.busy)
		}
	}
	queue := make(chan int, len(e.rules))
	for i, rule := range e.rules {
		if rule.Origin == builtInOrigin {
			queue <- i
		}
	}
	close(queue)
	var running sync.WaitGroup
	for range workersPerCore * cap(e.catalog.cores) {
		running.Go(func() {
			for i := range queue {
				run(i)
			}
		})
	}
	for i, rule := range e.rules {
		if rule.Origin != builtInOrigin {
			run(i)
		}
	}
	running.Wait()
	return outcomes
}

func (t *ruleTask) run(ctx context.Context) outcome {
	rule, state := t.rule, t.state
	if slices.ContainsFunc(rule.Requires, func(source string) bool { return isAbsent(state, source) }) {
		return outcome{notApplicable: true}
	}
	o := t.judge(ctx)
	if ref := child(rule.path, "notices"); t.canRead(ref) {
		if err := t.sentences(ctx, ref, &o.notices); err != nil {
			o.notices = []string{fmt.Sprintf("The notices of the rule %s are missing: %v", rule.Name, err)}
		}
	}
	return o
}

// isAbsent also holds for the probes of a run that sent no packets.
func isAbsent(state *snapshot.Snapshot, source string) bool {
	outcome := state.Source(source).State
	return outcome == snapshot.Absent || source == snapshot.ProbesSource && outcome == snapshot.NotCollected
}

func (t *ruleTask) judge(ctx context.Context) outcome {
	rule, state := t.rule, t.state
	var o outcome
	if ref := child(rule.path, "not_applicable"); t.canRead(ref) && t.decode(ctx, ref, &o.notApplicable) == nil && o.notApplicable {
		return o
	}
	if reason := rule.reads.needed.unknown(state); reason != "" {
		return outcome{skips: []string{reason}}
	}
	raw, err := t.value(ctx, child(rule.path, "findings"))
	if err == nil {
		err = t.sentences(ctx, child(rule.path, "skipped"), &o.skips)
	}
	if err == nil {
		t.stateMutex.Lock()
		o.findings, err = rule.readFindings(raw, state, t.commands)
		t.stateMutex.Unlock()
		// Users cannot correct a built-in rule, and still need the others.
		if err != nil && rule.Origin != builtInOrigin {
			return outcome{mistake: err}
		}
	}
	if err != nil {
		return outcome{skips: []string{"the rule failed: " + err.Error()}}
	}
	return o
}

// sentences reads a set of sentences, each of which may lead to commands.
func (t *ruleTask) sentences(ctx context.Context, ref ast.Ref, out *[]string) error {
	var hints []command.Hint
	err := t.decode(ctx, ref, &hints)
	for _, hint := range hints {
		*out = append(*out, t.commands.Sentence(hint))
	}
	return err
}

// canRead reports whether one of a rule's documents has the sources that it needs.
func (t *ruleTask) canRead(ref ast.Ref) bool {
	rule, state := t.rule, t.state
	reads := t.catalog.reads.of(ref)
	if rule.Origin != builtInOrigin {
		return reads.strict.unknown(state) == ""
	}
	return reads.needed.unknown(state) == ""
}
