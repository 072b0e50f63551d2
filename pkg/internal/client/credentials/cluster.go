package credentials

import (
	"cmp"
	"fmt"
	"os"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

// InCluster is a controller's credentials, as read from the cluster.
type InCluster struct {
	// Origin names the Secret.
	Origin string
	// CloudsYAML, if any, holds the entry named Cloud.
	CloudsYAML []byte
	Cloud      string
	// Settings go over that entry, under the keys of clouds.yaml.
	Settings map[string]string
	// CA is PEM that takes the place of cacert.
	CA []byte
	// Mounted returns what the controller's pod sees at a path, if the cluster holds it. It may be nil.
	Mounted func(path string) ([]byte, error)
}

// FromCluster never opens a path that the cluster names, and never adds the user's own secrets:
// whoever can edit the Secret chooses where both would be sent. Only the user's region and CA apply.
func FromCluster(found InCluster, options Options) (openstack.Config, error) {
	variables := fromEnviron(options.Environ)
	merged, err := found.entry(cmp.Or(options.Region, found.Settings["region_name"]))
	if err != nil {
		return openstack.Config{}, fmt.Errorf("%s: %w", found.Origin, err)
	}
	own := settings{}
	for key, value := range found.Settings {
		own.set(key, value)
	}
	merged.override(own)
	merged.set("region_name", options.Region)
	merged.set("region_name", cmp.Or(merged["region_name"], variables["region_name"]))

	if _, ok := boolean(merged["verify"]); !ok {
		merged.set("cacert", cmp.Or(merged["cacert"], merged["verify"]))
		delete(merged, "verify")
	}
	// What the cluster does not hold is left out. For a CA that means the system's, and a clear error if they do not serve.
	contents := map[string][]byte{}
	for _, key := range []string{"cacert", "cert", "key"} {
		path := merged[key]
		delete(merged, key)
		if path == "" || found.Mounted == nil {
			continue
		}
		if content, err := found.Mounted(path); err == nil {
			merged[key], contents[path] = path, content
		}
	}
	if len(found.CA) > 0 {
		merged["cacert"], contents["cacert"] = "cacert", found.CA
	}
	if path := variables["cacert"]; path != "" {
		if contents[path], err = localFiles("")(path); err != nil {
			return openstack.Config{}, fmt.Errorf("cannot read OS_CACERT, %s: %w", path, err)
		}
		merged["cacert"] = path
	}
	return login{settings: merged, origin: found.Origin, inCluster: true, readFile: func(path string) ([]byte, error) {
		if content, ok := contents[path]; ok {
			return content, nil
		}
		return nil, os.ErrNotExist
	}}.config()
}

func (c InCluster) entry(region string) (settings, error) {
	if c.CloudsYAML == nil {
		return settings{}, nil
	}
	clouds, err := parseClouds(c.CloudsYAML)
	if err != nil {
		return nil, fmt.Errorf("cannot read its clouds.yaml: %w", err)
	}
	files := cloudFiles{path: "its clouds.yaml", clouds: clouds}
	name, err := files.choose(c.Cloud)
	if err != nil {
		return nil, err
	}
	return files.entry(name).settings(region), nil
}
