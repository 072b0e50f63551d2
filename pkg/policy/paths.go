package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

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

// addPath loads a directory, a bundle or one Rego file.
func (f *files) addPath(path string, signature *config.Signature) error {
	info, err := os.Stat(path)
	if err != nil {
		return fmt.Errorf("%w; check --policy and the config's `policies:`", errors.Unwrap(err))
	}
	switch isRego := filepath.Ext(path) == ".rego" && !info.IsDir(); {
	case isRego && signature != nil:
		return errors.New("the config requires a signature, which a single file cannot have; build a signed bundle with `opa build`")
	case isRego:
		return f.addFile(path, nil)
	case info.IsDir() && signature != nil:
		return f.addBundle(path, bundle.NewDirectoryLoader(path), signature)
	case info.IsDir():
		before := len(f.own) + f.dataFiles
		err := f.addDirectory(path, nil)
		if err == nil && len(f.own)+f.dataFiles == before {
			return errors.New("it holds no Rego and no data; start a rule with: kubectl openstack policy new CATEGORY/NAME")
		}
		return err
	}
	archive, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return f.addBundle(path, bundle.NewTarballLoaderWithBaseURL(bytes.NewReader(archive), path), signature)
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
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		info, err := os.Stat(path)
		switch {
		case err != nil:
		case info.IsDir():
			err = f.addDirectory(path, append(slices.Clone(keys), entry.Name()))
		case slices.Contains([]string{".rego", ".json", ".yaml", ".yml"}, filepath.Ext(path)):
			err = f.addFile(path, keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addFile loads Rego, or data to go under the given keys.
func (f *files) addFile(path string, keys []string) error {
	text, err := textfile.Read(path, textfile.MaxSettings)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if filepath.Ext(path) == ".rego" {
		return f.addOwnModule(path, text)
	}
	document, err := textfile.ToJSON(text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	data, err := newConverter().convert(document)
	if err != nil {
		return fmt.Errorf("%s: it is not valid JSON: %w", path, err)
	}
	// The config file, or a snapshot, often lies beside the policies.
	if len(keys) == 0 && ast.StringTerm(snapshot.APIVersion).Equal(data.Get(ast.StringTerm("apiVersion"))) {
		return nil
	}
	for _, key := range slices.Backward(keys) {
		data = ast.ObjectTerm(ast.Item(ast.StringTerm(key), data))
	}
	return f.addData(path, data.Value)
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

func (f *files) addBundle(path string, loader bundle.DirectoryLoader, signature *config.Signature) error {
	reader := bundle.NewCustomReader(loader).WithRegoVersion(ast.RegoV1).WithSizeLimitBytes(textfile.MaxSettings)
	advice := "give a directory, or a bundle made by `opa build`"
	if signature == nil {
		reader.WithSkipBundleVerification(true)
	} else {
		key, err := textfile.Read(signature.Key, textfile.MaxSettings)
		if err != nil {
			return fmt.Errorf("cannot read the signature key %s: %w", signature.Key, err)
		}
		keys := map[string]*bundle.KeyConfig{"default": {Key: string(key), Algorithm: cmp.Or(signature.Algorithm, "RS256")}}
		reader.WithBundleVerificationConfig(bundle.NewVerificationConfig(keys, "default", signature.Scope, nil))
		advice = "the config requires a valid signature, so sign it with `opa build --signing-key`, or correct `signature:`"
	}
	contents, err := reader.Read()
	if err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	if len(contents.Modules) == 0 && len(contents.Data) == 0 {
		return fmt.Errorf("it holds no Rego and no data; %s", advice)
	}
	for _, module := range contents.Modules {
		if err := f.addOwnModule(filepath.Join(path, module.RelativePath), module.Raw); err != nil {
			return err
		}
	}
	data, err := ast.InterfaceToValue(contents.Data)
	if err != nil {
		return err
	}
	return f.addData(path, data)
}
