package policy

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
)

// needsKey is the key of needs in the metadata of a bundle's manifest, which a signature covers.
const needsKey = "kubectl-openstack"

// needs is what a bundle cannot run without.
type needs struct {
	Collect []config.Resource `json:"collect"`
}

// Collect returns the extra lists that the config and the bundles ask for.
func (c *Catalog) Collect() []config.Resource { return slices.Clone(c.config.Collect) }

// manifest declares the extra lists that the organisation's policies read.
func (c *Catalog) manifest() (manifest bundle.Manifest) {
	var read sourceSet
	for name := range c.files.own {
		if !isTest(name) {
			read = union(read, c.reads.of(c.files.modules[name].Package.Path).all)
		}
	}
	for _, rule := range c.rules {
		read = read.with(rule.Requires...)
	}
	collect := slices.DeleteFunc(c.Collect(), func(resource config.Resource) bool { return !slices.Contains(read, resource.Source()) })
	if len(collect) > 0 {
		manifest.Metadata = map[string]any{needsKey: needs{Collect: collect}}
	}
	return manifest
}

func (f *files) addNeeds(manifest bundle.Manifest) error {
	var declared needs
	text, err := json.Marshal(manifest.Metadata[needsKey])
	if err == nil {
		err = json.Unmarshal(text, &declared)
	}
	if err == nil {
		f.config, err = f.config.Collecting(declared.Collect...)
	}
	if err != nil {
		return fmt.Errorf("the lists that its manifest asks for cannot be collected: %w", err)
	}
	return nil
}
