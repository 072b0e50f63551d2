package image

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// linkStages only read the modules, so compilers can share them. RemoveImports comes first, and finds nothing to do.
var linkStages = []ast.StageID{
	ast.StageRemoveImports, ast.StageSetModuleTree, ast.StageSetRuleTree, ast.StageSetAnnotationSet,
	ast.StageBuildRuleIndices, ast.StageBuildComprehensionIndices,
}

// Link gives a new compiler modules that are compiled already, and has it build its trees and indexes.
func Link(compiler *ast.Compiler, modules map[string]*ast.Module, notes Notes) {
	// Compile copies what it is given, so it is given empty modules, and the real ones are put in between its stages.
	empty, indexed := map[string]*ast.Module{}, map[string]*ast.Module{}
	for name, module := range modules {
		empty[name], indexed[name] = &ast.Module{Package: module.Package}, &ast.Module{Package: module.Package}
		for _, rule := range module.Rules {
			if notes[rule].Indexed {
				indexed[name].Rules = append(indexed[name].Rules, rule)
			}
		}
	}
	for stage, next := range map[ast.StageID]map[string]*ast.Module{
		ast.StageRemoveImports: modules, ast.StageBuildRuleIndices: indexed, ast.StageBuildComprehensionIndices: modules,
	} {
		compiler.WithStageAfterID(stage, ast.CompilerStageDefinition{Name: "after" + string(stage), Stage: func(c *ast.Compiler) *ast.Error {
			c.Modules = next
			return nil
		}})
	}
	skipped := slices.DeleteFunc(ast.AllStages(), func(stage ast.StageID) bool { return slices.Contains(linkStages, stage) })
	compiler.WithSkipStages(skipped...).Compile(empty)
}
