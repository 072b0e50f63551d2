package flow

import (
	"maps"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
)

// Scope knows where each variable of one rule gets its value.
type Scope struct {
	*Analysis
	variables map[ast.Var]lazy
}

// bound holds the variables that have a value at some place in a body.
type bound map[ast.Var]bool

func (a *Analysis) newScope(rule *ast.Rule, argument func(position int) Value) *Scope {
	s, known := &Scope{Analysis: a, variables: map[ast.Var]lazy{}}, bound{}
	for i, parameter := range rule.Head.Args {
		s.bind(parameter, known, func() Value { return argument(i) })
	}
	s.readBody(rule.Body, known)
	return s
}

// readBody relies on the compiler, which has put each expression after those that bind its inputs.
func (s *Scope) readBody(body ast.Body, known bound) {
	for _, expr := range body {
		s.steps++
		if every, ok := expr.Terms.(*ast.Every); ok {
			inner := maps.Clone(known)
			s.bind(every.Key, inner, func() Value { return s.Of(every.Domain).keys() })
			s.bind(every.Value, inner, func() Value { return s.Of(every.Domain).Members() })
			s.readBody(every.Body, inner)
			continue
		}
		s.readTerms(expr, known)
		switch operands := expr.Operands(); {
		case expr.Negated || !expr.IsCall():
		case expr.IsEquality():
			s.bind(operands[0], known, func() Value { return s.Of(operands[1]) })
			s.bind(operands[1], known, func() Value { return s.Of(operands[0]) })
		case len(operands) == s.compiler.GetArity(expr.Operator())+1:
			last := len(operands) - 1
			s.bind(operands[last], known, func() Value { return s.call(expr.Operator(), operands[:last]) })
		}
	}
}

// readTerms reads the comprehensions, and the references that iterate.
func (s *Scope) readTerms(expr *ast.Expr, known bound) {
	ast.WalkTerms(expr, func(term *ast.Term) bool {
		switch value := term.Value.(type) {
		case ast.Ref:
			for i := 1; i < len(value); i++ {
				s.bind(value[i], known, func() Value { return s.ofRef(value[:i]).keys() })
			}
			return false
		case *ast.ArrayComprehension:
			s.readBody(value.Body, maps.Clone(known))
		case *ast.SetComprehension:
			s.readBody(value.Body, maps.Clone(known))
		case *ast.ObjectComprehension:
			s.readBody(value.Body, maps.Clone(known))
		default:
			return false
		}
		return true
	})
}

// bind gives each new variable of a pattern its part of the value.
func (s *Scope) bind(pattern *ast.Term, known bound, value lazy) {
	if pattern == nil {
		return
	}
	switch parts := pattern.Value.(type) {
	case ast.Var:
		if known[parts] || ast.RootDocumentNames.Contains(pattern) {
			return
		}
		known[parts] = true
		// Two comprehensions may each have a variable of this name.
		if other := s.variables[parts]; other != nil {
			s.variables[parts] = once(func() Value { return other().or(value()) })
		} else {
			s.variables[parts] = once(value)
		}
	case *ast.Array:
		parts.Foreach(func(part *ast.Term) { s.bind(part, known, func() Value { return value().Members() }) })
	case ast.Object:
		parts.Foreach(func(key, part *ast.Term) { s.bind(part, known, func() Value { return value().at(key) }) })
	}
}

// Of returns the forms that one of the rule's terms can have.
func (s *Scope) Of(term *ast.Term) Value {
	if s.steps++; s.steps > mostSteps {
		return Value{unknown}
	}
	switch value := term.Value.(type) {
	case ast.String:
		return Value{text}
	case ast.Null, ast.Boolean, ast.Number:
		return Value{scalar}
	case ast.Var:
		if variable := s.variables[value]; variable != nil {
			return variable()
		}
	case ast.Ref:
		return s.ofRef(value)
	case *ast.Array:
		members := make([]*ast.Term, 0, value.Len())
		value.Foreach(func(member *ast.Term) { members = append(members, member) })
		return Value{{keys: just(scalar), members: s.anyOf(members...)}}
	case ast.Set:
		members := s.anyOf(value.Slice()...)
		return Value{{keys: members, members: members}}
	case ast.Object:
		return s.ofObject(value)
	case *ast.ArrayComprehension:
		return Value{{keys: just(scalar), members: s.anyOf(value.Term)}}
	case *ast.SetComprehension:
		return Value{{keys: s.anyOf(value.Term), members: s.anyOf(value.Term)}}
	case *ast.ObjectComprehension:
		return Value{{keys: s.anyOf(value.Key), members: s.anyOf(value.Value)}}
	}
	return Value{unknown}
}

func (s *Scope) anyOf(terms ...*ast.Term) lazy {
	return once(func() (value Value) {
		for _, term := range terms {
			if value = value.or(s.Of(term)); len(value) > mostForms {
				return Value{unknown}
			}
		}
		return value
	})
}

func (s *Scope) ofObject(object ast.Object) Value {
	made := &form{fields: map[string]lazy{}}
	var keys, members []*ast.Term
	object.Foreach(func(key, member *ast.Term) {
		if name, fixed := key.Value.(ast.String); fixed {
			made.fields[string(name)] = s.anyOf(member)
		} else {
			keys, members = append(keys, key), append(members, member)
		}
	})
	if len(keys) > 0 {
		made.keys, made.members = s.anyOf(object.Keys()...), s.anyOf(members...)
	}
	return Value{made}
}

func (s *Scope) ofRef(ref ast.Ref) (value Value) {
	rest := ref[1:]
	switch {
	case ref.HasPrefix(ast.InputRootRef):
		value = s.input()
	case ref.HasPrefix(ast.DefaultRootRef):
		value, rest = s.document(ref)
	default:
		value = s.Of(ref[0])
	}
	for _, key := range rest {
		value = value.at(key)
	}
	return value
}

// call returns a function's result. That of a built-in is unknown, unless it is a scalar or a part of the arguments.
func (s *Scope) call(function ast.Ref, arguments []*ast.Term) (value Value) {
	switch name := function.String(); name {
	case "object.get":
		value, path := s.Of(arguments[0]), ast.NewArray(arguments[1])
		if list, ok := arguments[1].Value.(*ast.Array); ok {
			path = list
		} else if !s.Of(arguments[1]).IsText() {
			return Value{unknown}
		}
		for i := range path.Len() {
			// This is how a policy reads a field that the schema lacks.
			if value = value.at(path.Elem(i)); len(value) == 0 {
				return Value{unknown}
			}
		}
		return value.or(s.Of(arguments[2]))
	case "object.union", "array.concat", "or":
		return s.Of(arguments[0]).or(s.Of(arguments[1]))
	case "object.remove", "object.filter", "array.slice", "array.reverse", "sort", "and", "minus":
		return s.Of(arguments[0])
	case "max", "min", "union", "intersection":
		return s.Of(arguments[0]).Members()
	default:
		if builtin := ast.BuiltinMap[name]; builtin != nil {
			switch builtin.Decl.Result().(type) {
			case types.String:
				return Value{text}
			case types.Number, types.Boolean:
				return Value{scalar}
			}
			return Value{unknown}
		}
	}
	return s.results(s.compiler.GetRulesExact(function), func(position int) Value { return s.Of(arguments[position]) })
}
