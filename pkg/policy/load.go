package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
)

// Loader reads policies. The zero Loader reads local files only.
type Loader struct {
	// RulesOnly is quicker, for a caller that queries nothing under data.views.
	RulesOnly bool
	// Fetch returns the bundle that a path starting with oci:// names. It must refuse one of more bytes than the limit.
	Fetch func(reference string, limit int64) ([]byte, error)
}

// Load compiles the built-in policies with those that the config and paths name. The config may be nil.
func Load(cfg *config.Config, paths ...string) (*Catalog, error) { return Loader{}.Load(cfg, paths...) }

// LoadRules is a quicker Load for a caller that queries nothing under data.views.
func LoadRules(cfg *config.Config, paths ...string) (*Catalog, error) {
	return Loader{RulesOnly: true}.Load(cfg, paths...)
}

// Load compiles the built-in policies with those that the config and paths name. The config may be nil.
func (l Loader) Load(cfg *config.Config, paths ...string) (*Catalog, error) {
	cfg = cmp.Or(cfg, &config.Config{})
	wanted := withViews
	if l.RulesOnly {
		wanted = rulesOnly
	}
	loaded, err := l.read(cfg, slices.Concat(cfg.Policies, paths), wanted)
	if err != nil {
		return nil, err
	}
	cfg = loaded.config
	var compiled *Catalog
	if len(loaded.own)+loaded.dataFiles+len(cfg.Collect) == 0 {
		compiled, err = builtInCatalogs[wanted]()
	} else {
		compiled, err = compile(cfg, loaded)
	}
	if err != nil {
		return nil, err
	}
	return compiled.tuned(cfg)
}

// builtInCatalogs are compiled at most once in a process, however often the config is loaded.
var builtInCatalogs = map[scope]func() (*Catalog, error){rulesOnly: compileOnce(rulesOnly), withViews: compileOnce(withViews)}

func compileOnce(wanted scope) func() (*Catalog, error) {
	return sync.OnceValues(func() (*Catalog, error) {
		cfg := &config.Config{}
		loaded, err := Loader{}.read(cfg, nil, wanted)
		if err != nil {
			return nil, err
		}
		return compile(cfg, loaded)
	})
}

// checkAlone checks the policies at the paths, with their tests. Of the config it takes only the extra kinds,
// so that the result is the same on every machine.
func (l Loader) checkAlone(cfg *config.Config, paths []string) (*files, *Catalog, error) {
	cfg = &config.Config{Collect: cmp.Or(cfg, &config.Config{}).Collect}
	loaded, err := l.read(cfg, paths, withTests)
	if err != nil {
		return nil, nil, err
	}
	checked, err := check(loaded.config, loaded)
	return loaded, checked, err
}

func (l Loader) read(cfg *config.Config, paths []string, wanted scope) (*files, error) {
	loaded, err := builtInFiles(wanted)
	if err != nil {
		return nil, err
	}
	loaded.config = cfg
	for _, path := range distinctPaths(paths) {
		if strings.HasPrefix(path, "oci://") {
			err = l.fetch(loaded, path, cfg.Signature)
		} else {
			err = loaded.addPath(path, cfg.Signature)
		}
		if err != nil {
			return nil, fmt.Errorf("policy %s: %w", path, err)
		}
	}
	return loaded, loaded.settleOverlaps(cfg)
}

func (l Loader) fetch(loaded *files, reference string, signature *config.Signature) error {
	if l.Fetch == nil {
		return errors.New("this program reads only local policies; set Loader.Fetch to read from a registry")
	}
	archive, err := l.Fetch(reference, maxBundleBytes)
	if err != nil {
		return err
	}
	return loaded.addArchive(strings.TrimPrefix(reference, "oci://"), archive, signature)
}
