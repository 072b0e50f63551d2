package watch

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
)

// policies holds the last config and policies that could be loaded.
type policies struct {
	runner *pipeline.Runner
	// tried identifies the files of the latest attempt, and err is its outcome.
	tried string
	err   error
}

// load compiles only if a file has changed. After an error the runner stays as it was.
func (p *policies) load(options Options) (changed bool, err error) {
	wanted, err := options.Load()
	if err != nil {
		return false, err
	}
	version, err := versionOf(wanted)
	if err != nil {
		return false, err
	}
	if version == p.tried && p.err == nil {
		return false, nil
	}
	// A failed load is tried again, since the cause may have been a registry that did not answer.
	runner := pipeline.NewRunner(wanted)
	p.tried = version
	if _, p.err = runner.Engine(options.Target, options.request().Rules); p.err != nil {
		return false, p.err
	}
	changed, p.runner = p.runner != nil, runner
	return changed, nil
}

// versionOf digests the config, and the name, size and time of every policy file.
// It leaves out what an oci:// tag points to, so that a push to a registry alone never changes what is repaired.
func versionOf(options pipeline.Options) (string, error) {
	digest, paths := sha256.New(), options.Policies
	if err := json.NewEncoder(digest).Encode(options.Config); err != nil {
		return "", err
	}
	if options.Config != nil {
		paths = slices.Concat(paths, options.Config.Policies)
	}
	for _, path := range paths {
		describeFiles(digest, path, map[string]bool{})
	}
	return string(digest.Sum(nil)), nil
}

// describeFiles follows links, since a mounted ConfigMap consists of them. The loader reports what cannot be read.
func describeFiles(out io.Writer, path string, seen map[string]bool) {
	resolved, _ := filepath.EvalSymlinks(path)
	info, err := os.Stat(resolved)
	if err != nil || seen[resolved] {
		return
	}
	if seen[resolved] = true; !info.IsDir() {
		_, _ = fmt.Fprintln(out, path, resolved, info.Size(), info.ModTime().UnixNano())
		return
	}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			describeFiles(out, filepath.Join(path, entry.Name()), seen)
		}
	}
}
