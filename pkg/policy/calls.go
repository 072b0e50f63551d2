package policy

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// worthSharing is how many steps of the interpreter a call must take for other queries to be given its result.
// Most calls are quicker, and to keep those would cost memory and save little.
const worthSharing = 12

// trialCalls is how many calls of a function a query remembers before it asks whether that has saved anything.
const trialCalls = 256

// call is a function's result for some arguments. It has no value while the call runs, or if it is undefined.
type call struct {
	arguments []*ast.Term
	value     *ast.Term
	// startedAt is the query's step count when the call began.
	startedAt int
	hash      int
	next      *call
}

// callTable holds the calls of one function by the hash of their arguments.
type callTable map[int]*call

func hashOf(arguments []*ast.Term) (hash int) {
	for _, argument := range arguments {
		hash = hash*1000003 + argument.Hash()
	}
	return hash
}

func (t callTable) find(hash int, arguments []*ast.Term) *call {
	found := t[hash]
	for found != nil && !slices.EqualFunc(found.arguments, arguments, (*ast.Term).Equal) {
		found = found.next
	}
	return found
}

func (t callTable) add(c *call) { c.next, t[c.hash] = t[c.hash], c }

// sharedCalls holds the costly results of one function, from queries that ended without an error.
// Like a document's value, they are kept until something that they read changes.
type sharedCalls struct {
	mutex sync.RWMutex
	table callTable
	// used holds every document that one of the calls may have read.
	used      []*definition
	checkedAt int
	// usualSize is the table's size after the first snapshot that filled it.
	usualSize int
}

// calls is one query's use of one function.
type calls struct {
	function *definition
	local    callTable
	costly   []*call
	shared   *sharedCalls
	// borrowed is set once a shared result has been used.
	borrowed bool
	// asked counts the calls, and answered those that were found in a table.
	asked, answered int
}

// isWasteful reports whether the function is quick and its arguments rarely repeat, so that a table costs more than it saves.
func (c *calls) isWasteful() bool {
	return c.asked >= trialCalls && c.answered < c.asked/8 && len(c.costly) == 0 && !c.borrowed
}

// callsAt returns nil for a function whose results are left to OPA's own cache.
func (q *query) callsAt(site *ast.Term, path ast.Ref) *calls {
	found, known := q.callSites[site]
	if known {
		return found
	}
	if function := q.task.catalog.definitions.find(path); function != nil {
		if found = q.functions[function]; found == nil {
			found = &calls{function: function, local: callTable{}, shared: q.currentCalls(function)}
			q.functions[function] = found
		}
	}
	q.callSites[site] = found
	return found
}

// currentCalls drops the shared results that may not hold for the present input.
func (q *query) currentCalls(function *definition) *sharedCalls {
	shared, revision := &q.task.calls[function.number], q.task.revision
	shared.mutex.RLock()
	used, checkedAt := shared.used, shared.checkedAt
	shared.mutex.RUnlock()
	if checkedAt == revision {
		return shared
	}
	holds := checkedAt > 0 && !q.task.changedSince(checkedAt, function.reach().inputsBeside(used)) &&
		!slices.ContainsFunc(used, func(doc *definition) bool { return q.lookUp(doc).changedAt > checkedAt })

	shared.mutex.Lock()
	defer shared.mutex.Unlock()
	if shared.checkedAt == revision {
		return shared
	}
	shared.checkedAt = revision
	if shared.usualSize == 0 {
		shared.usualSize = len(shared.table)
	}
	// Results for objects that are gone would pile up in a process that runs for weeks.
	if !holds || len(shared.table) > 2*shared.usualSize {
		shared.table, shared.used, shared.usualSize = nil, nil, 0
	}
	return shared
}

func (c *calls) get(arguments []*ast.Term, step int) *ast.Term {
	if c.isWasteful() {
		return nil
	}
	c.asked++
	hash := hashOf(arguments)
	found := c.local.find(hash, arguments)
	if found != nil {
		if found.value == nil {
			found.startedAt = step
		} else {
			c.answered++
		}
		return found.value
	}
	c.shared.mutex.RLock()
	found = c.shared.table.find(hash, arguments)
	c.shared.mutex.RUnlock()
	if found != nil {
		c.borrowed = true
		return found.value
	}
	// OPA reuses the slice.
	c.local.add(&call{arguments: slices.Clone(arguments), startedAt: step, hash: hash})
	return nil
}

func (c *calls) put(arguments []*ast.Term, value *ast.Term, step int) {
	if c.isWasteful() {
		return
	}
	if found := c.local.find(hashOf(arguments), arguments); found != nil && found.value == nil {
		found.value = value
		if step-found.startedAt >= worthSharing {
			c.costly = append(c.costly, found)
		}
	}
}

// inheritUses counts the documents behind the borrowed results as used by the query.
func (q *query) inheritUses() {
	for _, c := range q.functions {
		if c.borrowed {
			c.shared.mutex.RLock()
			used := c.shared.used
			c.shared.mutex.RUnlock()
			for _, doc := range used {
				q.use(doc)
			}
		}
	}
}

// shareCalls is for a query that ended without an error. After an error, a result may lack whatever failed.
func (q *query) shareCalls() {
	if q.hadWith {
		return
	}
	for _, c := range q.functions {
		if len(c.costly) == 0 {
			continue
		}
		for _, result := range c.costly {
			q.makeShareable(result.value)
			q.makeShareable(result.arguments...)
		}
		reached := c.function.reach().documents
		c.shared.mutex.Lock()
		for _, doc := range q.used {
			if _, reaches := reached[doc]; reaches && !slices.Contains(c.shared.used, doc) {
				c.shared.used = append(c.shared.used, doc)
			}
		}
		if c.shared.table == nil {
			c.shared.table = make(callTable, len(c.costly))
		}
		for _, result := range c.costly {
			if c.shared.table.find(result.hash, result.arguments) == nil {
				c.shared.table.add(result)
			}
		}
		c.shared.mutex.Unlock()
	}
}
