// Package httpapi is what the OpenStack and Kubernetes clients share: one transport, and one kind of error.
// The transport sends few requests at a time, gives each a deadline, and repeats only those that change nothing.
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	utilnet "k8s.io/apimachinery/pkg/util/net"
)

// UserAgent lets an operator find our requests in their logs.
const UserAgent = "kubectl-openstack"

const maxRedirects = 5

// Limits bounds the load on one API. A zero field takes its default.
type Limits struct {
	// Concurrency is the most requests in flight (8).
	Concurrency int
	// RequestTimeout is the deadline of one attempt (2 minutes: Neutron lists a large project in one reply).
	RequestTimeout time.Duration
	// Attempts is how often a read is tried (4).
	Attempts int
	// Pause is the wait before the second attempt, and doubles after it (250 ms).
	Pause time.Duration
	// MaxPause caps every wait. A read that is told to wait longer fails (1 minute).
	MaxPause time.Duration
}

func (l Limits) withDefaults() Limits {
	return Limits{
		Concurrency:    cmp.Or(l.Concurrency, 8),
		RequestTimeout: cmp.Or(l.RequestTimeout, 2*time.Minute),
		Attempts:       cmp.Or(l.Attempts, 4),
		Pause:          cmp.Or(l.Pause, 250*time.Millisecond),
		MaxPause:       cmp.Or(l.MaxPause, time.Minute),
	}
}

// Transport serves one API, and is safe for concurrent use. The body of its responses is already in memory.
// When there is no whole response, its error is a *TransportError.
type Transport struct {
	// RepeatPOST is for an API whose POST changes nothing, such as Keystone's login.
	RepeatPOST bool

	next        http.RoundTripper
	limits      Limits
	gate        *Gate
	clockOffset atomic.Pointer[time.Duration]
}

// NewTransport returns a Transport over next. With a nil gate it has a gate of its own.
func NewTransport(next http.RoundTripper, limits Limits, gate *Gate) *Transport {
	limits = limits.withDefaults()
	return &Transport{next: next, limits: limits, gate: cmp.Or(gate, newGate(limits))}
}

// NewClient returns a client that never takes a token to another host.
// It follows no redirect of a write, because that would turn the write into a GET that succeeds.
func NewClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		first := via[0]
		if first.Method != http.MethodGet || len(via) > maxRedirects || next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
			return http.ErrUseLastResponse
		}
		return nil
	}}
}

// CloseIdleConnections also reaches through the wrappers that client-go puts around a transport.
func (t *Transport) CloseIdleConnections() { utilnet.CloseIdleConnectionsFor(t.next) }

// RoundTrip sends a request, and sends a read again while its failure may be a passing one.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet && !t.RepeatPOST {
		return t.attempt(request)
	}
	pause, served := t.limits.Pause, t.gate.served.Load()
	for failures := 0; ; {
		response, err := t.attempt(request)
		if !mayPass(response, err, failures) {
			return response, err
		}
		wait, throttled := min(pause+rand.N(pause/4+1), t.limits.MaxPause), false
		if response != nil {
			asked := retryAfter(response.Header)
			if asked > t.limits.MaxPause {
				refusal := NewStatusError(request.Method, request.URL.String(), response.StatusCode, nil, nil)
				return nil, fmt.Errorf("%w; the server asks to try again in %s", refusal, asked.Round(time.Second))
			}
			wait, throttled = max(wait, asked), response.StatusCode == http.StatusTooManyRequests
		}
		// Under a rate limit, a request that only lost its turn to another request has not failed.
		servedBefore := served
		if served = t.gate.served.Load(); !throttled || served == servedBefore {
			failures, pause = failures+1, pause*2
		}
		if failures == t.limits.Attempts || !sleep(request.Context(), wait) {
			return response, err
		}
	}
}

// mayPass reports whether another attempt is worth the wait.
func mayPass(response *http.Response, err error, earlierFailures int) bool {
	if lost, ok := errors.AsType[*TransportError](err); ok {
		if lost.Untrusted() || errors.Is(err, ErrOverLimit) {
			return false
		}
		// A server that cannot be reached, or that hangs, usually means a wrong address. The user should hear of it soon.
		return earlierFailures == 0 || lost.Sent && !errors.Is(err, context.DeadlineExceeded)
	}
	return isBusy(response.StatusCode)
}

func isBusy(status int) bool {
	switch status {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func (t *Transport) attempt(request *http.Request) (*http.Response, error) {
	var connected atomic.Bool
	noAnswer := func(err error) (*http.Response, error) {
		return nil, &TransportError{Method: request.Method, URL: withoutQuery(request.URL.String()), Sent: connected.Load(), Err: err}
	}
	leave, err := t.gate.enter(request.Context())
	if err != nil {
		return noAnswer(err)
	}
	defer leave()

	ctx, cancel := context.WithTimeoutCause(request.Context(), t.limits.RequestTimeout, timeoutError(t.limits.RequestTimeout))
	defer cancel()
	outgoing := request.Clone(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}))
	outgoing.Header.Set("User-Agent", UserAgent)
	if request.GetBody != nil {
		if outgoing.Body, err = request.GetBody(); err != nil {
			return noAnswer(err)
		}
	}
	sent := time.Now()
	response, err := t.next.RoundTrip(outgoing)
	if err != nil {
		return noAnswer(err)
	}
	connected.Store(true)
	t.noteClock(response, sent, time.Now())
	succeeded := response.StatusCode/100 == 2
	if err := readIntoMemory(ctx, response); err != nil && succeeded {
		return noAnswer(err)
	}
	if succeeded {
		t.gate.served.Add(1)
	} else if asked := retryAfter(response.Header); isBusy(response.StatusCode) && asked <= t.limits.MaxPause {
		t.gate.closeFor(asked)
	}
	return response, nil
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, wait time.Duration) bool {
	if wait <= 0 {
		return true
	}
	select {
	case <-time.After(wait):
		return true
	case <-ctx.Done():
		return false
	}
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer within " + time.Duration(e).String() }
func (e timeoutError) Unwrap() error { return context.DeadlineExceeded }
