package policy_test

import (
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// A verb without a case is always held, so this also keeps a new verb from being useless.
func TestEveryVerbHasAProof(t *testing.T) {
	catalog, err := policy.Load(&config.Config{})
	if err != nil {
		t.Fatal(err)
	}
	engine, err := catalog.Engine(policy.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]string
	if err := engine.Query(t.Context(), snapshot.New(time.Time{}), "data.lib.internal.proof.verbs", nil, &cases); err != nil {
		t.Fatal(err)
	}
	for _, verb := range verbs.List() {
		if cases[verb.Name] == "" {
			t.Errorf("%s has no case in policies/lib/internal/proof", verb.Name)
		}
	}
}
