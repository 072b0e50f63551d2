package openstack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

type authError struct {
	message string
	cause   error
}

func (e *authError) Error() string { return e.message }
func (e *authError) Unwrap() error { return e.cause }

// explain names the cause of a failed login, and the next step.
func (k keystone) explain(ctx context.Context, err error) string {
	origin := k.origin
	if _, whole := errors.AsType[*oidcError](err); whole {
		return err.Error()
	}
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		switch {
		case lost.Untrusted():
			return fmt.Sprintf("the certificate of %s is not trusted (%v); give the cloud's CA as cacert in clouds.yaml, or as OS_CACERT", k.root, lost.Err)
		case strings.Contains(lost.Err.Error(), "remote error: tls:"):
			return fmt.Sprintf("%s ended the TLS handshake (%v); if it wants a client certificate, give cert and key in clouds.yaml, or OS_CERT and OS_KEY", k.root, lost.Err)
		}
		return fmt.Sprintf("cannot reach OpenStack at %s (%v); check the network, and auth_url of %s", k.root, lost.Err, origin)
	}
	refusal, ok := errors.AsType[*httpapi.StatusError](err)
	switch {
	case !ok:
		return fmt.Sprintf("cannot log in with %s: %v", origin, err)
	case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusNotFound && k.namesSecretByID(refusal):
		return k.explainRejection(ctx, refusal)
	case refusal.Status >= http.StatusInternalServerError, refusal.Status == http.StatusTooManyRequests:
		return fmt.Sprintf("Keystone is not working (%v); try again later, or tell the cloud's operator", err)
	}
	return fmt.Sprintf("cannot log in (%v); check auth_url and the rest of %s", err, origin)
}

// namesSecretByID tells Keystone's 404 for an unknown token or application credential from that for a wrong path.
func (k keystone) namesSecretByID(refusal *httpapi.StatusError) bool {
	return refusal.FromService && k.auth.Password == ""
}

func (k keystone) explainRejection(ctx context.Context, refusal *httpapi.StatusError) string {
	auth, origin := k.auth, k.origin
	if auth.ApplicationCredentialSecret != "" {
		return fmt.Sprintf("OpenStack rejected the application credential of %s; check its ID and secret, and that it has not expired", origin)
	}
	// Keystone gives the same 401 for a wrong password and a wrong project. A login with no project tells them apart.
	if scoped(auth) {
		scope := *auth.Scope
		auth.Scope = &gophercloud.AuthScope{}
		if unscoped, err := k.requestToken(ctx, auth); err == nil {
			return fmt.Sprintf("the login of %s works, but not for project %q: it does not exist in that domain, or the user has no role in it; correct the project%s",
				origin, cmp.Or(scope.ProjectName, scope.ProjectID, scope.TrustID), k.projectChoices(ctx, unscoped))
		}
	}
	if auth.TokenID != "" {
		return fmt.Sprintf("OpenStack rejected the token of %s, which may have expired; get a new one with: openstack token issue", origin)
	}
	reason := ""
	if !strings.Contains(refusal.Message, "requires authentication") && refusal.Message != "" {
		reason = " (" + refusal.Message + ")"
	}
	return fmt.Sprintf("OpenStack rejected the password of user %q%s; check the user name, password and user domain of %s",
		cmp.Or(auth.Username, auth.UserID), reason, origin)
}

// projectChoices is the end of a message, and empty if the projects cannot be listed.
func (k keystone) projectChoices(ctx context.Context, t *token) string {
	const most = 20
	var body struct {
		Projects []Project `json:"projects"`
	}
	identity := k.client(t.id)
	response, err := identity.Get(ctx, identity.ServiceURL("auth", "projects"), &body, nil)
	if err != nil || response.Body.Close() != nil || len(body.Projects) == 0 {
		return ""
	}
	var names []string
	for _, project := range body.Projects[:min(len(body.Projects), most)] {
		names = append(names, project.Name)
	}
	return " (the user's projects: " + httpapi.OneLine(strings.Join(names, ", ")) + ")"
}

var (
	// No way of escaping changes these characters.
	plainRun = regexp.MustCompile(`[A-Za-z0-9]+`)
	// loginField is a key of the login request, in any kind of quotes.
	loginField = regexp.MustCompile(`\b(methods|password|secret|passcode)(\\*["']|&\w+;|&#\w+;|%22)\s*(:|%3A)`)
)

// withoutEcho drops the body of a refusal that repeats the login request or one of its secrets.
// The whole body goes, because a secret may come back escaped in many ways.
func (k keystone) withoutEcho(body []byte) []byte {
	echoes := func(secret string) bool {
		runs := plainRun.FindAllString(secret, -1)
		if len(runs) > 0 {
			secret = slices.MaxFunc(runs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		}
		return secret != "" && bytes.Contains(body, []byte(secret))
	}
	secrets := []string{k.auth.Password, k.auth.ApplicationCredentialSecret, k.auth.Passcode, k.auth.TokenID}
	if !loginField.Match(body) && !slices.ContainsFunc(secrets, echoes) {
		return body
	}
	if bytes.HasPrefix(body, []byte(`{"error"`)) {
		// It is still recognised as Keystone's own answer.
		return []byte(`{"error": {"title": "Refused"}}`)
	}
	return nil
}
