package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
)

// converter decodes JSON straight to OPA's values. Equal strings and numbers share one term,
// which halves the memory of a snapshot, where keys and IDs repeat.
type converter struct {
	decoder *jsontext.Decoder
	scalars map[string]*ast.Term
	// stack holds the members of every open array and object.
	stack []*ast.Term
}

func newConverter() *converter {
	return &converter{decoder: &jsontext.Decoder{}, scalars: map[string]*ast.Term{}}
}

func (c *converter) convert(document []byte) (*ast.Term, error) {
	c.decoder.Reset(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	term, err := c.value()
	if err != nil {
		return nil, err
	}
	if _, err := c.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the end of the document")
	}
	return term, nil
}

func (c *converter) value() (*ast.Term, error) {
	if kind := c.decoder.PeekKind(); kind == '{' || kind == '[' {
		return c.composite(kind)
	}
	text, err := c.decoder.ReadValue()
	if err != nil {
		return nil, err
	}
	term, ok := c.scalars[string(text)]
	if !ok {
		term = scalar(text)
		c.scalars[string(text)] = term
	}
	return term, nil
}

func scalar(text jsontext.Value) *ast.Term {
	switch text.Kind() {
	case '"':
		// The only error left is invalid UTF-8, which is replaced.
		unquoted, _ := jsontext.AppendUnquote(nil, text)
		return ast.StringTerm(string(unquoted))
	case 'n':
		return ast.NullTerm()
	case 't', 'f':
		return ast.BooleanTerm(text.Kind() == 't')
	default:
		return ast.NumberTerm(json.Number(text))
	}
}

func (c *converter) composite(kind jsontext.Kind) (*ast.Term, error) {
	if _, err := c.decoder.ReadToken(); err != nil {
		return nil, err
	}
	start := len(c.stack)
	defer func() { c.stack = c.stack[:start] }()
	for next := c.decoder.PeekKind(); next != '}' && next != ']'; next = c.decoder.PeekKind() {
		member, err := c.value()
		if err != nil {
			return nil, err
		}
		c.stack = append(c.stack, member)
	}
	if _, err := c.decoder.ReadToken(); err != nil {
		return nil, err
	}
	members := c.stack[start:]
	if kind == '[' {
		return ast.ArrayTerm(append([]*ast.Term(nil), members...)...), nil
	}
	object := ast.NewObjectWithCapacity(len(members) / 2)
	for i := 0; i < len(members); i += 2 {
		object.Insert(members[i], members[i+1])
	}
	return ast.NewTerm(object), nil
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
