package openstack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

type token struct {
	id      string
	Project Project        `json:"project"`
	Catalog []catalogEntry `json:"catalog"`
}

// tokenOtherThan renews a rejected token once, however many requests it failed.
func (c *Client) tokenOtherThan(ctx context.Context, rejected string) (string, error) {
	c.tokenLock.Lock()
	defer c.tokenLock.Unlock()
	if c.token != rejected {
		return c.token, nil
	}
	if c.refusal != nil {
		return "", c.refusal
	}
	renewed, err := c.authenticate(ctx)
	if err == nil && renewed.Project.ID != c.project.ID {
		err = errors.New("the new token is for another project")
	}
	if err != nil {
		// Not wrapped: Keystone's status would be taken for the service's.
		failure := errors.New("the token was rejected and could not be renewed: " + err.Error())
		if httpapi.Status(err)/100 == 4 {
			c.refusal = failure
		}
		return "", failure
	}
	c.token = renewed.id
	return c.token, nil
}

func (c *Client) authenticate(ctx context.Context) (*token, error) {
	issued, err := c.requestToken(ctx, c.config.Auth)
	if err != nil {
		return nil, &authError{c.explain(ctx, err), err}
	}
	// A token with no project finds no service, which would look like a cloud that has none.
	if issued.Project.ID == "" {
		return nil, fmt.Errorf("%s names no project; set project_name or project_id (OS_PROJECT_NAME or OS_PROJECT_ID)%s",
			c.config.Origin, c.projectChoices(ctx, issued))
	}
	return issued, nil
}

var identityVersion = regexp.MustCompile(`(/v(2\.0|3(\.\d+)?))?(/auth/tokens)?/*$`)

func (c *Client) identityRoot() string {
	return identityVersion.ReplaceAllString(c.config.Auth.IdentityEndpoint, "") + "/v3"
}

func (c *Client) requestToken(ctx context.Context, auth gophercloud.AuthOptions) (*token, error) {
	if _, err := parseHTTPURL(auth.IdentityEndpoint); err != nil {
		return nil, fmt.Errorf("auth_url %w", err)
	}
	request, err := tokenRequest(auth)
	if err != nil {
		return nil, err
	}
	request.URL = c.identityRoot() + "/auth/tokens"
	reply, err := c.identity.Send(ctx, request)
	if err != nil {
		return nil, err
	}
	var body struct {
		Token *token `json:"token"`
	}
	id := cmp.Or(reply.Header.Get("X-Subject-Token"), request.Header.Get("X-Subject-Token"))
	if httpapi.Decode(reply.Body, &body) != nil || body.Token == nil || id == "" {
		return nil, fmt.Errorf("%s answered with no token, so it is not Keystone; check auth_url", c.identityRoot())
	}
	body.Token.id = id
	return body.Token, nil
}

func tokenRequest(auth gophercloud.AuthOptions) (httpapi.Request, error) {
	if auth.TokenID != "" && !scoped(auth) {
		// Exchanging a token would lose its project, so it is only described.
		return httpapi.Request{Method: http.MethodGet, Header: http.Header{
			"X-Auth-Token": {auth.TokenID}, "X-Subject-Token": {auth.TokenID},
		}}, nil
	}
	scope, err := auth.ToTokenV3ScopeMap()
	if err != nil {
		return httpapi.Request{}, err
	}
	fields, err := auth.ToTokenV3CreateMap(scope)
	if err != nil {
		return httpapi.Request{}, err
	}
	body, err := json.Marshal(fields)
	return httpapi.Request{Method: http.MethodPost, Body: body, Repeatable: true}, err
}

func scoped(auth gophercloud.AuthOptions) bool {
	return auth.Scope != nil && *auth.Scope != gophercloud.AuthScope{}
}

type authError struct {
	message string
	cause   error
}

func (e *authError) Error() string { return e.message }
func (e *authError) Unwrap() error { return e.cause }

// explain names the cause of a failed login, and the next step.
func (c *Client) explain(ctx context.Context, err error) string {
	origin := c.config.Origin
	if lost, ok := errors.AsType[*httpapi.TransportError](err); ok {
		switch {
		case lost.Untrusted():
			return fmt.Sprintf("the certificate of %s is not trusted (%v); give the cloud's CA as cacert in clouds.yaml, or as OS_CACERT", c.identityRoot(), lost.Err)
		case strings.Contains(lost.Err.Error(), "remote error: tls:"):
			return fmt.Sprintf("%s ended the TLS handshake (%v); if it wants a client certificate, give cert and key in clouds.yaml, or OS_CERT and OS_KEY", c.identityRoot(), lost.Err)
		}
		return fmt.Sprintf("cannot reach OpenStack at %s (%v); check the network, and auth_url of %s", c.identityRoot(), lost.Err, origin)
	}
	refusal, ok := errors.AsType[*httpapi.StatusError](err)
	switch {
	case !ok:
		return fmt.Sprintf("cannot log in with %s: %v", origin, err)
	case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusNotFound && c.namesSecretByID(refusal):
		return c.explainRejection(ctx, refusal)
	case refusal.Status >= http.StatusInternalServerError, refusal.Status == http.StatusTooManyRequests:
		return fmt.Sprintf("Keystone is not working (%v); try again later, or tell the cloud's operator", err)
	}
	return fmt.Sprintf("cannot log in (%v); check auth_url and the rest of %s", err, origin)
}

// namesSecretByID tells Keystone's 404 for an unknown token or application credential from that for a wrong path.
func (c *Client) namesSecretByID(refusal *httpapi.StatusError) bool {
	return refusal.FromService && c.config.Auth.Password == ""
}

func (c *Client) explainRejection(ctx context.Context, refusal *httpapi.StatusError) string {
	auth, origin := c.config.Auth, c.config.Origin
	if auth.ApplicationCredentialSecret != "" {
		return fmt.Sprintf("OpenStack rejected the application credential of %s; check its ID and secret, and that it has not expired", origin)
	}
	// Keystone gives the same 401 for a wrong password and a wrong project. A login with no project tells them apart.
	if scoped(auth) {
		scope := *auth.Scope
		auth.Scope = &gophercloud.AuthScope{}
		if unscoped, err := c.requestToken(ctx, auth); err == nil {
			return fmt.Sprintf("the login of %s works, but not for project %q: it does not exist in that domain, or the user has no role in it; correct the project%s",
				origin, cmp.Or(scope.ProjectName, scope.ProjectID, scope.TrustID), c.projectChoices(ctx, unscoped))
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
func (c *Client) projectChoices(ctx context.Context, t *token) string {
	const most = 20
	reply, err := c.identity.Send(ctx, httpapi.Request{
		Method: http.MethodGet, URL: c.identityRoot() + "/auth/projects", Header: http.Header{"X-Auth-Token": {t.id}},
	})
	var body struct {
		Projects []Project `json:"projects"`
	}
	if err != nil || httpapi.Decode(reply.Body, &body) != nil || len(body.Projects) == 0 {
		return ""
	}
	var names []string
	for _, project := range body.Projects[:min(len(body.Projects), most)] {
		names = append(names, project.Name)
	}
	return " (the user's projects: " + httpapi.OneLine(strings.Join(names, ", ")) + ")"
}
