package release_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/loader"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func rules(t *testing.T) (offered []string) {
	t.Helper()
	catalog, err := policy.Load(&config.Config{})
	check(t, err)
	for _, rule := range catalog.Rules() {
		offered = append(offered, "rule "+rule.Name)
		for param := range rule.Params {
			offered = append(offered, "rule "+rule.Name+" "+param)
		}
	}
	return offered
}

func verbNames() (offered []string) {
	for _, verb := range verbs.List() {
		name := "verb " + verb.Name + " " + verb.Kind
		offered = append(offered, name)
		for _, param := range verb.Params {
			offered = append(offered, name+" "+param.Name)
			if param.Optional {
				offered = append(offered, name+" without "+param.Name)
			}
		}
	}
	return offered
}

// regoNames lists the documented names of the library, each with the number of its arguments.
func regoNames(t *testing.T) (offered []string) {
	t.Helper()
	loaded, err := loader.NewFileLoader().WithProcessAnnotation(true).All([]string{inRepository("policies/lib")})
	check(t, err)
	for _, module := range loaded.ParsedModules() {
		for _, rule := range module.Rules {
			name := module.Package.Path.String() + "." + rule.Head.Ref()[0].String()
			documented := len(rule.Annotations) > 0 && rule.Annotations[0].Description != ""
			if documented && !strings.Contains(name, "._") && !strings.Contains(name, ".internal.") {
				offered = append(offered, fmt.Sprintf("rego %s/%d", name, len(rule.Head.Args)))
			}
		}
	}
	return offered
}
