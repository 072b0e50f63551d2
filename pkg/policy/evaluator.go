package policy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// evaluator runs queries on the latest snapshot, and keeps what the next query can use again.
type evaluator struct {
	catalog *Catalog
	store   storage.Store
	timeout time.Duration

	mutex sync.Mutex
	input ast.Object
	// header and lists are what input was made from.
	header []byte
	lists  map[string]convertedList
	// cache holds the library's indexes, which all rules share.
	cache *resultCache
}

type convertedList struct {
	raw   []json.RawMessage
	terms *ast.Array
}

// use makes the snapshot the input. It converts only the objects that the previous one did not have.
func (e *evaluator) use(state *snapshot.Snapshot) error {
	bare := *state
	bare.Kubernetes, bare.OpenStack = nil, nil
	header, err := json.Marshal(&bare)
	if err != nil {
		return err
	}
	converter := newConverter()
	root, err := converter.convert(header)
	if err != nil {
		return err
	}
	input, _ := root.Value.(ast.Object)
	lists, changed := map[string]convertedList{}, !bytes.Equal(header, e.header)
	for name, side := range map[string]map[string][]json.RawMessage{"kubernetes": state.Kubernetes, "openstack": state.OpenStack} {
		object := ast.NewObject()
		for key, items := range side {
			source := name + "." + key
			list := e.lists[source]
			if list.terms == nil || !slices.EqualFunc(list.raw, items, sameObject) {
				if list, err = list.update(items, converter); err != nil {
					return fmt.Errorf("%s: %w", source, err)
				}
				changed = true
			}
			lists[source] = list
			object.Insert(ast.StringTerm(key), ast.NewTerm(list.terms))
		}
		input.Insert(ast.StringTerm(name), ast.NewTerm(object))
	}
	if changed {
		e.input, e.header, e.lists, e.cache = input, header, lists, newResultCache()
	}
	return nil
}

// usePlan adds input.plan until the next call of use.
func (e *evaluator) usePlan(plan *ast.Term) {
	input := ast.NewObject()
	e.input.Foreach(input.Insert)
	input.Insert(ast.StringTerm("plan"), plan)
	e.input, e.header, e.cache = input, nil, newResultCache()
}

// sameObject relies on objects never being changed in place.
func sameObject(a, b json.RawMessage) bool { return len(a) == len(b) && len(a) > 0 && &a[0] == &b[0] }

func (l convertedList) update(items []json.RawMessage, converter *converter) (convertedList, error) {
	positions := make(map[*byte]int, len(l.raw))
	for i, item := range l.raw {
		positions[&item[0]] = i
	}
	terms := make([]*ast.Term, len(items))
	for i, item := range items {
		if len(item) == 0 {
			return l, errors.New("an object is empty")
		}
		if position, ok := positions[&item[0]]; ok {
			terms[i] = l.terms.Elem(position)
			continue
		}
		var err error
		if terms[i], err = converter.convert(item); err != nil {
			return l, err
		}
	}
	return convertedList{raw: slices.Clone(items), terms: ast.NewArray(terms...)}, nil
}

// value returns a document, or a function's result for the arguments, or nil if that is undefined.
func (e *evaluator) value(ctx context.Context, ref ast.Ref, arguments ...*ast.Term) (*ast.Term, error) {
	result := ast.VarTerm("result")
	expression := ast.Equality.Expr(result, ast.NewTerm(ref))
	if len(arguments) > 0 {
		expression = ast.NewExpr(slices.Concat([]*ast.Term{ast.NewTerm(ref)}, arguments, []*ast.Term{result}))
	}

	// One rule that runs away must leave time for the others.
	limit := e.timeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	limited, stop := context.WithTimeout(ctx, limit)
	defer stop()
	cancel := topdown.NewCancel()
	defer context.AfterFunc(limited, cancel.Cancel)()

	transaction, err := e.store.NewTransaction(ctx)
	if err != nil {
		return nil, err
	}
	defer e.store.Abort(ctx, transaction)
	results, err := topdown.NewQuery(ast.NewBody(expression)).
		WithCompiler(e.catalog.compiler).WithStore(e.store).WithTransaction(transaction).
		WithInput(ast.NewTerm(e.input)).WithVirtualCache(e.cache).WithCancel(cancel).
		WithStrictBuiltinErrors(true).Run(limited)
	if err != nil {
		// The cache may now hold an index that lacks whatever failed.
		e.cache = newResultCache()
		if limited.Err() != nil {
			return nil, fmt.Errorf("it did not finish in %s; make it quicker, or raise --timeout and the config's ruleTimeout", limit.Round(time.Millisecond))
		}
		return nil, err
	}
	if len(results) == 0 {
		return nil, nil
	}
	return results[0][ast.Var("result")], nil
}

// decode leaves out as it is if the document is undefined.
func (e *evaluator) decode(ctx context.Context, ref ast.Ref, out any) error {
	if !e.catalog.defines(ref) {
		return nil
	}
	term, err := e.value(ctx, ref)
	if err != nil || term == nil {
		return err
	}
	return fromTerm(term, out)
}
