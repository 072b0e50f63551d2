package config

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// validate checks what needs no policy. Rules' names and parameters are checked once the policies are loaded.
func (c *Config) validate() error {
	if err := c.Cluster.Validate(); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	for _, context := range slices.Sorted(maps.Keys(c.Contexts)) {
		if err := c.Contexts[context].Validate(); err != nil {
			return fmt.Errorf("contexts.%s: %w", context, err)
		}
	}
	for _, rule := range slices.Sorted(maps.Keys(c.Rules)) {
		if err := oneOf("severity", c.Rules[rule].Severity, "error", "warning", "info"); err != nil {
			return fmt.Errorf("rules.%s: %w", rule, err)
		}
	}
	for i, resource := range c.Collect {
		if err := resource.validate(c.Collect[:i]); err != nil {
			return fmt.Errorf("collect.%d: %w", i, err)
		}
	}
	for i, waiver := range c.Waivers {
		if err := waiver.validate(); err != nil {
			return fmt.Errorf("waivers.%d: %w", i, err)
		}
	}
	if slices.Contains(c.Policies, "") {
		return errors.New("policies has an empty entry; give a directory or bundle, or remove it")
	}
	if c.Signature != nil && c.Signature.Key == "" {
		return errors.New("signature has no key; give the path of a PEM public key")
	}
	return nil
}

// Validate checks facts from the file or from flags.
func (c Cluster) Validate() error {
	for _, cidr := range c.CIDRs {
		if _, err := netip.ParsePrefix(cidr); err != nil {
			return fmt.Errorf("%q is not a pod range; write it as 10.244.0.0/16 or fd00:244::/56", cidr)
		}
	}
	if slices.Contains(c.Peers, "") {
		return errors.New("peers has an empty entry; give the name of a kubeconfig context, or remove the entry")
	}
	if err := oneOf("pod network", c.PodNetwork, "routed", "direct", "hybrid", "overlay"); err != nil {
		return err
	}
	return oneOf("firewall", c.Firewall, "ovn", "ovs", "openvswitch", "iptables_hybrid")
}

func oneOf(what, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("unknown %s %q; %s", what, value, names.Suggest(value, allowed, ""))
}

func (r Resource) validate(earlier []Resource) error {
	switch {
	case slices.ContainsFunc(earlier, func(e Resource) bool { return e.Source() == r.Source() }):
		return fmt.Errorf("%s is collected already; remove the entry", r.Source())
	case r.inOpenStack() && r.Group+r.Resource != "":
		return errors.New("an entry names a Kubernetes kind (group, resource) or an OpenStack list (service, path, key), and not both; make it two entries")
	case r.inOpenStack():
		return shapes.CheckList(r.Service, r.Path, r.Key, r.Name)
	case !regexp.MustCompile(`^[a-z][a-z0-9-]*$`).MatchString(r.Resource):
		return fmt.Errorf("%q is not a resource; give the lower-case plural that `kubectl api-resources` shows", r.Resource)
	case !regexp.MustCompile(`^([a-z0-9][a-z0-9.-]*)?$`).MatchString(r.Group):
		return fmt.Errorf("%q is not an API group; give it without a version, or leave it out for the core group", r.Group)
	case r.Resource == "secrets":
		return errors.New("the plugin never collects Secrets, since snapshots and policies must hold none; remove the entry")
	case slices.ContainsFunc(shapes.Collections, func(c shapes.Collection) bool { return c.Source == r.Source() && !c.Is(shapes.Optional) }):
		return fmt.Errorf("%s is collected already; remove the entry", r.Source())
	}
	return nil
}

func (w Waiver) validate() error {
	switch {
	case w.Rule == "":
		return errors.New("a waiver needs a rule; add `rule: CATEGORY/NAME`")
	case strings.TrimSpace(w.Reason) == "":
		return errors.New("a waiver needs a reason; add `reason: ...`")
	case w.Expires.IsZero():
		return errors.New("a waiver needs an expiry; add `expires: YYYY-MM-DD`")
	case w.Subject != "" && !strings.ContainsAny(w.Subject, "/*"):
		return fmt.Errorf("subject %q has no kind; write it as the report does, such as Node/%s", w.Subject, w.Subject)
	}
	if selector, err := labels.Parse(w.Selector); err != nil || w.Selector != "" && selector.Empty() {
		return fmt.Errorf("%q is not a label selector; write it as for kubectl, such as team=shop,tier!=web", w.Selector)
	}
	return nil
}
