package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// converter decodes JSON straight to OPA's values. Equal values share one term,
// which more than halves the memory of a snapshot, where keys, IDs and small objects repeat.
type converter struct {
	decoder *jsontext.Decoder
	input   bytes.Buffer
	// scalars is keyed by JSON text, and composites by a hash of the members' addresses.
	scalars    map[string]*ast.Term
	composites map[uint64]composite
	seed       maphash.Seed
	// made counts the terms that were not found in either.
	made int
	// stack holds the members of every open array and object.
	stack []*ast.Term
}

// composite is an array or an object, whose members are then keys and values in turn.
type composite struct {
	kind    jsontext.Kind
	members []*ast.Term
	term    *ast.Term
}

func newConverter() *converter {
	return &converter{
		decoder: &jsontext.Decoder{}, scalars: map[string]*ast.Term{}, composites: map[uint64]composite{}, seed: maphash.MakeSeed(),
	}
}

func (c *converter) convert(document []byte) (*ast.Term, error) {
	c.input = *bytes.NewBuffer(document)
	c.decoder.Reset(&c.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	term, err := c.value(c.decoder.PeekKind())
	if err != nil {
		return nil, err
	}
	if _, err := c.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the end of the document")
	}
	return term, nil
}

func (c *converter) value(kind jsontext.Kind) (*ast.Term, error) {
	if kind == '{' || kind == '[' {
		return c.composite(kind)
	}
	text, err := c.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	term, ok := c.scalars[string(text)]
	if !ok {
		key := string(text)
		term = scalar(kind, key)
		c.scalars[key] = term
		c.made++
	}
	return term, nil
}

func scalar(kind jsontext.Kind, text string) *ast.Term {
	switch {
	case kind == '"' && !strings.Contains(text, `\`) && utf8.ValidString(text):
		return ast.StringTerm(text[1 : len(text)-1])
	case kind == '"':
		// The only error left is invalid UTF-8, which is replaced.
		unquoted, _ := jsontext.AppendUnquote(nil, text)
		return ast.StringTerm(string(unquoted))
	case kind == 'n':
		return ast.NullTerm()
	case kind == 't' || kind == 'f':
		return ast.BooleanTerm(kind == 't')
	default:
		return ast.NumberTerm(json.Number(text))
	}
}

func (c *converter) composite(kind jsontext.Kind) (*ast.Term, error) {
	if _, err := c.decoder.ReadToken(); err != nil {
		return nil, err
	}
	start, madeBefore := len(c.stack), c.made
	for next := c.decoder.PeekKind(); next != '}' && next != ']'; next = c.decoder.PeekKind() {
		member, err := c.value(next)
		if err != nil {
			return nil, err
		}
		c.stack = append(c.stack, member)
	}
	if _, err := c.decoder.ReadToken(); err != nil {
		return nil, err
	}
	members := c.stack[start:]
	c.stack = c.stack[:start]
	// What has a new member is new itself, and most likely the only one of its kind.
	if c.made > madeBefore {
		return build(kind, members), nil
	}
	hash := uint64(kind)
	for _, member := range members {
		hash = hash*31 + maphash.Comparable(c.seed, member)
	}
	known := c.composites[hash]
	if known.kind != kind || !slices.Equal(known.members, members) {
		known = composite{kind: kind, members: slices.Clone(members), term: build(kind, members)}
		c.composites[hash] = known
		c.made++
	}
	return known.term, nil
}

// fromJSON marks the arrays and objects that a converter made. They hold no set.
var fromJSON = &ast.Location{File: "input"}

func build(kind jsontext.Kind, members []*ast.Term) *ast.Term {
	if kind == '[' {
		return &ast.Term{Value: ast.NewArray(slices.Clip(slices.Clone(members))...), Location: fromJSON}
	}
	object := ast.NewObjectWithCapacity(len(members) / 2)
	for i := 0; i < len(members); i += 2 {
		object.Insert(members[i], members[i+1])
	}
	return &ast.Term{Value: object, Location: fromJSON}
}

func toTerm(value any) (*ast.Term, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	return newConverter().convert(encoded)
}

func toJSON(term *ast.Term) ([]byte, error) {
	generic, err := ast.JSONWithOpt(term.Value, ast.JSONOpt{SortSets: true})
	if err != nil {
		return nil, err
	}
	return json.Marshal(generic)
}

func fromTerm(term *ast.Term, out any) error {
	encoded, err := toJSON(term)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, out)
}
