package openstack

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

func TestAccessRulesAreNamedAsTheReasonForA401(t *testing.T) {
	var limited token
	body := `{"application_credential": {"access_rules": [{"service": "compute", "method": "GET", "path": "/v2.1/servers"}]}}`
	if err := json.Unmarshal([]byte(body), &limited); err != nil {
		t.Fatal(err)
	}
	refusal := httpapi.NewStatusError(http.MethodGet, "https://api/list", http.StatusUnauthorized, nil, nil)
	for service, want := range map[Service]string{Compute: "allow only GET /v2.1/servers in compute", Network: "allow nothing in network"} {
		if err := limited.byAccessRules(service, refusal); httpapi.Status(err) != http.StatusForbidden || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", service, err)
		}
	}
	if err := new(token).byAccessRules(Compute, refusal); httpapi.Status(err) != http.StatusUnauthorized {
		t.Errorf("without rules: %v", err)
	}
}
