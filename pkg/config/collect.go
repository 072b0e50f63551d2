package config

import (
	"fmt"
	"slices"
)

// Collecting returns a copy of the config that also collects what a bundle asks for, within the limits of `collect:`.
func (c *Config) Collecting(resources ...Resource) (*Config, error) {
	wider := *c
	for _, resource := range resources {
		if slices.Contains(wider.Collect, resource) {
			continue
		}
		if slices.ContainsFunc(wider.Collect, func(other Resource) bool { return other.Source() == resource.Source() }) {
			return nil, fmt.Errorf("the config or another bundle collects something else as %s; make the entries under `collect:` equal", resource.Source())
		}
		if err := resource.validate(nil); err != nil {
			return nil, err
		}
		wider.Collect = append(slices.Clip(wider.Collect), resource)
	}
	return &wider, nil
}
