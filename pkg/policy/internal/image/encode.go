package image

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

const (
	tagNil = iota
	tagSeen
	tagNull
	tagBoolean
	tagNumber
	tagString
	tagVar
	tagRef
	tagCall
	tagArray
	tagSet
	tagObject
	tagArrayComprehension
	tagSetComprehension
	tagObjectComprehension
	tagTerm
	tagTerms
	tagEvery
)

// writer writes a string, a scalar or a constant reference once, and its number from then on.
type writer struct {
	out     []byte
	strings map[string]int
	terms   map[string]int
	rules   []*ast.Rule
}

// encode panics on syntax that it does not know, which breaks the build and not a run.
func encode(im *Image) []byte {
	w := &writer{strings: map[string]int{}, terms: map[string]int{}}
	writeList(w, im.Modules, w.module)
	positions := map[*ast.Rule]int{}
	for i, rule := range w.rules {
		positions[rule] = i
	}
	for _, rule := range w.rules {
		note := im.Notes[rule]
		var numbers []int
		for _, dependency := range note.Dependencies {
			numbers = append(numbers, positions[dependency])
		}
		slices.Sort(numbers)
		writeList(w, numbers, w.number)
		writeList(w, note.Inputs, w.text)
		w.flag(note.Indexed)
	}
	writeList(w, im.Mentions, func(path ast.Ref) { writeList(w, path, w.term) })
	return w.out
}

func writeList[T any](w *writer, items []T, write func(T)) {
	w.number(len(items))
	for _, item := range items {
		write(item)
	}
}

func (w *writer) number(n int) { w.out = binary.AppendUvarint(w.out, uint64(n)) }

func (w *writer) flag(set bool) { w.number(map[bool]int{true: 1}[set]) }

func (w *writer) text(s string) {
	if n, ok := w.strings[s]; ok {
		w.number(n + 1)
		return
	}
	w.strings[s] = len(w.strings)
	w.number(0)
	w.number(len(s))
	w.out = append(w.out, s...)
}

// location keeps the row, which is all that OPA's errors print.
func (w *writer) location(at *ast.Location) {
	if at == nil {
		at = &ast.Location{}
	}
	w.number(at.Row)
}

func (w *writer) module(m *ast.Module) {
	w.text(m.Package.Location.File)
	w.location(m.Package.Location)
	writeList(w, m.Package.Path, w.term)
	writeList(w, m.Rules, w.rule)
	writeList(w, m.Annotations, func(a *ast.Annotations) {
		w.annotations(a)
		w.number(1 + slices.Index(m.Rules, ast.NewAnnotationsRef(a).GetRule()))
	})
}

func (w *writer) annotations(a *ast.Annotations) {
	w.location(a.Location)
	w.text(a.Scope)
	w.text(a.Title)
	w.text(a.Description)
	w.flag(a.Entrypoint)
	if w.flag(a.Custom != nil); a.Custom != nil {
		custom, err := json.Marshal(a.Custom)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", a.Location, err))
		}
		w.text(string(custom))
	}
}

func (w *writer) rule(rule *ast.Rule) {
	w.rules = append(w.rules, rule)
	w.location(rule.Location)
	w.flag(rule.Default)
	w.location(rule.Head.Location)
	w.flag(rule.Head.Assign)
	w.text(string(rule.Head.Name))
	writeList(w, rule.Head.Reference, w.term)
	writeList(w, rule.Head.Args, w.term)
	w.term(rule.Head.Key)
	w.term(rule.Head.Value)
	writeList(w, rule.Body, w.expr)
	writeList(w, rule.Annotations, w.annotations)
	if w.flag(rule.Else != nil); rule.Else != nil {
		w.rule(rule.Else)
	}
}

func (w *writer) expr(e *ast.Expr) {
	if len(e.With) > 0 {
		panic(fmt.Sprintf("%s: a built-in policy may not use `with`", e.Location))
	}
	w.location(e.Location)
	w.number(e.Index)
	w.flag(e.Negated)
	w.flag(e.Generated)
	switch terms := e.Terms.(type) {
	case *ast.Term:
		w.number(tagTerm)
		w.term(terms)
	case []*ast.Term:
		w.number(tagTerms)
		writeList(w, terms, w.term)
	case *ast.Every:
		w.number(tagEvery)
		w.term(terms.Key)
		w.term(terms.Value)
		w.term(terms.Domain)
		writeList(w, terms.Body, w.expr)
	default:
		panic(fmt.Sprintf("%s: an image cannot hold %T", e.Location, terms))
	}
}

// sharedKey is empty for a term that must have an identity of its own.
func sharedKey(t *ast.Term) string {
	switch v := t.Value.(type) {
	case ast.Null, ast.Boolean, ast.Number, ast.String:
		return fmt.Sprintf("%T %v", v, v)
	case ast.Var:
		// String gives every wildcard the same name.
		return "var " + string(v)
	case ast.Ref:
		if v.IsGround() {
			return fmt.Sprintf("ref %#v %v", v[0].Value, v)
		}
	}
	return ""
}

func (w *writer) term(t *ast.Term) {
	if t == nil {
		w.number(tagNil)
		return
	}
	key := sharedKey(t)
	if n, ok := w.terms[key]; ok {
		w.number(tagSeen)
		w.number(n)
		return
	}
	w.value(t)
	if w.flag(key != ""); key != "" {
		w.terms[key] = len(w.terms)
	}
}

func (w *writer) value(t *ast.Term) {
	switch v := t.Value.(type) {
	case ast.Null:
		w.number(tagNull)
	case ast.Boolean:
		w.number(tagBoolean)
		w.flag(bool(v))
	case ast.Number:
		w.number(tagNumber)
		w.text(string(v))
	case ast.String:
		w.number(tagString)
		w.text(string(v))
	case ast.Var:
		w.number(tagVar)
		w.text(string(v))
	case ast.Ref:
		w.number(tagRef)
		writeList(w, v, w.term)
	case ast.Call:
		w.number(tagCall)
		writeList(w, v, w.term)
	case *ast.Array:
		w.number(tagArray)
		w.number(v.Len())
		v.Foreach(w.term)
	case ast.Set:
		w.number(tagSet)
		writeList(w, v.Slice(), w.term)
	case ast.Object:
		w.number(tagObject)
		w.number(v.Len())
		v.Foreach(func(key, value *ast.Term) { w.term(key); w.term(value) })
	case *ast.ArrayComprehension:
		w.number(tagArrayComprehension)
		w.term(v.Term)
		writeList(w, v.Body, w.expr)
	case *ast.SetComprehension:
		w.number(tagSetComprehension)
		w.term(v.Term)
		writeList(w, v.Body, w.expr)
	case *ast.ObjectComprehension:
		w.number(tagObjectComprehension)
		// The error for a repeated key names the key's place.
		w.location(v.Key.Location)
		w.term(v.Key)
		w.term(v.Value)
		writeList(w, v.Body, w.expr)
	default:
		panic(fmt.Sprintf("%s: an image cannot hold %T", t.Location, v))
	}
}
