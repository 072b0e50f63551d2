package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestAnUndocumentedNameLoadsWithOneWarning(t *testing.T) {
	catalog, err := load(t, "", tree{"p/r.rego": rule("r", `import data.lib.sources
findings contains 1 if { sources._lookups.a; sources._lookups.b }
findings contains 2 if data.lib.internal.quotas.room("a")
findings contains 3 if { data.lib.nodes.by_name.a; data.lib.settings.cluster; data.lib.ip.covers("::/0", "::1"); _own }
_own if data.rules.routes.missing_route.findings`)})
	if err != nil {
		t.Fatal(err)
	}
	warnings := catalog.Warnings()
	if len(warnings) != 2 || !strings.Contains(warnings[0], "r.rego:8 uses lib.internal.quotas.room,") || !strings.Contains(warnings[1], "r.rego:7 uses lib.sources._lookups,") {
		t.Errorf("warnings: %q", warnings)
	}
}

func TestZeroOptionsKeepTheGracePeriod(t *testing.T) {
	catalog, err := policy.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	for want, options := range map[time.Duration]policy.Options{15 * time.Minute: {}, time.Second: {Grace: time.Second}, 0: {NoGrace: true}} {
		e, err := catalog.Engine(options)
		if err != nil {
			t.Fatal(err)
		}
		var got time.Duration
		if err := e.Query(t.Context(), twoPorts(), "data.lib.settings.grace_ns", nil, &got); err != nil || got != want {
			t.Errorf("%+v gives %s, %v; want %s", options, got, err, want)
		}
	}
}

func TestAMalformedQueryIsAnError(t *testing.T) {
	catalog, err := policy.Load(nil)
	if err != nil {
		t.Fatal(err)
	}
	e, err := catalog.Engine(policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for query, argument := range map[string]any{
		"": nil, "data.": nil, "1 +": nil, "input.cloud": nil, "data.lib[x]": nil, "data.nothing": nil,
		"data.lib.ip.covers": nil, "data.lib.nothing": 1, "data.lib.nodes.by_name": 1, "data.lib.settings.params.x": 1,
	} {
		if e.Sources(query); e.Query(t.Context(), twoPorts(), query, argument, new(any)) == nil {
			t.Errorf("%q with the argument %v gives no error", query, argument)
		}
	}
	wantError(t, e.Query(t.Context(), twoPorts(), "data.lib.ip.covers", 1, new(any)), "takes 2")
	_, err = e.Evaluate(t.Context(), nil)
	wantError(t, err, "no snapshot")
}
