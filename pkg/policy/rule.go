package policy

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	strictjson "github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/schemagen"
)

// Rule describes one rule, as its METADATA and the config have it.
type Rule struct {
	Name        string           `json:"name"`
	Title       string           `json:"title"`
	Description string           `json:"description"`
	Why         string           `json:"why"`
	Fix         string           `json:"fix"`
	Severity    Severity         `json:"severity"`
	Requires    []string         `json:"requires"`
	Params      map[string]Param `json:"params"`
	// Cleanup is "also" or "only" for a rule that `cleanup` runs.
	Cleanup string `json:"cleanup,omitempty"`
	// ShownIn names the tables and pictures whose rows the rule judges: nodes, loadbalancers, volumes, networks or routers.
	ShownIn []string `json:"shown_in,omitempty"`
	// CutsTraffic is set if an error of this rule means that packets are dropped.
	CutsTraffic bool `json:"cuts_traffic,omitempty"`
	// BlocksNetwork is set if what the rule finds keeps a deleted cluster's network from being deleted.
	BlocksNetwork bool `json:"blocks_network,omitempty"`
	Enabled       bool `json:"enabled"`
	// Origin is "built-in", or the file of an organisation's rule.
	Origin string `json:"origin"`

	path  ast.Ref
	reads reads
	// declared is the severity before the config, which sets overridden if it gives one.
	declared   Severity
	overridden bool
	fix        *bool
}

// Param is one parameter of a rule.
type Param struct {
	Default     json.RawMessage `json:"default"`
	Description string          `json:"description"`
	// Value is what the config sets in place of the default.
	Value json.RawMessage `json:"value,omitempty"`
}

const builtInOrigin = "built-in"

var views = []string{"nodes", "loadbalancers", "volumes", "floatingips", "networks", "routers"}

// custom is the `custom` section of a rule's METADATA. Organisations may keep other keys there.
type custom struct {
	Severity Severity         `json:"severity"`
	Requires []string         `json:"requires"`
	Optional []string         `json:"optional"`
	Why      string           `json:"why"`
	Fix      string           `json:"fix"`
	Params   map[string]Param `json:"params"`
	Cleanup  string           `json:"cleanup"`

	ShownIn       []string `json:"shown_in"`
	CutsTraffic   bool     `json:"cuts_traffic"`
	BlocksNetwork bool     `json:"blocks_network"`
}

// ruleName turns data.rules.acme.vip_pair into acme/vip-pair.
func ruleName(path ast.Ref) (string, bool) {
	keys := segments(path)
	if len(keys) != 3 || keys[0] != "rules" {
		return "", false
	}
	return strings.ReplaceAll(keys[1]+"/"+keys[2], "_", "-"), true
}

// findRules sorts packages into rules, guards and libraries. One that would be neither run nor noticed is an error.
func (c *Catalog) findRules() error {
	for _, modules := range c.modulesByPackage() {
		pkg := modules[0].Package
		keys := segments(pkg.Path)
		name, isRule := ruleName(pkg.Path)
		isOwn, isGuard := c.files.own[pkg.Location.File], keys[0] == "guards"
		var err error
		switch {
		case !slices.ContainsFunc(modules, func(m *ast.Module) bool { return !isTest(m.Package.Location.File) }):
		case isRule:
			err = c.addRule(name, pkg, isOwn)
		case isGuard && !c.defines(child(pkg.Path, "vetoes")):
			err = errors.New("a guard must define `vetoes contains {\"action\": ..., \"reason\": ...}`")
		case isGuard:
			c.guards = append(c.guards, pkg.Path)
		case isOwn && c.defines(child(pkg.Path, "findings")):
			err = errors.New("it has findings but would never run; name it rules.CATEGORY.NAME")
		case isOwn && c.defines(child(pkg.Path, "vetoes")):
			err = errors.New("it has vetoes but would never run; name it guards.NAME")
		}
		if err != nil {
			return fmt.Errorf("%s: package %s: %w", pkg.Location, strings.Join(keys, "."), err)
		}
	}
	slices.SortFunc(c.rules, func(a, b *Rule) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (c *Catalog) addRule(name string, pkg *ast.Package, isOwn bool) error {
	if !c.defines(child(pkg.Path, "findings")) {
		return errors.New("a rule must define `findings contains ...`; keep shared code in a package outside `rules`")
	}
	if slices.ContainsFunc(c.rules, func(other *Rule) bool { return other.Name == name }) {
		return fmt.Errorf("another package has the name %s too; rename one", name)
	}
	annotations := c.packageAnnotations(pkg)
	if annotations == nil {
		return errors.New("a rule needs a METADATA comment above its package, with a title and custom.severity; `policy new` writes one")
	}
	settings, err := c.readCustom(pkg, annotations)
	if err != nil {
		return fmt.Errorf("METADATA: %w", err)
	}
	rule := &Rule{
		Name: name, Title: annotations.Title, Description: strings.TrimSpace(annotations.Description),
		Why: strings.TrimSpace(settings.Why), Fix: strings.TrimSpace(settings.Fix),
		Severity: settings.Severity, declared: settings.Severity,
		Requires: settings.Requires, Params: settings.Params, Cleanup: settings.Cleanup,
		ShownIn: settings.ShownIn, CutsTraffic: settings.CutsTraffic, BlocksNetwork: settings.BlocksNetwork,
		Enabled: true, Origin: builtInOrigin, path: pkg.Path,
		reads: c.reads.of(child(pkg.Path, "findings"), child(pkg.Path, "skipped"), child(pkg.Path, "not_applicable")),
	}
	if isOwn {
		rule.Origin, rule.reads.needed = pkg.Location.File, rule.reads.strict
	}
	rule.reads.collect(c.reads.of(child(pkg.Path, "notices")).all.with(rule.Requires...))
	for _, source := range rule.Requires {
		if !slices.ContainsFunc(settings.Optional, func(pattern string) bool { return names.Glob(pattern).MatchString(source) }) {
			rule.reads.needed = rule.reads.needed.with(source)
		}
	}
	c.rules = append(c.rules, rule)
	return nil
}

func (c *Catalog) packageAnnotations(pkg *ast.Package) *ast.Annotations {
	return c.compiler.GetAnnotationSet().GetPackageScope(pkg)
}

func (c *Catalog) readCustom(pkg *ast.Package, annotations *ast.Annotations) (custom, error) {
	settings := custom{Requires: []string{}, Params: map[string]Param{}}
	known := slices.Collect(maps.Keys(schemagen.Of(settings).Properties))
	for _, key := range slices.Sorted(maps.Keys(annotations.Custom)) {
		if nearest, edits := names.Nearest(key, known); nearest != key && edits <= len(nearest)/3 {
			return settings, fmt.Errorf("unknown key custom.%s; did you mean %q?", key, nearest)
		}
	}
	encoded, err := json.Marshal(c.withCategory(pkg, annotations.Custom))
	if err != nil {
		return settings, err
	}
	if err := strictjson.Unmarshal(encoded, &settings); err != nil {
		return settings, fmt.Errorf("custom%w", wrongForm(err))
	}
	if settings.Severity.Rank() < 0 {
		return settings, fmt.Errorf("custom.severity is %q; use error, warning or info", settings.Severity)
	}
	if !slices.Contains([]string{"", "also", "only"}, settings.Cleanup) {
		return settings, fmt.Errorf("custom.cleanup is %q; use also or only", settings.Cleanup)
	}
	for _, view := range settings.ShownIn {
		if !slices.Contains(views, view) {
			return settings, fmt.Errorf("custom.shown_in has %q; use %s", view, strings.Join(views, ", "))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(settings.Params)) {
		if settings.Params[name].Default == nil {
			return settings, fmt.Errorf("parameter %s has no default; write it as `%s: {default: ..., description: ...}`", name, name)
		}
	}
	sources := c.sourceNames()
	for _, source := range slices.Concat(settings.Requires, settings.Optional) {
		isGlob := !slices.Contains(settings.Requires, source) && strings.Contains(source, "*")
		if !slices.Contains(sources, source) && (!isGlob || !slices.ContainsFunc(sources, names.Glob(source).MatchString)) {
			return settings, fmt.Errorf("unknown source %q; %s", source,
				names.Suggest(source, sources, "add a Kubernetes kind with `collect:` in the config file"))
		}
	}
	return settings, nil
}

// withCategory adds the keys that a rule takes from its category's METADATA, which has `scope: subpackages`.
func (c *Catalog) withCategory(pkg *ast.Package, own map[string]any) map[string]any {
	merged := map[string]any{}
	for _, category := range c.compiler.GetAnnotationSet().GetSubpackagesScope(pkg.Path) {
		for _, key := range []string{"shown_in", "cuts_traffic"} {
			if value, ok := category.Custom[key]; ok {
				merged[key] = value
			}
		}
	}
	maps.Copy(merged, own)
	return merged
}

// wrongForm words a decoding error as a path and its fault, to follow the name of what was decoded.
func wrongForm(err error) error {
	semantic, ok := errors.AsType[*strictjson.SemanticError](err)
	if !ok {
		return fmt.Errorf(": %w", err)
	}
	path := strings.ReplaceAll(string(semantic.JSONPointer), "/", ".")
	if errors.Is(err, strictjson.ErrUnknownName) {
		return fmt.Errorf("%s is an unknown key", path)
	}
	if errors.Is(err, command.ErrForm) {
		return fmt.Errorf("%s: %w", path, semantic.Err)
	}
	return fmt.Errorf("%s has the wrong type", path)
}

// Sources returns every source that the rule reads, whether it requires the source or can do without.
func (r *Rule) Sources() []string { return r.reads.all.sorted() }
