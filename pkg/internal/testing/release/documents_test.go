package release_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/yaml"
)

type schema struct {
	Properties           map[string]*schema `json:"properties"`
	Items                *schema            `json:"items"`
	AdditionalProperties *schema            `json:"additionalProperties"`
	AnyOf                []*schema          `json:"anyOf"`
	OneOf                []*schema          `json:"oneOf"`
}

// UnmarshalJSON accepts true and false, which are schemas without keys.
func (s *schema) UnmarshalJSON(text []byte) error {
	type plain schema
	if text[0] != '{' {
		return nil
	}
	return json.Unmarshal(text, (*plain)(s))
}

// keys lists the paths in a document. The fields of Kubernetes' own objects are Kubernetes' promise.
func (s *schema) keys(path string) (offered []string) {
	if s == nil || strings.Contains(path, ".kubernetes.") && s.Properties["apiVersion"] != nil {
		return nil
	}
	for name, property := range s.Properties {
		if offered = append(offered, path+"."+name); name != "metadata" {
			offered = append(offered, property.keys(path+"."+name)...)
		}
	}
	for _, form := range slices.Concat(s.AnyOf, s.OneOf) {
		offered = append(offered, form.keys(path)...)
	}
	return slices.Concat(offered, s.Items.keys(path+"[]"), s.AdditionalProperties.keys(path+".*"))
}

func jsonKeys(t *testing.T) (offered []string) {
	t.Helper()
	for _, path := range files(t, "docs/schemas/*.json") {
		var document schema
		check(t, json.Unmarshal(read(t, path), &document))
		offered = append(offered, document.keys("json "+strings.TrimSuffix(filepath.Base(path), ".json")+" ")...)
	}
	return offered
}

func roles(t *testing.T) (offered []string) {
	t.Helper()
	for _, path := range files(t, "docs/deploy/*.yaml") {
		for manifest := range strings.SplitSeq(string(read(t, path)), "\n---\n") {
			var role rbacv1.Role
			check(t, yaml.Unmarshal([]byte(manifest), &role))
			for _, rule := range role.Rules {
				for _, group := range rule.APIGroups {
					for _, resource := range rule.Resources {
						for _, verb := range rule.Verbs {
							offered = append(offered, fmt.Sprintf("role %s/%s %s %s/%s", role.Kind, role.Name, verb, group, resource))
						}
					}
				}
			}
		}
	}
	return offered
}
