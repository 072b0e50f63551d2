package image

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Notes has a note for each compiled rule and `else` branch.
type Notes map[*ast.Rule]*Note

// Note is what one rule itself refers to.
type Note struct {
	Dependencies []*ast.Rule
	// Inputs is the result of InputsOf for the whole rule.
	Inputs []string
	// Indexed is set if OPA builds an index for one of the rule's comprehensions.
	Indexed bool
}

// NotesOf analyses the modules that the compiler has compiled.
func NotesOf(compiler *ast.Compiler) Notes {
	notes := Notes{}
	for _, module := range compiler.Modules {
		for _, branch := range Branches(module.Rules) {
			// The walk also sorts every constant set, which is then safe to share between goroutines.
			note := &Note{Inputs: InputsOf(true, branch.Head, branch.Body)}
			for dependency := range compiler.Graph.Dependencies(branch) {
				if rule, ok := dependency.(*ast.Rule); ok {
					note.Dependencies = append(note.Dependencies, rule)
				}
			}
			ast.WalkTerms(branch, func(term *ast.Term) bool {
				note.Indexed = note.Indexed || compiler.ComprehensionIndex(term) != nil
				return note.Indexed
			})
			notes[branch] = note
		}
	}
	return notes
}

// Branches returns the rules together with their `else` branches.
func Branches(rules []*ast.Rule) []*ast.Rule {
	all := make([]*ast.Rule, 0, len(rules))
	for _, rule := range rules {
		for ; rule != nil; rule = rule.Else {
			all = append(all, rule)
		}
	}
	return all
}

// InputsOf returns the sorted paths below `input` that the nodes read. A path is a list such as "openstack.ports",
// a key of the snapshot such as "takenAt" or "openstack", or "" for all of it.
func InputsOf(inComprehensions bool, nodes ...any) []string {
	var paths []string
	visitor := ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Ref:
			if node.HasPrefix(ast.InputRootRef) {
				paths = append(paths, inputPath(node))
			}
		case *ast.ArrayComprehension, *ast.SetComprehension, *ast.ObjectComprehension:
			return !inComprehensions
		}
		return false
	})
	for _, node := range nodes {
		visitor.Walk(node)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Sides are the keys of a snapshot that hold lists.
var Sides = []string{"kubernetes", "openstack"}

func inputPath(ref ast.Ref) string {
	key := func(i int) string {
		if i >= len(ref) {
			return ""
		}
		text, _ := ref[i].Value.(ast.String)
		return string(text)
	}
	if slices.Contains(Sides, key(1)) && key(2) != "" {
		return key(1) + "." + key(2)
	}
	return key(1)
}
