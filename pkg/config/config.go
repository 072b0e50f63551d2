// Package config reads the configuration file.
package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Config is the file. Its zero value is the defaults.
type Config struct {
	APIVersion string  `json:"apiVersion"`
	Kind       string  `json:"kind"`
	Cluster    Cluster `json:"cluster"`
	// Contexts holds what differs from Cluster in each kubeconfig context.
	Contexts map[string]Cluster `json:"contexts"`
	// Policies are directories, OPA bundles, and references that start with oci://.
	Policies []string `json:"policies"`
	// Signature, if set, must verify for every policy that is loaded.
	Signature *Signature `json:"signature"`
	// RuleTimeout is the longest that one rule may run.
	RuleTimeout Duration   `json:"ruleTimeout"`
	Collect     []Resource `json:"collect"`
	// OctaviaQuotas also reads Octavia's quotas, which can take Octavia 2025.1 down.
	OctaviaQuotas bool `json:"octaviaQuotas"`
	// Rules is keyed by a rule's name or a glob.
	Rules   map[string]Rule `json:"rules"`
	Waivers []Waiver        `json:"waivers"`
}

// Cluster holds the facts that would otherwise be discovered, and where the cluster runs.
type Cluster struct {
	Cloud        string   `json:"cloud"`
	Region       string   `json:"region"`
	Name         string   `json:"name"`
	PodNetwork   string   `json:"podNetwork"`
	CIDRs        []string `json:"cidrs"`
	Routers      []string `json:"routers"`
	Firewall     string   `json:"firewall"`
	Installer    string   `json:"installer"`
	CSIClusterID string   `json:"csiClusterID"`
	// ManagementContext is the context of the cluster that holds this cluster's Cluster API objects.
	ManagementContext string `json:"managementContext"`
	// Peers are the contexts of other clusters in the same project.
	Peers []string `json:"peers"`
}

// Signature says how signed bundles are verified.
type Signature struct {
	// Key is the path of a PEM public key.
	Key       string `json:"key"`
	Algorithm string `json:"algorithm"`
	Scope     string `json:"scope"`
}

// Resource is one more list to collect. It is either a Kubernetes kind, which becomes input.kubernetes.<resource>,
// or a list of an OpenStack service, which becomes input.openstack.<name or key>.
type Resource struct {
	Group    string `json:"group"`
	Resource string `json:"resource"`

	// Service is a type of the catalog, Path starts below the service's version, and Key holds the list in the reply.
	Service string `json:"service"`
	Path    string `json:"path"`
	Key     string `json:"key"`
	Name    string `json:"name"`
}

// Source is the resource's name in a snapshot.
func (r Resource) Source() string {
	if r.inOpenStack() {
		return shapes.ListSource(r.Key, r.Name)
	}
	return "kubernetes." + r.Resource
}

func (r Resource) inOpenStack() bool { return r.Service+r.Path+r.Key+r.Name != "" }

// Rule tunes the rules that its key matches.
type Rule struct {
	Severity string                     `json:"severity"`
	Enabled  *bool                      `json:"enabled"`
	Fix      *bool                      `json:"fix"`
	Params   map[string]json.RawMessage `json:"params"`
	// Replace lets a loaded policy take the place of the built-in rule.
	Replace bool `json:"replace"`
}

// Waiver accepts findings for a time. Rule, Subject and Context are globs.
type Waiver struct {
	Rule    string `json:"rule"`
	Subject string `json:"subject"`
	// Selector is a label selector, as for kubectl. With one, only Kubernetes objects match.
	Selector string `json:"selector"`
	// Context limits the waiver to some clusters, by their kubeconfig context or their name in a fleet.
	Context string `json:"context"`
	Reason  string `json:"reason"`
	Expires Date   `json:"expires"`
}

// Load reads the file at path, else the one that $KUBECTL_OPENSTACK_CONFIG names, else the user's default one if it exists.
func Load(path string) (*Config, error) {
	named := cmp.Or(path, os.Getenv("KUBECTL_OPENSTACK_CONFIG"))
	if path = cmp.Or(named, defaultPath()); path == "" {
		return &Config{}, nil
	}
	text, err := textfile.Read(path, textfile.MaxSettings)
	if named == "" && errors.Is(err, fs.ErrNotExist) {
		return &Config{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the config file %s: %w; check --config and $KUBECTL_OPENSTACK_CONFIG", path, err)
	}
	config, err := Parse(text)
	if err != nil {
		return nil, fmt.Errorf("config file %s: %w", path, err)
	}
	for i, policy := range config.Policies {
		if !strings.HasPrefix(policy, "oci://") {
			config.Policies[i] = resolve(path, policy)
		}
	}
	if config.Signature != nil {
		config.Signature.Key = resolve(path, config.Signature.Key)
	}
	return config, nil
}

// For returns the cluster's settings in one kubeconfig context.
func (c *Config) For(context string) Cluster {
	merged, over := c.Cluster, c.Contexts[context]
	merged.Cloud = cmp.Or(over.Cloud, merged.Cloud)
	merged.Region = cmp.Or(over.Region, merged.Region)
	merged.Name = cmp.Or(over.Name, merged.Name)
	merged.PodNetwork = cmp.Or(over.PodNetwork, merged.PodNetwork)
	merged.Firewall = cmp.Or(over.Firewall, merged.Firewall)
	merged.Installer = cmp.Or(over.Installer, merged.Installer)
	merged.CSIClusterID = cmp.Or(over.CSIClusterID, merged.CSIClusterID)
	merged.ManagementContext = cmp.Or(over.ManagementContext, merged.ManagementContext)
	if over.Peers != nil {
		merged.Peers = over.Peers
	}
	if over.CIDRs != nil {
		merged.CIDRs = over.CIDRs
	}
	if over.Routers != nil {
		merged.Routers = over.Routers
	}
	return merged
}

// WaiversFor returns the waivers that hold in one kubeconfig context.
func (c *Config) WaiversFor(context string) []Waiver {
	return slices.DeleteFunc(slices.Clone(c.Waivers), func(waiver Waiver) bool {
		return waiver.Context != "" && !names.Glob(waiver.Context).MatchString(context)
	})
}

// Parse reads the text of a config file. It leaves relative paths as they are.
func Parse(text []byte) (*Config, error) {
	config := &Config{}
	document, err := textfile.ToJSON(text)
	if errors.Is(err, textfile.ErrEmpty) {
		return config, nil
	}
	if err != nil {
		return nil, err
	}
	var header struct{ APIVersion, Kind string }
	if json.Unmarshal(document, &header) == nil {
		if header.APIVersion != "" && header.APIVersion != snapshot.APIVersion {
			return nil, fmt.Errorf("its apiVersion is %q and this release reads %q; check that it is the plugin's config file, or upgrade the plugin",
				header.APIVersion, snapshot.APIVersion)
		}
		if header.Kind != "" && header.Kind != "Config" {
			return nil, fmt.Errorf(`its kind is %q; give a file of kind "Config"`, header.Kind)
		}
	}
	if err := decode(document, config); err != nil {
		return nil, err
	}
	return config, config.validate()
}

// defaultPath is never under the working directory, since a policy can cause writes.
func defaultPath() string {
	dir, err := os.UserConfigDir()
	if xdg := os.Getenv("XDG_CONFIG_HOME"); runtime.GOOS != "linux" && filepath.IsAbs(xdg) {
		dir, err = xdg, nil
	}
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	return filepath.Join(dir, "kubectl-openstack", "config.yaml")
}

func resolve(configPath, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(configPath), path)
}
