package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// input is a snapshot as Rego's `input`. It converts only the objects that the previous snapshot did not have.
type input struct {
	term *ast.Term
	// bytes is the size of the snapshot's JSON.
	bytes int
	// revision counts the calls that set the input, and changedAt holds the last one that changed each path of image.InputsOf.
	revision  int
	changedAt map[string]int

	// header is the snapshot without its lists.
	header    []byte
	headerMap ast.Object
	lists     map[string]*list
	plan      *ast.Term
}

type list struct {
	raw   []json.RawMessage
	terms []*ast.Term
	array *ast.Term
}

// use makes the snapshot the input, with no plan.
func (in *input) use(state *snapshot.Snapshot) error {
	if state == nil {
		return errors.New("there is no snapshot to evaluate")
	}
	bare := *state
	bare.Kubernetes, bare.OpenStack = nil, nil
	header, err := json.Marshal(&bare)
	if err != nil {
		return err
	}
	headerMap := in.headerMap
	if !bytes.Equal(header, in.header) {
		term, err := newConverter().convert(header)
		if err != nil {
			return err
		}
		headerMap, _ = term.Value.(ast.Object)
	}
	lists, err := in.convertLists(state)
	if err != nil {
		return err
	}

	in.revision++
	for _, fields := range []ast.Object{headerMap, in.headerMap} {
		for _, key := range keysOf(fields) {
			if in.headerMap == nil || !headerMap.Get(key).Equal(in.headerMap.Get(key)) {
				in.touch(string(key.Value.(ast.String)))
			}
		}
	}
	for _, source := range slices.Concat(slices.Collect(maps.Keys(lists)), slices.Collect(maps.Keys(in.lists))) {
		if lists[source] != in.lists[source] {
			in.touch(source)
		}
	}
	in.header, in.headerMap, in.lists = header, headerMap, lists
	in.setPlan(nil)
	return nil
}

// usePlan adds input.plan until the next call of use.
func (in *input) usePlan(plan *ast.Term) {
	in.revision++
	in.setPlan(plan)
}

func (in *input) setPlan(plan *ast.Term) {
	if !plan.Equal(in.plan) {
		in.plan = plan
		in.touch("plan")
	}
	if in.changedAt[""] != in.revision {
		return
	}
	root, bySide := ast.NewObject(), map[string]ast.Object{}
	in.headerMap.Foreach(root.Insert)
	in.bytes = len(in.header)
	for _, side := range image.Sides {
		bySide[side] = ast.NewObject()
	}
	for source, list := range in.lists {
		side, key, _ := strings.Cut(source, ".")
		bySide[side].Insert(ast.StringTerm(key), list.array)
		for _, object := range list.raw {
			in.bytes += len(object)
		}
	}
	for side, object := range bySide {
		root.Insert(ast.StringTerm(side), ast.NewTerm(object))
	}
	if plan != nil {
		root.Insert(ast.StringTerm("plan"), plan)
	}
	in.term = ast.NewTerm(root)
}

func keysOf(object ast.Object) []*ast.Term {
	if object == nil {
		return nil
	}
	return object.Keys()
}

func (in *input) touch(path string) {
	if in.changedAt == nil {
		in.changedAt = map[string]int{}
	}
	side, _, _ := strings.Cut(path, ".")
	in.changedAt[path], in.changedAt[side], in.changedAt[""] = in.revision, in.revision, in.revision
}

func (in *input) changedSince(revision int, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return in.changedAt[path] > revision })
}

// convertLists returns the previous list itself where a list has the same bytes as before.
func (in *input) convertLists(state *snapshot.Snapshot) (map[string]*list, error) {
	lists := map[string]*list{}
	var batches []batch
	for side, bySource := range map[string]map[string][]json.RawMessage{"kubernetes": state.Kubernetes, "openstack": state.OpenStack} {
		for key, objects := range bySource {
			source := side + "." + key
			previous := in.lists[source]
			if previous != nil && slices.EqualFunc(previous.raw, objects, sameObject) {
				// The previous snapshot's bytes can now be freed.
				copy(previous.raw, objects)
				lists[source] = previous
				continue
			}
			next, missing := previous.next(objects)
			lists[source] = next
			for positions := range slices.Chunk(missing, batchSize) {
				batches = append(batches, batch{source, next, positions})
			}
		}
	}
	if err := convertBatches(batches); err != nil {
		return nil, err
	}
	for _, list := range lists {
		if list.array == nil {
			list.array = &ast.Term{Value: ast.NewArray(list.terms...), Location: fromJSON}
		}
	}
	return lists, nil
}

func sameObject(a, b json.RawMessage) bool { return bytes.Equal(a, b) }

// next returns a list with the terms that l, which may be nil, has for these objects, and the positions of the other objects.
func (l *list) next(objects []json.RawMessage) (next *list, missing []int) {
	next = &list{raw: slices.Clone(objects), terms: make([]*ast.Term, len(objects))}
	seed := maphash.MakeSeed()
	byHash := sync.OnceValue(func() map[uint64]int {
		positions := make(map[uint64]int, len(l.raw))
		for position, object := range l.raw {
			positions[maphash.Bytes(seed, object)] = position
		}
		return positions
	})
	for i, object := range objects {
		if l != nil && len(l.raw) > 0 {
			position := min(i, len(l.raw)-1)
			if !sameObject(object, l.raw[position]) {
				position = byHash()[maphash.Bytes(seed, object)]
			}
			if sameObject(object, l.raw[position]) {
				next.terms[i] = l.terms[position]
				continue
			}
		}
		missing = append(missing, i)
	}
	return next, missing
}

const (
	batchSize = 200
	// Each converter has its own table of the values that repeat, so more of them would cost memory.
	mostConverters = 4
)

// batch is some objects of one list that are still to be converted.
type batch struct {
	source    string
	list      *list
	positions []int
}

func convertBatches(batches []batch) error {
	queue := make(chan batch, len(batches))
	for _, b := range batches {
		queue <- b
	}
	close(queue)
	errs := make([]error, min(len(batches), coreCount(), mostConverters))
	var converters sync.WaitGroup
	for i := range errs {
		converters.Go(func() {
			converter := newConverter()
			for b := range queue {
				for _, position := range b.positions {
					term, err := converter.convert(b.list.raw[position])
					if err != nil {
						errs[i] = fmt.Errorf("%s: object %d: %w", b.source, position+1, err)
						return
					}
					b.list.terms[position] = term
				}
			}
		})
	}
	converters.Wait()
	return errors.Join(errs...)
}
