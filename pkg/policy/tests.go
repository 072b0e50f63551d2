package policy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/tester"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy/internal/image"
)

// Test runs the Rego tests under the paths, in the sandbox and with the library, and writes their results and coverage.
// Of the config it takes only the extra kinds, so that tests give the same result on every machine.
func Test(ctx context.Context, out io.Writer, cfg *config.Config, verbose bool, paths ...string) error {
	return Loader{}.Test(ctx, out, cfg, verbose, paths...)
}

// Test is the function Test for paths that the loader reads.
func (l Loader) Test(ctx context.Context, out io.Writer, cfg *config.Config, verbose bool, paths ...string) error {
	loaded, checked, err := l.checkAlone(cfg, paths)
	if err != nil {
		return err
	}
	for _, warning := range checked.Warnings() {
		if _, err := fmt.Fprintln(out, "Warning:", warning); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer watchMemory(memoryLimit(0), func() { stop(fmt.Errorf("a test was stopped, because %w", tooMuchMemory(memoryLimit(0)))) })()
	reached, err := loaded.reachedByOwn()
	if err != nil {
		return err
	}
	coverage := cover.New()
	stream, err := tester.NewRunner().
		SetCompiler(ast.NewCompiler().WithCapabilities(image.Sandbox()).WithEnablePrintStatements(true).WithRewriteTestRules(true)).
		SetModules(reached).SetStore(inmem.NewFromASTObject(loaded.data)).
		SetCoverageQueryTracer(coverage).SetTimeout(defaultRuleTimeout).
		CapturePrintOutput(true).RaiseBuiltinErrors(true).RunTests(ctx, nil)
	if err != nil {
		return err
	}
	var results []*tester.Result
	for result := range stream {
		results = append(results, result)
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if len(results) == 0 {
		return fmt.Errorf("there is no test in %s; a test is a rule named test_... in a file named ..._test.rego", strings.Join(paths, ", "))
	}
	failed, err := writeResults(out, results, verbose)
	if err = errors.Join(err, writeCoverage(out, coverage, loaded)); err == nil && failed > 0 {
		return fmt.Errorf("%d of %d tests failed", failed, len(results))
	}
	return err
}

func writeResults(out io.Writer, results []*tester.Result, verbose bool) (failed int, err error) {
	slices.SortFunc(results, func(a, b *tester.Result) int { return a.Location.Compare(b.Location) })
	replay := make(chan *tester.Result, len(results))
	for _, result := range results {
		if !result.Pass() && !result.Skip {
			failed++
		}
		replay <- result
	}
	close(replay)
	return failed, tester.PrettyReporter{Output: out, Verbose: verbose}.Report(replay)
}

func writeCoverage(out io.Writer, coverage *cover.Cover, loaded *files) error {
	measured := maps.Clone(loaded.modules)
	maps.DeleteFunc(measured, func(name string, _ *ast.Module) bool { return !loaded.own[name] || isTest(name) })
	report := coverage.Report(measured)
	text := "\nCoverage:\n"
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		file := report.Files[name]
		if file == nil {
			continue
		}
		var missed []string
		for _, lines := range file.NotCovered {
			missed = append(missed, strconv.Itoa(lines.Start.Row))
		}
		text += fmt.Sprintf("  %3.0f%%  %s", file.Coverage, name)
		if len(missed) > 0 {
			text += " (not run: line " + strings.Join(slices.Compact(missed), ", ") + ")"
		}
		text += "\n"
	}
	_, err := io.WriteString(out, text)
	return err
}
