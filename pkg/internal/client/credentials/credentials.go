// Package credentials finds OpenStack credentials where the openstack client finds them.
// gophercloud's own loaders fail on an ordinary openrc and ignore much of clouds.yaml.
package credentials

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

// Options is what the user said about credentials.
type Options struct {
	// Cloud and Region win over OS_CLOUD and OS_REGION_NAME.
	Cloud, Region string
	// Environ is as os.Environ returns it.
	Environ []string
	// CloudsYAML, if set, is used in place of clouds.yaml and its companions.
	CloudsYAML []byte
	// Folders are searched for clouds.yaml and its companions. Nil means the usual ones.
	Folders []string
	// AskPassword, if set, is called when only the password is missing.
	AskPassword func(prompt string) (string, error)
}

// ErrNone says that neither the environment nor a file has credentials.
var ErrNone = errors.New("no OpenStack credentials found; source your openrc file, " +
	"or save clouds.yaml in ~/.config/openstack and pass --os-cloud NAME, " +
	"or pass --os-from-cluster to use the cluster's own")

// Load returns the settings of one cloud.
func Load(options Options) (openstack.Config, error) {
	variables := fromEnviron(options.Environ)
	name := cmp.Or(options.Cloud, variables["cloud"])
	// "envvars" is the openstack client's name for the cloud that the variables describe.
	if variables["auth_url"] != "" && options.CloudsYAML == nil && (name == "" || name == "envvars") {
		variables.set("region_name", options.Region)
		return login{settings: variables, origin: "the OS_* variables", readFile: localFiles(""), ask: options.AskPassword}.config()
	}

	files, err := readFiles(options, variables)
	if err != nil {
		return openstack.Config{}, err
	}
	if name, err = files.choose(name); err != nil {
		return openstack.Config{}, err
	}
	entry := files.entry(name)
	variables = applicable(variables, entry.settings(""))
	merged := entry.settings(cmp.Or(options.Region, variables["region_name"]))
	merged.override(variables)
	merged.set("region_name", options.Region)
	return login{
		settings: merged,
		cloud:    name,
		origin:   fmt.Sprintf("cloud %q in %s", name, files.path),
		readFile: localFiles(files.path),
		ask:      options.AskPassword,
	}.config()
}

// applicable returns the variables that go over a cloud's entry. Single ones do, as in the openstack client.
// A whole openrc that is still in the shell must not change which project a named cloud means,
// nor lend its password to another server, so it only supplies what the entry lacks for the same login.
func applicable(variables, entry settings) settings {
	if variables["auth_url"] == "" || entry["auth_url"] == "" {
		return variables
	}
	trimmed := func(s settings) string { return strings.TrimSuffix(strings.TrimRight(s["auth_url"], "/"), "/v3") }
	if trimmed(variables) != trimmed(entry) {
		return nil
	}
	lacking := []string{"cacert", "cert", "key"}
	if variables["username"] == entry["username"] {
		lacking = append(lacking, "password")
	}
	kept := settings{}
	for _, key := range lacking {
		if entry[key] == "" {
			kept.set(key, variables[key])
		}
	}
	return kept
}

// Clouds returns the names in the user's clouds.yaml, for completion.
func Clouds() []string {
	options := Options{Environ: os.Environ()}
	files, err := readFiles(options, fromEnviron(options.Environ))
	if err != nil {
		return nil
	}
	return files.names()
}

// settings holds one cloud's values under the keys of clouds.yaml, with those of `auth` beside the rest.
type settings map[string]string

var aliases = map[string]string{
	"tenant_name": "project_name", "tenant_id": "project_id", "userid": "user_id", "user_name": "username",
	"auth_token": "token", "endpoint_type": "interface", "auth_plugin": "auth_type",
	"default_domain_id": "default_domain",
}

var secrets = []string{"password", "application_credential_secret", "client_secret"}

// set ignores an empty value, and lets a key's own name win over its alias.
func (s settings) set(key, value string) {
	key = strings.ToLower(strings.ReplaceAll(key, "-", "_"))
	// An openrc saved on Windows leaves a carriage return on every value. Spaces can be part of a secret.
	value = strings.TrimRight(value, "\r\n")
	if !slices.Contains(secrets, key) {
		value = strings.TrimSpace(value)
	}
	if canonical, ok := aliases[key]; ok {
		if s[canonical] != "" {
			return
		}
		key = canonical
	}
	if value != "" {
		s[key] = value
	}
}

// rivals are two ways to say one thing. The first wins within a layer, so a later layer must replace both.
var rivals = [][2]string{
	{"project_id", "project_name"}, {"user_id", "username"}, {"user_domain_id", "user_domain_name"},
	{"project_domain_id", "project_domain_name"}, {"domain_id", "domain_name"}, {"insecure", "verify"},
}

func (s settings) override(layer settings) {
	for _, pair := range rivals {
		if layer[pair[1]] != "" && layer[pair[1]] != s[pair[1]] {
			delete(s, pair[0])
		}
	}
	maps.Copy(s, layer)
}

func fromEnviron(environ []string) settings {
	variables := settings{}
	for _, variable := range environ {
		name, value, _ := strings.Cut(variable, "=")
		if key, ok := strings.CutPrefix(name, "OS_"); ok {
			variables.set(key, value)
		}
	}
	return variables
}
