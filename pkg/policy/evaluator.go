package policy

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
)

// evaluator runs queries on the latest snapshot.
//
// Each document is evaluated in a query of its own, by the first goroutine that needs it, and the evaluator records
// which other documents it asked for. For the next snapshot the value is kept, unless an input that the document reads
// has changed or one of those documents now has another value. So a value depends on the snapshot alone,
// and not on the number of cores, the order of the rules or the snapshots before.
type evaluator struct {
	catalog *Catalog
	store   storage.Store
	timeout time.Duration

	// mutex is held for the whole of each call of the Engine, within which many queries run at once.
	mutex sync.Mutex
	input
	// cells is in the order of the definitions.
	cells []cell
}

// cell is what the evaluator knows of one document.
type cell struct {
	// mutex is held while the cell is brought up to date. Rego has no recursion, so waiting for it always ends.
	mutex sync.Mutex
	evaluated
	// used holds the documents that the last evaluation read, in the order of their first use. See query for unrecorded.
	used       []*definition
	unrecorded bool
	// checkedAt is the last revision of the input for which the value is known to hold.
	checkedAt int
}

// evaluated is what a document gives for one input.
type evaluated struct {
	// value is nil for an undefined document.
	value *ast.Term
	err   error
	// changedAt is the first revision of the input that gave this value.
	changedAt int
}

// inputs returns the paths whose change could change the value while every used document keeps its own.
func (c *cell) inputs(doc *definition) []string {
	if c.unrecorded {
		return []string{""}
	}
	return doc.reach().inputsBeside(c.used)
}

func (c *cell) forget() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.evaluated, c.checkedAt = evaluated{}, 0
}

// cores limits how many goroutines evaluate at one time.
type cores chan struct{}

func coreCount() int { return runtime.GOMAXPROCS(0) }

func (c cores) take() { c <- struct{}{} }

func (c cores) release() { <-c }

// task is one goroutine's use of the evaluator. It holds a core, except while it waits for another task.
type task struct {
	*evaluator
	// busy is the time spent in the task's own queries.
	busy time.Duration
	// spent is the part of that time which counts against the rule's limit.
	spent, limit time.Duration
	// made holds the organisation's documents that the task has evaluated.
	made []*definition
	// keysOnly leaves each of the organisation's partial rules to OPA, after one of them may have taken too much memory.
	keysOnly bool
}

// value returns a document, or a function's result for the arguments, or nil if that is undefined.
func (e *evaluator) value(ctx context.Context, ref ast.Ref, arguments ...*ast.Term) (*ast.Term, error) {
	return (&task{evaluator: e}).value(ctx, ref, arguments...)
}

// decode leaves out as it is if the document is undefined.
func (e *evaluator) decode(ctx context.Context, ref ast.Ref, out any) error {
	return (&task{evaluator: e}).decode(ctx, ref, out)
}

func (t *task) value(ctx context.Context, ref ast.Ref, arguments ...*ast.Term) (*ast.Term, error) {
	if doc := t.catalog.definitions.find(ref); doc != nil && doc.own && len(arguments) == 0 {
		return t.withinMemory(ctx, ref)
	}
	return t.unwatched(ctx, ref, arguments...)
}

func (t *task) unwatched(ctx context.Context, ref ast.Ref, arguments ...*ast.Term) (*ast.Term, error) {
	t.catalog.cores.take()
	defer t.catalog.cores.release()
	doc := t.catalog.definitions.find(ref)
	if doc == nil || doc.isFunction || len(arguments) > 0 {
		return t.newQuery(nil).run(ctx, ref, arguments...)
	}
	if whole := t.current(ctx, doc, false); !errors.Is(whole.err, errAbandoned) {
		return whole.value, whole.err
	}
	return t.newQuery(doc).run(ctx, ref)
}

func (t *task) decode(ctx context.Context, ref ast.Ref, out any) error {
	if !t.catalog.defines(ref) {
		return nil
	}
	term, err := t.value(ctx, ref)
	if err != nil || term == nil {
		return err
	}
	return fromTerm(term, out)
}

// current returns the document's value, which does not change again until the input does.
func (t *task) current(ctx context.Context, doc *definition, isAttempt bool) evaluated {
	c := &t.cells[doc.number]
	if !c.mutex.TryLock() {
		t.catalog.cores.release()
		c.mutex.Lock()
		t.catalog.cores.take()
	}
	defer c.mutex.Unlock()
	if c.checkedAt != t.revision && !t.stillHolds(ctx, doc, c) {
		if err := t.evaluate(ctx, doc, c, isAttempt); err != nil {
			return evaluated{err: err, changedAt: t.revision}
		}
	}
	c.checkedAt = t.revision
	return c.evaluated
}

// stillHolds goes through the used documents in their order, so it evaluates none that the document would not ask for.
// An error never holds, because it may have come from a time limit.
func (t *task) stillHolds(ctx context.Context, doc *definition, c *cell) bool {
	return c.checkedAt > 0 && c.err == nil && !t.changedSince(c.checkedAt, c.inputs(doc)) &&
		!slices.ContainsFunc(c.used, func(used *definition) bool {
			return t.current(ctx, used, used.own && used.isPartial).changedAt > c.checkedAt
		})
}

// evaluate returns an error that is the task's and not the document's. The cell then stays as it was, for the next rule that needs it.
func (t *task) evaluate(ctx context.Context, doc *definition, c *cell, isAttempt bool) error {
	q, before := t.newQuery(doc), t.spent
	q.isAttempt = isAttempt
	value, err := q.run(ctx, doc.ref)
	if spentElsewhere := t.spent >= t.limit && t.spent-before < t.limit/2; err != nil && (ctx.Err() != nil || spentElsewhere) {
		return err
	}
	if doc.own {
		t.made = append(t.made, doc)
	}
	c.used, c.unrecorded = q.used, q.unrecorded
	if err != nil || c.err != nil || c.checkedAt == 0 || !sameValue(value, c.value) {
		q.makeShareable(value)
		c.value, c.err, c.changedAt = value, err, t.revision
	}
	return nil
}

func sameValue(a, b *ast.Term) bool {
	return a == b || a != nil && b != nil && a.Hash() == b.Hash() && a.Equal(b)
}
