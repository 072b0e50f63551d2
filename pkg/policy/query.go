package policy

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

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
	// lookUp returns the current cell of another document.
	lookUp func(*definition) *cell

	used   []*definition
	cells  map[*definition]*cell
	sorted map[ast.Value]bool
	// withs counts each `with` that is in force. OPA then evaluates documents itself, and what they read is not recorded.
	withs   int
	hadWith bool

	// stopped is why the query must end early.
	stopped atomic.Pointer[error]
}

func (t *task) newQuery(doc *definition) *query {
	return &query{
		VirtualCache: topdown.NewVirtualCache(), task: t, document: doc, cells: map[*definition]*cell{},
		sorted: map[ast.Value]bool{},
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
	if q.document != nil && q.document.own {
		defer watchMemory(memoryLimit(q.task.bytes), q.stop)()
	}
	clock := q.startClock(ctx)
	q.lookUp = func(doc *definition) *cell {
		clock.pause()
		defer clock.resume()
		return q.task.current(ctx, doc)
	}
	results, err := topdown.NewQuery(ast.NewBody(expression)).
		WithCompiler(q.task.catalog.compiler).WithStore(q.task.store).WithTransaction(transaction).
		WithInput(q.task.term).WithVirtualCache(q).WithCancel(q).WithStrictBuiltinErrors(true).Run(ctx)
	clock.pause()
	q.task.busy += clock.spent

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

// inputs returns the paths whose change could change the value while every used document keeps its own.
func (q *query) inputs() []string {
	if q.hadWith {
		return []string{""}
	}
	return q.document.reach().inputsBeside(q.used)
}

// Get implements topdown.VirtualCache.
func (q *query) Get(key ast.Ref) (value *ast.Term, undefined bool) {
	if _, isCall := key[0].Value.(ast.Ref); isCall || q.withs > 0 {
		return q.VirtualCache.Get(key)
	}
	if doc := q.task.catalog.definitions.find(key); doc != nil && doc != q.document {
		value = q.use(doc).value
		return value, value == nil
	}
	return q.VirtualCache.Get(key)
}

// Push implements topdown.VirtualCache.
func (q *query) Push() {
	q.withs, q.hadWith = q.withs+1, true
	q.VirtualCache.Push()
}

// Pop implements topdown.VirtualCache.
func (q *query) Pop() {
	q.withs--
	q.VirtualCache.Pop()
}

// use records that the query depends on a document. If the document failed, so does the query.
func (q *query) use(doc *definition) *cell {
	c := q.cells[doc]
	if c == nil {
		c = q.lookUp(doc)
		q.cells[doc], q.used = c, append(q.used, doc)
	}
	if c.err != nil {
		q.stop(c.err)
	}
	return c
}

func (q *query) stop(reason error) { q.stopped.CompareAndSwap(nil, &reason) }

// Cancel implements topdown.Cancel.
func (q *query) Cancel() { q.stop(context.Canceled) }

// Cancelled implements topdown.Cancel. OPA asks before each expression.
func (q *query) Cancelled() bool {
	return q.stopped.Load() != nil
}

// clock stops a query that runs away, which must leave time for the others. It does not run while the query waits for a document.
type clock struct {
	limit, spent time.Duration
	resumed      time.Time
	timer        *time.Timer
}

func (q *query) startClock(ctx context.Context) *clock {
	limit := q.task.timeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	return &clock{limit: limit, resumed: time.Now(), timer: time.AfterFunc(limit, func() {
		q.stop(fmt.Errorf("it did not finish in %s; make it quicker, or raise --timeout and the config's ruleTimeout", limit.Round(time.Millisecond)))
	})}
}

func (c *clock) pause() {
	c.timer.Stop()
	c.spent += time.Since(c.resumed)
}

func (c *clock) resume() {
	c.resumed = time.Now()
	c.timer.Reset(c.limit - c.spent)
}
