package apply

import (
	"errors"
	"net/http"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

var limitErrors = []string{"RoutesExhausted", "AllowedAddressPairExhausted", "OverQuota"}

// advice says what to do about the refusals that no retry cures, by Neutron's error type.
var advice = map[string]string{
	"RoutesExhausted":             "the router is at its limit of routes; remove stale ones, or ask the cloud's operator to raise max_routes",
	"AllowedAddressPairExhausted": "the port is at its limit of address pairs; remove stale ones, or ask the cloud's operator to raise max_allowed_address_pair",
	"OverQuota":                   "the project is at its quota; delete what you do not need, or ask the cloud's operator to raise the quota",
	"SecurityGroupInUse":          "a port still has the security group; remove the group from that port first",
	"SecurityGroupConflict":       "a port cannot have both stateful and stateless groups",
}

// explain gives the cause and the next step first, and then the service's own words.
func explain(err error) string {
	refusal, ok := errors.AsType[*httpapi.StatusError](err)
	switch {
	case !ok:
		return err.Error()
	case advice[refusal.Type] != "":
		return advice[refusal.Type] + " (" + refusal.Message + ")"
	case refusal.Status == http.StatusForbidden:
		hint := ""
		if strings.Contains(refusal.Message, "allowed_address_pairs") {
			hint = ". Only the owner of a network can set address pairs on it"
		}
		return "these credentials may not make this change; use credentials with the member role" + hint + " (" + err.Error() + ")"
	}
	return err.Error()
}
