// Package image compiles the built-in policies, and saves and loads the result, so that a run need not compile them.
// A saved image depends only on the policies, on OPA and on this package's own files.
package image

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"runtime"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/version"
	"golang.org/x/sync/errgroup"
)

// Image is compiled modules. Nothing changes it, so any number of compilers may link it.
type Image struct {
	Modules []*ast.Module
	Notes   Notes
	// Mentions holds the paths under `data` that the modules refer to, cut to the length of a rule's package.
	Mentions []ast.Ref
}

// checkingStages only report mistakes. The tests check the built-in policies, so each run need not.
var checkingStages = []ast.StageID{
	ast.StageCheckUnusedImports, ast.StageCheckKeywordOverrides, ast.StageCheckDuplicateImports, ast.StageCheckVoidCalls,
	ast.StageCheckRuleConflicts, ast.StageCheckUndefinedFuncs, ast.StageCheckSafetyRuleHeads, ast.StageCheckRecursion,
	ast.StageCheckTypes, ast.StageCheckUnsafeBuiltins, ast.StageCheckDeprecatedBuiltins, ast.StageBuildRequiredCapabilities,
}

// idleStages rewrite what no built-in module uses, or are left to Link.
var idleStages = []ast.StageID{ast.StageRewritePrintCalls, ast.StageRewriteWithValues, ast.StageParseMetadataBlocks, ast.StageBuildRuleIndices}

// Compile makes an image from the built-in policies' sources.
func Compile() (*Image, error) {
	names, sources := slices.DeleteFunc(slices.Clone(Names()), IsFixture), map[string]*ast.Module{}
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, name := range names {
		parsing.Go(func() error {
			_, err := Source(name)
			return err
		})
	}
	if err := parsing.Wait(); err != nil {
		return nil, err
	}
	for _, name := range names {
		sources[name], _ = Source(name)
	}
	compiler := ast.NewCompiler().WithCapabilities(Sandbox()).WithSkipStages(slices.Concat(checkingStages, idleStages)...)
	if compiler.Compile(sources); compiler.Failed() {
		return nil, compiler.Errors
	}
	made, mentions := &Image{Notes: NotesOf(compiler)}, ast.NewSet()
	for _, name := range names {
		made.Modules = append(made.Modules, compiler.Modules[name])
		for _, rule := range compiler.Modules[name].Rules {
			ast.WalkRefs(rule, func(ref ast.Ref) bool {
				if path := ref.GroundPrefix(); ref.HasPrefix(ast.DefaultRootRef) {
					mentions.Add(ast.NewTerm(path[:min(len(path), 4)]))
				}
				return false
			})
		}
	}
	for _, mention := range mentions.Slice() {
		made.Mentions = append(made.Mentions, mention.Value.(ast.Ref))
	}
	return made, nil
}

// Save returns the image as the contents of a file.
func (im *Image) Save() []byte {
	body := encode(im)
	return append(seal(body), body...)
}

// Load returns nil unless Save made the file from this program's policies, with this program's code.
func Load(file []byte) *Image {
	if len(file) < sha256.Size || !bytes.Equal(file[:sha256.Size], seal(file[sha256.Size:])) {
		return nil
	}
	return decode(string(file[sha256.Size:]))
}

//go:embed *.go
var code embed.FS

// seal is a hash of an image and of everything that the image depends on.
func seal(body []byte) []byte {
	hash := sha256.New()
	add := func(name string, content []byte) {
		_, _ = fmt.Fprintln(hash, name, len(content))
		hash.Write(content)
	}
	add("OPA "+version.Version, body)
	files, _ := fs.Glob(code, "*")
	for _, name := range files {
		content, _ := code.ReadFile(name)
		add(name, content)
	}
	for _, name := range Names() {
		add(name, text(name))
	}
	return hash.Sum(nil)
}
