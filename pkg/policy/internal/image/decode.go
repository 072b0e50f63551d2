package image

import (
	"encoding/json"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// reader has one method for each of writer's. It checks nothing, because Load has checked the seal.
type reader struct {
	in      string
	strings []string
	terms   []*ast.Term
	rules   []*ast.Rule
	current *ast.Module
	at      *ast.Location
}

func decode(body string) *Image {
	r := &reader{in: body}
	im := &Image{Modules: readList(r, r.module)}
	im.Notes = make(Notes, len(r.rules))
	for _, rule := range r.rules {
		im.Notes[rule] = &Note{readList(r, func() *ast.Rule { return r.rules[r.number()] }), readList(r, r.text), r.flag()}
	}
	im.Mentions = readList(r, func() ast.Ref { return readList(r, r.term) })
	return im
}

func readList[T any](r *reader, read func() T) []T {
	n := r.number()
	if n == 0 {
		return nil
	}
	items := make([]T, n)
	for i := range items {
		items[i] = read()
	}
	return items
}

func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.in[0]
		r.in = r.in[1:]
		if n |= int(b&127) << shift; b < 128 {
			return n
		}
	}
}

func (r *reader) flag() bool { return r.number() == 1 }

func (r *reader) text() string {
	if n := r.number(); n > 0 {
		return r.strings[n-1]
	}
	n := r.number()
	s := r.in[:n]
	r.in, r.strings = r.in[n:], append(r.strings, s)
	return s
}

func (r *reader) location() *ast.Location {
	row := r.number()
	if row == 0 {
		return nil
	}
	if row != r.at.Row {
		r.at = &ast.Location{File: r.at.File, Row: row}
	}
	return r.at
}

func (r *reader) module() *ast.Module {
	r.at = &ast.Location{File: r.text()}
	m := &ast.Module{Package: &ast.Package{Location: r.location(), Path: readList(r, r.term)}}
	m.SetRegoVersionSpan(ast.RegoVersionSpanOf(ast.RegoV1))
	r.current = m
	m.Rules = readList(r, r.rule)
	m.Annotations = readList(r, func() *ast.Annotations {
		a := r.annotations()
		// Only a copy can be told what it belongs to, and a copy of Custom would be deep.
		custom, owner := a.Custom, ast.Node(m.Package)
		if n := r.number(); n > 0 {
			owner = m.Rules[n-1]
		}
		a.Custom = nil
		a = a.Copy(owner)
		a.Custom = custom
		return a
	})
	return m
}

func (r *reader) annotations() *ast.Annotations {
	a := &ast.Annotations{Location: r.location(), Scope: r.text(), Title: r.text(), Description: r.text(), Entrypoint: r.flag()}
	if r.flag() {
		custom := json.NewDecoder(strings.NewReader(r.text()))
		custom.UseNumber()
		_ = custom.Decode(&a.Custom)
	}
	return a
}

func (r *reader) rule() *ast.Rule {
	rule := &ast.Rule{Module: r.current, Location: r.location(), Default: r.flag()}
	r.rules = append(r.rules, rule)
	rule.Head = &ast.Head{
		Location: r.location(), Assign: r.flag(), Name: ast.Var(r.text()),
		Reference: readList(r, r.term), Args: readList(r, r.term), Key: r.term(), Value: r.term(),
	}
	rule.Body, rule.Annotations = readList(r, r.expr), readList(r, r.annotations)
	if r.flag() {
		rule.Else = r.rule()
	}
	return rule
}

func (r *reader) expr() *ast.Expr {
	e := &ast.Expr{Location: r.location(), Index: r.number(), Negated: r.flag(), Generated: r.flag()}
	switch r.number() {
	case tagTerm:
		e.Terms = r.term()
	case tagTerms:
		e.Terms = readList(r, r.term)
	case tagEvery:
		e.Terms = &ast.Every{Location: e.Location, Key: r.term(), Value: r.term(), Domain: r.term(), Body: readList(r, r.expr)}
	}
	return e
}

func (r *reader) term() *ast.Term {
	switch tag := r.number(); tag {
	case tagNil:
		return nil
	case tagSeen:
		return r.terms[r.number()]
	default:
		t := &ast.Term{Value: r.value(tag)}
		if r.flag() {
			r.terms = append(r.terms, t)
		}
		return t
	}
}

func (r *reader) value(tag int) ast.Value {
	switch tag {
	case tagBoolean:
		return ast.Boolean(r.flag())
	case tagNumber:
		return ast.Number(r.text())
	case tagString:
		return ast.String(r.text())
	case tagVar:
		return ast.Var(r.text())
	case tagRef:
		return ast.Ref(readList(r, r.term))
	case tagCall:
		return ast.Call(readList(r, r.term))
	case tagArray:
		return ast.NewArray(readList(r, r.term)...)
	case tagSet:
		set := ast.NewSet(readList(r, r.term)...)
		set.Slice() // This sorts it, so that goroutines may share it.
		return set
	case tagObject:
		return ast.NewObject(readList(r, func() [2]*ast.Term { return [2]*ast.Term{r.term(), r.term()} })...)
	case tagArrayComprehension:
		return &ast.ArrayComprehension{Term: r.term(), Body: readList(r, r.expr)}
	case tagSetComprehension:
		return &ast.SetComprehension{Term: r.term(), Body: readList(r, r.expr)}
	case tagObjectComprehension:
		return &ast.ObjectComprehension{Key: &ast.Term{Location: r.location(), Value: r.term().Value}, Value: r.term(), Body: readList(r, r.expr)}
	}
	return ast.Null{}
}
