package policy

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// query is one run of OPA's interpreter. It is also that run's cache: when OPA looks for another document there,
// the query takes it from the evaluator, so that OPA itself evaluates only the query's own document and functions.
type query struct {
	// VirtualCache is OPA's own cache. It takes what is not shared, and everything while `with` is in force.
	topdown.VirtualCache
	task *task
	// document is nil for a query whose value is not kept.
	document *definition
	// own is set if the query evaluates an organisation's Rego, and ofRule if its time counts against the task's rule.
	own, ofRule bool
	// isAttempt is set if another query can do without this one's value.
	isAttempt bool
	// lookUp returns another document as it is now.
	lookUp func(*definition) evaluated

	used   []*definition
	values map[*definition]evaluated
	sorted map[ast.Value]bool
	// withs counts each `with` that is in force.
	withs int
	// unrecorded is set once OPA has evaluated another document itself, so that what that document read is not known.
	unrecorded bool

	// stopped is why the query must end early.
	stopped atomic.Pointer[error]
}

func (t *task) newQuery(doc *definition) *query {
	return &query{
		VirtualCache: topdown.NewVirtualCache(), task: t, document: doc, own: doc != nil && doc.own, ofRule: doc != nil && doc.ofRule,
		values: map[*definition]evaluated{}, sorted: map[ast.Value]bool{},
	}
}

func (q *query) run(ctx context.Context, ref ast.Ref, arguments ...*ast.Term) (*ast.Term, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	result := ast.VarTerm("result")
	expression := ast.Equality.Expr(result, ast.NewTerm(ref))
	if len(arguments) > 0 {
		expression = ast.NewExpr(slices.Concat([]*ast.Term{ast.NewTerm(ref)}, arguments, []*ast.Term{result}))
	}
	transaction, err := q.task.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer q.task.store.Abort(ctx, transaction)

	defer context.AfterFunc(ctx, func() { q.stop(ctx.Err()) })()
	clock := q.startClock(ctx)
	q.lookUp = func(doc *definition) evaluated {
		clock.pause()
		defer clock.resume()
		return q.task.current(ctx, doc, doc.own && doc.isPartial)
	}
	results, err := topdown.NewQuery(ast.NewBody(expression)).
		WithCompiler(q.task.catalog.compiler).WithStore(q.task.store).WithTransaction(transaction).
		WithInput(q.task.term).WithVirtualCache(q).WithCancel(q).WithStrictBuiltinErrors(true).Run(ctx)
	clock.pause()

	if reason := q.stopped.Load(); reason != nil {
		return nil, *reason
	}
	if err != nil {
		return nil, err
	}
	if len(results) == 0 {
		return nil, nil
	}
	return results[0][ast.Var("result")], nil
}

// Get implements topdown.VirtualCache.
func (q *query) Get(key ast.Ref) (value *ast.Term, undefined bool) {
	if _, isCall := key[0].Value.(ast.Ref); isCall || q.withs > 0 {
		return q.VirtualCache.Get(key)
	}
	doc := q.task.catalog.definitions.find(key)
	if doc == nil || doc == q.document {
		return q.VirtualCache.Get(key)
	}
	if !doc.isPartial || !doc.own || !q.task.keysOnly {
		used := q.use(doc)
		if used.err == nil {
			return used.value, used.value == nil
		}
		if !doc.isPartial || !doc.own && !q.own {
			q.stop(used.err)
			return nil, true
		}
	}
	// Stock OPA evaluates only the key that is looked up in a partial rule, and that key may be sound although the whole rule fails.
	q.unrecorded = true
	return q.VirtualCache.Get(key)
}

// Push implements topdown.VirtualCache.
func (q *query) Push() {
	q.withs, q.unrecorded = q.withs+1, true
	q.VirtualCache.Push()
}

// Pop implements topdown.VirtualCache.
func (q *query) Pop() {
	q.withs--
	q.VirtualCache.Pop()
}

// use records that the query depends on a document.
func (q *query) use(doc *definition) evaluated {
	value, known := q.values[doc]
	if !known {
		value = q.lookUp(doc)
		q.values[doc], q.used = value, append(q.used, doc)
	}
	return value
}

func (q *query) stop(reason error) { q.stopped.CompareAndSwap(nil, &reason) }

// Cancel implements topdown.Cancel.
func (q *query) Cancel() { q.stop(context.Canceled) }

// Cancelled implements topdown.Cancel. OPA asks before each expression.
func (q *query) Cancelled() bool { return q.stopped.Load() != nil }
