package openstack

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// AccessRules is the type of the error for a request that the access rules of an application credential do not allow.
const AccessRules = "AccessRules"

// accessRule is one kind of request to which an application credential is limited.
type accessRule struct {
	Service string `json:"service"`
	Method  string `json:"method"`
	Path    string `json:"path"`
}

// byAccessRules turns a service's 401 for a token with access rules into the refusal that it is. Trying again would not help.
func (t *token) byAccessRules(service Service, err error) error {
	refusal, ok := errors.AsType[*httpapi.StatusError](err)
	if !ok || refusal.Status != http.StatusUnauthorized || len(t.ApplicationCredential.AccessRules) == 0 {
		return err
	}
	var allowed []string
	for _, rule := range t.ApplicationCredential.AccessRules {
		if Service(rule.Service).Official() == service {
			allowed = append(allowed, rule.Method+" "+rule.Path)
		}
	}
	slices.Sort(allowed)
	rules := "allow nothing in " + string(service)
	if len(allowed) > 0 {
		rules = fmt.Sprintf("allow only %s in %s, and nothing if that service has no service_type", strings.Join(allowed, ", "), service)
	}
	return &httpapi.StatusError{
		Method: refusal.Method, URL: refusal.URL, Status: http.StatusForbidden, Type: AccessRules, FromService: true,
		Message: httpapi.OneLine("the access rules of the application credential " + rules + "; make a credential without access rules"),
	}
}
