package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

const defaultAlgorithm = "RS256"

// Signing says how to sign a bundle. With no key, the bundle is not signed.
type Signing struct {
	// Key is the path of a PEM private key.
	Key string
	// Algorithm is a JWT algorithm, and RS256 if it is empty.
	Algorithm string
	// Claims is the path of a JSON file with more claims for the signature, such as "scope".
	Claims string
}

// Bundle is an OPA bundle of an organisation's policies.
type Bundle struct {
	// Archive is a gzipped tar file. Without a signature, the same policies always give the same bytes.
	Archive  []byte
	Warnings []string
}

// Build checks the policies in a directory and packs them, without their tests. Given a bundle file, it checks the bundle and returns it as it is.
// Of the config it takes only the extra lists, and the bundle declares those that its policies read.
func Build(cfg *config.Config, path string, signing Signing) (*Bundle, error) {
	loaded, checked, err := Loader{}.checkAlone(cfg, []string{path})
	if err != nil {
		return nil, err
	}
	built := &Bundle{Warnings: checked.Warnings()}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		if isRego(path) || signing != (Signing{}) {
			return nil, fmt.Errorf("%s is not a directory; give the directory that holds the policies", path)
		}
		built.Archive, err = readArchive(path)
		return built, err
	}
	contents, err := loaded.bundle(path)
	if err != nil {
		return nil, err
	}
	contents.Manifest = checked.manifest()
	if err := signing.sign(&contents); err != nil {
		return nil, err
	}
	var archive bytes.Buffer
	err = bundle.NewWriter(&archive).DisableFormat(true).Write(contents)
	built.Archive = archive.Bytes()
	return built, err
}

// bundle merges all data files into one, since a bundle reads only those named data.json or data.yaml.
func (f *files) bundle(dir string) (bundle.Bundle, error) {
	data, err := ast.JSON(f.data)
	if err != nil {
		return bundle.Bundle{}, err
	}
	var contents bundle.Bundle
	contents.Data, _ = data.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(f.own)) {
		relative, err := filepath.Rel(dir, name)
		if err != nil {
			return contents, err
		}
		if path := filepath.ToSlash(strings.TrimSuffix(relative, filepath.Ext(name))) + ".rego"; !isTest(name) {
			contents.Modules = append(contents.Modules, bundle.ModuleFile{URL: path, Path: path, Raw: []byte(f.texts[name])})
		}
	}
	if len(contents.Modules)+len(contents.Data) == 0 {
		return contents, fmt.Errorf("%s holds only tests; give the directory that holds the policies", dir)
	}
	return contents, nil
}

func (s Signing) sign(contents *bundle.Bundle) error {
	if s.Key == "" {
		if s != (Signing{}) {
			return errors.New("a signature needs a key; give --signing-key FILE")
		}
		return nil
	}
	key, err := textfile.Read(s.Key, textfile.MaxSettings)
	if err != nil {
		return fmt.Errorf("cannot read the signing key %s: %w", s.Key, err)
	}
	algorithm := cmp.Or(s.Algorithm, defaultAlgorithm)
	if err := contents.GenerateSignature(bundle.NewSigningConfig(string(key), algorithm, s.Claims), "", false); err != nil {
		return fmt.Errorf("cannot sign with %s and the algorithm %s: %w; give a private key in PEM form, and --signing-alg ES256 for a P-256 key", s.Key, algorithm, err)
	}
	return nil
}
