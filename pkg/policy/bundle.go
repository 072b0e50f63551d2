package policy

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

const (
	bundleAdvice  = "give a directory, a .rego file, or a bundle from `kubectl openstack policy build` or `opa build`"
	signingAdvice = "build a signed bundle with: kubectl openstack policy build DIR --out FILE --signing-key KEY"
)

var errBundleTooLarge = fmt.Errorf("it is larger than the limit of %d MiB for a bundle, packed or unpacked; %s", maxBundleBytes>>20, bundleAdvice)

func readArchive(name string) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	archive, err := io.ReadAll(io.LimitReader(file, maxBundleBytes+1))
	if len(archive) > maxBundleBytes {
		return nil, errBundleTooLarge
	}
	return archive, err
}

// survey checks a bundle's files against the limits before OPA, which unpacks and parses all of them at once.
type survey struct {
	allowance
	bytes int64
}

func (s *survey) add(name string, size int64) error {
	s.bytes += size
	base := path.Base(filepath.ToSlash(name))
	switch lower := strings.ToLower(base); {
	case s.bytes > maxBundleBytes:
		return errBundleTooLarge
	case isRego(base) && path.Ext(base) != ".rego", lower != base && slices.Contains([]string{"data.json", "data.yaml", "data.yml"}, lower):
		return fmt.Errorf("a bundle cannot load %s; rename the file to %s, or build the bundle with: kubectl openstack policy build", name, lower)
	case isRego(base):
		if err := s.countRego(int(size)); err != nil {
			return err
		}
	}
	return s.countEntry()
}

func (f *files) addArchive(origin string, archive []byte, signature *config.Signature) error {
	unpacked, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return fmt.Errorf("it is not a bundle (%w); %s", err, bundleAdvice)
	}
	// The limit also bounds the headers of entries that are not files.
	entries, seen := tar.NewReader(io.LimitReader(unpacked, 2*maxBundleBytes)), survey{allowance: f.allowance}
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return f.addBundle(origin, bundle.NewTarballLoaderWithBaseURL(bytes.NewReader(archive), origin), signature)
		}
		if err != nil {
			return fmt.Errorf("the bundle is damaged (%w); %s", err, bundleAdvice)
		}
		if err := seen.add(header.Name, header.Size); err != nil {
			return err
		}
	}
}

func (f *files) addSignedDirectory(dir string, signature *config.Signature) error {
	seen := survey{allowance: f.allowance}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return seen.add(name, info.Size())
	})
	if err != nil {
		return err
	}
	return f.addBundle(dir, bundle.NewDirectoryLoader(dir), signature)
}

func (f *files) addBundle(origin string, loader bundle.DirectoryLoader, signature *config.Signature) error {
	// In lazy mode OPA leaves the data files as text, so that they get the same limits as those of a directory.
	reader := bundle.NewCustomReader(loader).WithRegoVersion(ast.RegoV1).WithSizeLimitBytes(maxDataBytes).WithLazyLoadingMode(true)
	advice := bundleAdvice
	if signature == nil {
		reader.WithSkipBundleVerification(true)
	} else {
		key, err := textfile.Read(signature.Key, textfile.MaxSettings)
		if err != nil {
			return fmt.Errorf("cannot read the signature key %s: %w", signature.Key, err)
		}
		keys := map[string]*bundle.KeyConfig{"default": {Key: string(key), Algorithm: cmp.Or(signature.Algorithm, defaultAlgorithm)}}
		reader.WithBundleVerificationConfig(bundle.NewVerificationConfig(keys, "default", signature.Scope, nil))
		advice = "the config requires a valid signature, so correct `signature:`, or " + signingAdvice
	}
	contents, err := reader.Read()
	if errs, invalid := errors.AsType[ast.Errors](err); invalid {
		return describeErrors(notRego, errs)
	} else if err != nil {
		return fmt.Errorf("%w; %s", err, advice)
	}
	if err := f.addNeeds(contents.Manifest); err != nil {
		return err
	}
	modules, data := len(f.own), f.data
	for _, module := range contents.Modules {
		if err := f.addOwnModule(filepath.Join(origin, module.RelativePath), module.Raw); err != nil {
			return err
		}
	}
	for _, file := range contents.Raw {
		if isData(file.Path) {
			keys := strings.FieldsFunc(path.Dir(path.Join("/", file.Path)), func(r rune) bool { return r == '/' })
			if err := f.addDataFile(filepath.Join(origin, file.Path), file.Value, keys); err != nil {
				return err
			}
		}
	}
	if len(f.own) == modules && f.data.Compare(data) == 0 {
		return fmt.Errorf("it holds no Rego and no data; %s", advice)
	}
	return nil
}
