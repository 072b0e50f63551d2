package credentials

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
)

// node is a YAML value whose scalars stay as they were typed: the password 0123 is not the number 83.
type node struct {
	text   string
	fields map[string]node
	items  []node
}

func (n *node) UnmarshalYAML(unmarshal func(any) error) error {
	for _, into := range []any{&n.text, &n.items} {
		if unmarshal(into) == nil {
			return nil
		}
	}
	return unmarshal(&n.fields)
}

// scalars returns the node's values, with those under `auth` over the rest.
func (n node) scalars() settings {
	values := settings{}
	for key, value := range n.fields {
		values.set(key, value.first().text)
		if strings.HasSuffix(key, "interface") && len(value.items) > 1 {
			values.set(key, value.joined())
		}
	}
	if auth, ok := n.fields["auth"]; ok {
		values.override(auth.scalars())
	}
	return values
}

func (n node) first() node {
	if len(n.items) > 0 {
		return n.items[0]
	}
	return n
}

func (n node) joined() string {
	var texts []string
	for _, item := range n.items {
		texts = append(texts, item.text)
	}
	return strings.Join(texts, ",")
}

// entry is one cloud's layers, the weakest first: its profile, clouds.yaml, secure.yaml.
type entry []node

// settings flattens the entry for a region, by default the first of `regions`.
func (e entry) settings(region string) settings {
	merged := settings{}
	var regions []node
	for _, layer := range e {
		values := layer.scalars()
		merged.override(values)
		if listed := layer.fields["regions"].items; len(listed) > 0 || values["region_name"] != "" {
			regions = listed
		}
	}
	for _, listed := range regions {
		name := cmp.Or(listed.text, listed.fields["name"].text)
		if region = cmp.Or(region, name); name == region {
			merged.override(listed.fields["values"].scalars())
		}
	}
	merged.set("region_name", region)
	return merged
}

// cloudFiles is the content of clouds.yaml, secure.yaml and clouds-public.yaml.
type cloudFiles struct {
	path                     string
	clouds, secure, profiles map[string]node
}

func (f cloudFiles) names() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(f.clouds)), maps.Keys(f.secure))
	slices.Sort(names)
	return slices.Compact(names)
}

func (f cloudFiles) choose(name string) (string, error) {
	names := f.names()
	switch {
	case slices.Contains(names, name):
		return name, nil
	case f.path == "" && name == "":
		return "", ErrNone
	case f.path == "":
		return "", fmt.Errorf("cloud %q is asked for, but there is no clouds.yaml; save it in ~/.config/openstack, or name it in OS_CLIENT_CONFIG_FILE", name)
	case len(names) == 0:
		return "", fmt.Errorf("%s has no entry under `clouds:`; download clouds.yaml from the cloud's dashboard, or pass --os-from-cluster%s", f.path, openrcHint)
	case name != "":
		return "", fmt.Errorf("%s has no cloud %q; choose one with --os-cloud: %s", f.path, name, strings.Join(names, ", "))
	case len(f.clouds) == 1:
		return slices.Collect(maps.Keys(f.clouds))[0], nil
	case len(names) == 1:
		return names[0], nil
	}
	return "", fmt.Errorf("%s has several clouds; choose one with --os-cloud or OS_CLOUD: %s", f.path, strings.Join(names, ", "))
}

func (f cloudFiles) entry(name string) entry {
	own := entry{f.clouds[name], f.secure[name]}
	values := own.settings("")
	return append(entry{f.profile(cmp.Or(values["profile"], values["cloud"]))}, own...)
}

func readFiles(options Options, variables settings) (cloudFiles, error) {
	folders := options.Folders
	if folders == nil {
		folders = usualFolders(options.Environ)
	}
	var files cloudFiles
	var err error
	if options.CloudsYAML != nil {
		files.path = "the given clouds.yaml"
		if files.clouds, err = parseClouds(options.CloudsYAML); err != nil {
			return files, fmt.Errorf("cannot read %s: %w", files.path, err)
		}
		return files, nil
	}
	files.path = cmp.Or(variables["client_config_file"], find(folders, "clouds"))
	if files.clouds, err = readSection(files.path, "clouds"); err != nil {
		return files, err
	}
	if files.path != "" {
		folders = append(slices.Clone(folders), filepath.Dir(files.path))
	}
	securePath := cmp.Or(variables["client_secure_file"], find(folders, "secure"))
	if files.secure, err = readSection(securePath, "clouds"); err != nil {
		return files, err
	}
	if len(files.secure) > 0 {
		files.path = cmp.Or(files.path, securePath)
	}
	files.profiles, err = readSection(find(folders, "clouds-public"), "public-clouds")
	return files, err
}

func usualFolders(environ []string) []string {
	folders := []string{"."}
	add := func(variable string, below ...string) {
		for _, setting := range slices.Backward(environ) {
			if name, base, _ := strings.Cut(setting, "="); strings.EqualFold(name, variable) && base != "" {
				folders = append(folders, filepath.Join(base, filepath.Join(below...)))
				return
			}
		}
	}
	add("LOCALAPPDATA", "OpenStack", "openstack")
	add("APPDATA", "openstack")
	add("XDG_CONFIG_HOME", "openstack")
	add("HOME", "Library", "Application Support", "openstack")
	add("HOME", ".config", "openstack")
	add("USERPROFILE", ".config", "openstack")
	add("ProgramData", "OpenStack", "openstack")
	return append(folders, "/etc/xdg/openstack", "/etc/openstack")
}

func find(folders []string, name string) string {
	for _, folder := range folders {
		for _, extension := range []string{".yaml", ".yml", ".json"} {
			path := filepath.Join(folder, name+extension)
			if _, err := os.Stat(path); err == nil {
				return path
			}
		}
	}
	return ""
}

func readSection(path, section string) (map[string]node, error) {
	if path == "" {
		return nil, nil
	}
	text, err := textfile.Read(expandHome(path), textfile.MaxSettings)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	entries, err := parseSection(text, section)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", path, err)
	}
	return entries, nil
}

const maxCloudsFile = 2 << 20

const openrcHint = ". If the file is an openrc script, run `source` on it instead"

// quoted matches what the parser repeats from the file, which may be a password.
var quoted = regexp.MustCompile("(?s) ?['`\"].*['`\"]")

func parseClouds(content []byte) (map[string]node, error) {
	text, err := textfile.Decode(content)
	if err != nil {
		return nil, err
	}
	return parseSection(text, "clouds")
}

func parseSection(text []byte, section string) (map[string]node, error) {
	if len(text) > maxCloudsFile {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", maxCloudsFile>>20)
	}
	if err := textfile.CheckYAML(text); err != nil {
		return nil, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var entries map[string]node
	for {
		var document node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return entries, nil
		case err != nil:
			return nil, fmt.Errorf("it is not valid YAML (%s); %s",
				quoted.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), ""), textfile.YAMLHint+". Also put the password in quotes"+openrcHint)
		case document.fields[section].fields == nil:
		case entries != nil:
			return nil, errors.New("it holds more than one YAML document; put every cloud under one `" + section + ":`")
		default:
			entries = document.fields[section].fields
		}
	}
}

// localFiles opens a certificate from the working directory, as the openstack client does, or else beside clouds.yaml.
func localFiles(cloudsPath string) func(string) ([]byte, error) {
	return func(path string) ([]byte, error) {
		path = expandHome(path)
		if _, err := os.Stat(path); err != nil && !filepath.IsAbs(path) {
			path = filepath.Join(filepath.Dir(expandHome(cloudsPath)), path)
		}
		return textfile.Read(path, textfile.MaxSettings)
	}
}

func expandHome(path string) string {
	rest, ok := strings.CutPrefix(path, "~/")
	home, err := os.UserHomeDir()
	if !ok || err != nil {
		return path
	}
	return filepath.Join(home, rest)
}
