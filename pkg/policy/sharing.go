package policy

import "github.com/open-policy-agent/opa/v1/ast"

func (q *query) makeShareable(terms ...*ast.Term) {
	for _, term := range terms {
		if term != nil && cap(q.task.catalog.cores) > 1 {
			sortSets(term, q.sorted)
		}
	}
}

// sortSets makes a value safe to share between goroutines. OPA sorts a set in place when it first iterates over it,
// and its union, intersection and difference read the members without waiting for that.
func sortSets(term *ast.Term, seen map[ast.Value]bool) {
	if term.Location == fromJSON {
		return
	}
	// One large value may be part of thousands of others.
	isNew := func(length int) bool {
		if length <= 4 {
			return true
		}
		known := seen[term.Value]
		seen[term.Value] = true
		return !known
	}
	switch value := term.Value.(type) {
	case ast.Set:
		if isNew(value.Len()) {
			for _, member := range value.Slice() {
				sortSets(member, seen)
			}
		}
	case *ast.Array:
		if isNew(value.Len()) {
			for i := range value.Len() {
				sortSets(value.Elem(i), seen)
			}
		}
	case ast.Object:
		if isNew(value.Len()) {
			value.Foreach(func(key, member *ast.Term) {
				sortSets(key, seen)
				sortSets(member, seen)
			})
		}
	}
}
