package policy

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// definition is the Rego rules of one path. It is a function, or else a document, such as an index of the library or a rule's `findings`.
type definition struct {
	ref ast.Ref
	// number is the position in definitions.all.
	number     int
	isFunction bool
	// isPartial is set for a set or an object that rules build key by key.
	isPartial bool
	// own is set for an organisation's definition, and ofRule for all but the library's and the views'.
	own, ofRule bool
	reach       func() reach
}

// reach is what a definition and the functions that it calls refer to. It stops at documents.
type reach struct {
	// inputs holds paths below `input`, as image.InputsOf writes them.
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
	notes    image.Notes
}

type pathNode struct {
	definition *definition
	children   map[ast.String]*pathNode
}

func newDefinitions(compiler *ast.Compiler, notes image.Notes, own map[string]bool) *definitions {
	d := &definitions{ofRule: make(map[*ast.Rule]*definition, len(notes)), compiler: compiler, notes: notes}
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
		head, isOwn := rules[0].Head, own[rules[0].Location.File]
		node.definition = &definition{
			ref: ref, number: len(d.all), isFunction: len(head.Args) > 0, isPartial: head.RuleKind() == ast.MultiValue || !head.Ref().IsGround(),
			own: isOwn, ofRule: isOwn || ref[1].Value == ast.String("rules"),
			reach: sync.OnceValue(func() reach { return d.reachOf(rules) }),
		}
		d.all = append(d.all, node.definition)
		for _, branch := range image.Branches(rules) {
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
		total.inputs = union(total.inputs, d.notes[rule].Inputs)
		for _, next := range d.notes[rule].Dependencies {
			if visited[next] {
				continue
			}
			visited[next] = true
			doc := d.ofRule[next]
			if doc == nil || doc.isFunction {
				visit(next)
				continue
			}
			var indexed []string
			if len(d.notes[next].Inputs) > 0 {
				indexed = image.InputsOf(false, next.Body)
			}
			total.documents[doc] = union(total.documents[doc], indexed)
		}
	}
	for _, branch := range image.Branches(rules) {
		visit(branch)
	}
	return total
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
