package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// distinctPaths drops a path that the config and a flag both name.
func distinctPaths(paths []string) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		absolute, err := filepath.Abs(path)
		repeated := err == nil && seen[absolute]
		seen[absolute] = true
		return repeated
	})
}

// extension ignores case, as the file systems of Windows and macOS do.
func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func isRego(path string) bool { return extension(path) == ".rego" }

func isData(path string) bool {
	return slices.Contains([]string{".json", ".yaml", ".yml"}, extension(path))
}

func isTest(path string) bool { return strings.HasSuffix(strings.ToLower(path), "_test.rego") }

// addPath loads a directory, a bundle or one Rego file.
func (f *files) addPath(path string, signature *config.Signature) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; check --policy and the config's `policies:`", errors.Unwrap(err))
	}
	switch single := isRego(path) && !info.IsDir(); {
	case single && signature != nil:
		return errors.New("the config requires a signature, which a single file cannot have; " + signingAdvice)
	case single:
		return f.addFile(path, nil)
	case info.IsDir() && signature != nil:
		return f.addSignedDirectory(path, signature)
	case info.IsDir():
		before := len(f.own) + f.dataFiles
		err := f.addDirectory(path, nil)
		if err == nil && len(f.own)+f.dataFiles == before {
			return errors.New("it holds no Rego and no data; start a rule with: kubectl openstack policy new CATEGORY/NAME")
		}
		return err
	}
	archive, err := readArchive(path)
	if err != nil {
		return err
	}
	return f.addArchive(path, archive, signature)
}

// addDirectory loads as `opa eval -d` does, and also follows links, which a mounted ConfigMap consists of.
func (f *files) addDirectory(dir string, keys []string) error {
	const deepest = 32
	if len(keys) > deepest {
		return fmt.Errorf("%s is more than %d directories deep; remove the link that loops", dir, deepest)
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") {
			f.noteIgnored(path)
			continue
		}
		info, err := os.Stat(path)
		if err == nil {
			err = f.allowance.countEntry()
		}
		switch {
		case err != nil:
		case info.IsDir():
			err = f.addDirectory(path, append(slices.Clone(keys), entry.Name()))
		case isRego(path) || isData(path):
			err = f.addFile(path, keys)
		default:
			f.noteIgnored(path)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// noteIgnored warns of a file such as freeze.rego.txt or .freeze.rego, whose author may think that it is in force.
// It passes over the copies that editors and macOS leave beside a file.
func (f *files) noteIgnored(path string) {
	name := strings.ToLower(filepath.Base(path))
	isCopy := strings.HasPrefix(name, "._") || strings.Contains(name, "#") || strings.HasSuffix(name, "~") || strings.HasPrefix(extension(name), ".sw")
	if strings.Contains(name, ".rego") && !isCopy {
		f.warnings = append(f.warnings, path+" is not loaded. To load it, give it a name that ends in .rego and does not start with a dot.")
	}
}

// addFile loads Rego, or data to go under the given keys.
func (f *files) addFile(path string, keys []string) error {
	text, err := textfile.Read(path, textfile.MaxSettings)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if isRego(path) {
		return f.addOwnModule(path, text)
	}
	return f.addDataFile(path, text, keys)
}

func (f *files) addDataFile(path string, text []byte, keys []string) error {
	document, err := textfile.ToJSON(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	// The config file, or a snapshot, often lies beside the policies.
	if len(keys) == 0 && isPluginDocument(document) {
		return nil
	}
	if err := f.allowance.countData(document); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	data, err := newConverter().convert(document)
	if err != nil {
		return fmt.Errorf("%s: it is not valid JSON: %w", path, err)
	}
	for _, key := range slices.Backward(keys) {
		data = ast.ObjectTerm(ast.Item(ast.StringTerm(key), data))
	}
	return f.addData(path, data.Value)
}

func isPluginDocument(document []byte) bool {
	var header struct {
		APIVersion string `json:"apiVersion"`
	}
	return json.Unmarshal(document, &header) == nil && header.APIVersion == snapshot.APIVersion
}

func (f *files) addData(origin string, value ast.Value) error {
	data, ok := value.(ast.Object)
	if !ok {
		return fmt.Errorf("%s: data at the top of a policy directory must be a mapping; move the file into a directory, whose name becomes its key", origin)
	}
	for _, reserved := range []string{"lib", "views", "user", "rules", "guards"} {
		if data.Get(ast.StringTerm(reserved)) != nil {
			return fmt.Errorf("%s: data.%s is not for data files; put the data under another key or directory", origin, reserved)
		}
	}
	if f.data, ok = f.data.Merge(data); !ok {
		return fmt.Errorf("%s sets a key that another data file sets too; keep one of them", origin)
	}
	f.dataFiles++
	return nil
}
