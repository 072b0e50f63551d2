package openstack

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// ErrPasswordHeldBack matches the error of a login whose password Keystone has refused, and that is therefore not sent again.
var ErrPasswordHeldBack = errors.New("so that the account is not locked, this password is tried only twice more, after 2 and after 24 hours")

// waitsAfterRefusal has only two entries, because Keystone counts failures until a login succeeds, however far apart they are.
var waitsAfterRefusal = []time.Duration{2 * time.Hour, 22 * time.Hour}

// trustAccepted lets the logins of one fleet run side by side once the first has succeeded.
const trustAccepted = 10 * time.Second

// Passwords keeps many logins with one wrong password from locking the account. The zero value is ready, and is safe for concurrent use.
type Passwords struct {
	// LongLived is for a process that logs in again and again. Each password is then tried alone before it is
	// used for a project. That takes one more request, and a wrong password counts as one failure in place of two.
	LongLived bool

	known sync.Map
	now   func() time.Time
}

// password is what Keystone has said about one password of one user. Only the holder of the turn uses it.
type password struct {
	turn              chan struct{}
	accepted, refused time.Time
	refusals          int
	refusal           error
}

type tokenRequest func(context.Context, gophercloud.AuthOptions) (*token, error)

// guard also works on a nil Passwords. Keystone locks no account over a token or an application credential.
func (p *Passwords) guard(ctx context.Context, auth gophercloud.AuthOptions, send tokenRequest) (*token, error) {
	if p == nil || auth.Password == "" {
		return send(ctx, auth)
	}
	key := sha256.Sum256(fmt.Appendf(nil, "%q", []string{auth.IdentityEndpoint, auth.DomainID, auth.DomainName, auth.UserID, auth.Username, auth.Password}))
	stored, _ := p.known.LoadOrStore(key, &password{turn: make(chan struct{}, 1)})
	known := stored.(*password)
	select {
	case known.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	issued, err := p.prove(ctx, known, auth, send)
	<-known.turn
	if issued != nil || err != nil {
		return issued, err
	}
	return send(ctx, auth)
}

// prove returns no error if the password may be sent. It returns a token if the proof was the login itself.
func (p *Passwords) prove(ctx context.Context, known *password, auth gophercloud.AuthOptions, send tokenRequest) (*token, error) {
	now := time.Now
	if p.now != nil {
		now = p.now
	}
	switch {
	case known.refusals > len(waitsAfterRefusal), known.refusals > 0 && now().Sub(known.refused) < waitsAfterRefusal[known.refusals-1]:
		return nil, known.refusal
	case now().Sub(known.accepted) < trustAccepted:
		return nil, nil
	case !p.LongLived && scoped(auth):
		if issued, err := send(ctx, auth); httpapi.Status(err) != http.StatusUnauthorized {
			if err == nil {
				known.accepted = now()
			}
			return issued, err
		}
	}
	// With a project, a refusal could also mean that the user has no role there.
	auth.Scope = &gophercloud.AuthScope{}
	_, err := send(ctx, auth)
	switch {
	case err == nil:
		known.accepted, known.refusals = now(), 0
	case httpapi.Status(err) == http.StatusUnauthorized:
		if p.LongLived {
			err = fmt.Errorf("%w; %w", err, ErrPasswordHeldBack)
		}
		known.refused, known.refusals, known.refusal = now(), known.refusals+1, err
	}
	return nil, err
}
