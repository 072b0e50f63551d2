package policy

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// resultCache is a topdown.VirtualCache with one table where OPA's has a table at each step of a key.
// On a large cluster it holds a million results of functions, and that saves half of their memory.
type resultCache struct {
	// frames has one more for each `with` that is in force.
	frames []map[int]*cachedResult
	// functions gives the term at each call site the one term that stands for its function.
	functions map[*ast.Term]*cachedFunction
	byName    map[string]*cachedFunction
}

type cachedFunction struct {
	term *ast.Term
	hash int
}

// cachedResult has no value where the document is undefined.
type cachedResult struct {
	key   ast.Ref
	value *ast.Term
	next  *cachedResult
}

func newResultCache() *resultCache {
	c := &resultCache{functions: map[*ast.Term]*cachedFunction{}, byName: map[string]*cachedFunction{}}
	c.Push()
	return c
}

func (c *resultCache) Push() { c.frames = append(c.frames, map[int]*cachedResult{}) }

func (c *resultCache) Pop() { c.frames = slices.Delete(c.frames, len(c.frames)-1, len(c.frames)) }

func (c *resultCache) Get(key ast.Ref) (value *ast.Term, undefined bool) {
	if found, _, _ := c.find(key); found != nil {
		return found.value, found.value == nil
	}
	return nil, false
}

func (c *resultCache) Put(key ast.Ref, value *ast.Term) {
	found, first, hash := c.find(key)
	if found == nil {
		frame := c.frames[len(c.frames)-1]
		// OPA reuses the key's slice.
		found = &cachedResult{key: slices.Clone(key), next: frame[hash]}
		found.key[0], frame[hash] = first, found
	}
	found.value = value
}

func (c *resultCache) Keys() []ast.Ref {
	var keys []ast.Ref
	for _, result := range c.frames[len(c.frames)-1] {
		for ; result != nil; result = result.next {
			if result.value != nil {
				keys = append(keys, result.key)
			}
		}
	}
	return keys
}

func (c *resultCache) find(key ast.Ref) (found *cachedResult, first *ast.Term, hash int) {
	first, hash = c.start(key[0])
	for _, term := range key[1:] {
		hash = hash*1000003 + term.Hash()
	}
	for found = c.frames[len(c.frames)-1][hash]; found != nil; found = found.next {
		if found.key[0].Equal(first) && slices.EqualFunc(found.key[1:], key[1:], (*ast.Term).Equal) {
			break
		}
	}
	return found, first, hash
}

// start saves hashing and comparing a function's whole path at each call.
func (c *resultCache) start(term *ast.Term) (first *ast.Term, hash int) {
	path, isCall := term.Value.(ast.Ref)
	if !isCall {
		return term, term.Hash()
	}
	function := c.functions[term]
	if function == nil {
		name := path.String()
		if function = c.byName[name]; function == nil {
			function = &cachedFunction{term: term, hash: term.Hash()}
			c.byName[name] = function
		}
		c.functions[term] = function
	}
	return function.term, function.hash
}

// forgetCalls drops the results of functions, and keeps the documents. No query may be running.
func (c *resultCache) forgetCalls() {
	kept := map[int]*cachedResult{}
	for hash, result := range c.frames[0] {
		for ; result != nil; result = result.next {
			if _, isCall := result.key[0].Value.(ast.Ref); !isCall {
				kept[hash] = &cachedResult{key: result.key, value: result.value, next: kept[hash]}
			}
		}
	}
	c.frames[0] = kept
}
