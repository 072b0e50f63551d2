package main

import (
	"bytes"
	"fmt"
	"path"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

// manifest is the part of krew's Plugin that .krew.yaml uses.
type manifest struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec struct {
		Version          string     `json:"version"`
		Homepage         string     `json:"homepage"`
		ShortDescription string     `json:"shortDescription"`
		Description      string     `json:"description"`
		Caveats          string     `json:"caveats"`
		Platforms        []platform `json:"platforms"`
	} `json:"spec"`
}

type platform struct {
	Selector struct {
		MatchLabels struct {
			OS   string `json:"os"`
			Arch string `json:"arch"`
		} `json:"matchLabels"`
	} `json:"selector"`
	URI    string `json:"uri"`
	SHA256 string `json:"sha256"`
	Bin    string `json:"bin"`
}

func (p platform) os() string      { return p.Selector.MatchLabels.OS }
func (p platform) arch() string    { return p.Selector.MatchLabels.Arch }
func (p platform) String() string  { return p.os() + "/" + p.arch() }
func (p platform) archive() string { return path.Base(p.URI) }

// render expands a krew-release-bot template. The bot downloads each archive
// to hash it; here the hashes stay empty until the archives are built.
func render(text, version string) (*manifest, error) {
	expanded, err := expand(text, version)
	if err != nil {
		return nil, err
	}
	var rendered manifest
	if err := yaml.UnmarshalStrict([]byte(expanded), &rendered); err != nil {
		return nil, err
	}
	return &rendered, nil
}

func expand(text, version string) (string, error) {
	parsed, err := template.New("manifest").Funcs(template.FuncMap{
		"addURIAndSha": func(uri, tag string) (string, error) {
			expanded, err := expand(uri, tag)
			// The bot indents the second line by four spaces, so the template must too.
			return fmt.Sprintf("uri: %s\n    sha256: ''", expanded), err
		},
	}).Parse(text)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	err = parsed.Execute(&out, struct{ TagName string }{version})
	return out.String(), err
}

// choose keeps the platforms named as OS/ARCH, or all of them if none is named.
func choose(platforms []platform, names []string) ([]platform, error) {
	if len(names) == 0 {
		return platforms, nil
	}
	known := map[string]platform{}
	var all []string
	for _, candidate := range platforms {
		known[candidate.String()] = candidate
		all = append(all, candidate.String())
	}
	var chosen []platform
	for _, name := range names {
		found, ok := known[name]
		if !ok {
			return nil, fmt.Errorf("%s has no platform %q; choose from %s", templateFile, name, strings.Join(all, ", "))
		}
		chosen = append(chosen, found)
	}
	return chosen, nil
}
