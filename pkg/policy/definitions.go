package policy

import (
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// definition is the Rego rules of one path. It is a function, or else a document, such as an index of the library or a rule's `findings`.
type definition struct {
	ref ast.Ref
	// number is the position in definitions.all.
	number     int
	isFunction bool
	// own is set for an organisation's definition.
	own   bool
	reach func() reach
}

// reach is what a definition and the functions that it calls refer to. It stops at documents.
type reach struct {
	// inputs holds paths below `input`, as inputPath writes them.
	inputs []string
	// documents gives each document the inputs that OPA's index of its rules may read.
	documents map[*definition][]string
}

// inputsBeside returns the inputs that can change a value while the used documents stay the same.
// They include what the index read to find a document undefined, because OPA then does not ask for the document.
func (r reach) inputsBeside(used []*definition) []string {
	paths := r.inputs
	for doc, indexed := range r.documents {
		if len(indexed) > 0 && !slices.Contains(used, doc) {
			paths = union(paths, indexed)
		}
	}
	return paths
}

// definitions finds the definition that a reference names.
type definitions struct {
	all      []*definition
	root     pathNode
	ofRule   map[*ast.Rule]*definition
	compiler *ast.Compiler
	// inputs holds what each rule and `else` branch itself reads of `input`.
	inputs map[*ast.Rule][]string
}

type pathNode struct {
	definition *definition
	children   map[ast.String]*pathNode
}

func newDefinitions(compiler *ast.Compiler, own map[string]bool) *definitions {
	d := &definitions{ofRule: map[*ast.Rule]*definition{}, compiler: compiler, inputs: map[*ast.Rule][]string{}}
	for _, module := range compiler.Modules {
		for _, branch := range branches(module.Rules) {
			// The walk also sorts every constant set, which is then safe to share; see sortSets.
			d.inputs[branch] = union(inputsOf(branch.Head, true), inputsOf(branch.Body, true))
		}
	}
	if data := compiler.RuleTree.Child(ast.DefaultRootDocument.Value); data != nil {
		d.add(&d.root, data, ast.DefaultRootRef, own)
	}
	return d
}

// add leaves out rules whose paths overlap. OPA evaluates those within each document that uses them.
func (d *definitions) add(node *pathNode, tree *ast.TreeNode, ref ast.Ref, own map[string]bool) {
	if rules := tree.Values; len(rules) > 0 {
		if len(tree.Children) > 0 {
			return
		}
		node.definition = &definition{
			ref: ref, number: len(d.all), isFunction: len(rules[0].Head.Args) > 0, own: own[rules[0].Location.File],
			reach: sync.OnceValue(func() reach { return d.reachOf(rules) }),
		}
		d.all = append(d.all, node.definition)
		for _, branch := range branches(rules) {
			d.ofRule[branch] = node.definition
		}
		return
	}
	node.children = map[ast.String]*pathNode{}
	for value, subtree := range tree.Children {
		if key, ok := value.(ast.String); ok {
			node.children[key] = &pathNode{}
			d.add(node.children[key], subtree, child(ref, string(key)), own)
		}
	}
}

// find returns nil unless the reference is exactly a definition's path.
func (d *definitions) find(ref ast.Ref) *definition {
	node := &d.root
	for _, term := range ref[1:] {
		key, ok := term.Value.(ast.String)
		if node = node.children[key]; !ok || node == nil {
			return nil
		}
	}
	return node.definition
}

func (d *definitions) reachOf(rules []*ast.Rule) reach {
	total, visited := reach{documents: map[*definition][]string{}}, map[*ast.Rule]bool{}
	var visit func(rule *ast.Rule)
	visit = func(rule *ast.Rule) {
		total.inputs = union(total.inputs, d.inputs[rule])
		for dependency := range d.compiler.Graph.Dependencies(rule) {
			next, ok := dependency.(*ast.Rule)
			if !ok || visited[next] {
				continue
			}
			visited[next] = true
			doc := d.ofRule[next]
			if doc == nil || doc.isFunction {
				visit(next)
				continue
			}
			var indexed []string
			if len(d.inputs[next]) > 0 {
				indexed = inputsOf(next.Body, false)
			}
			total.documents[doc] = union(total.documents[doc], indexed)
		}
	}
	for _, branch := range branches(rules) {
		visit(branch)
	}
	return total
}

// branches returns the rules together with their `else` branches.
func branches(rules []*ast.Rule) []*ast.Rule {
	var all []*ast.Rule
	for _, rule := range rules {
		for ; rule != nil; rule = rule.Else {
			all = append(all, rule)
		}
	}
	return all
}

func inputsOf(node any, inComprehensions bool) []string {
	var paths []string
	ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Ref:
			if node.HasPrefix(ast.InputRootRef) {
				paths = union(paths, []string{inputPath(segments(node))})
			}
		case *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension:
			return !inComprehensions
		}
		return false
	}).Walk(node)
	return paths
}

// inputPath is a list such as "openstack.ports", a key of the snapshot such as "takenAt" or "openstack", or "" for all of it.
func inputPath(keys []string) string {
	depth := 1
	if len(keys) > 1 && slices.Contains(sides, keys[0]) {
		depth = 2
	}
	return strings.Join(keys[:min(len(keys), depth)], ".")
}

// union merges two sorted lists. It changes neither, and may return either.
func union(a, b []string) []string {
	if len(a) < len(b) {
		a, b = b, a
	}
	rest := b
	for _, member := range a {
		if len(rest) > 0 && rest[0] == member {
			rest = rest[1:]
		}
	}
	if len(rest) == 0 {
		return a
	}
	merged := slices.Concat(a, rest)
	slices.Sort(merged)
	return slices.Compact(merged)
}
