// Package httpapi sends requests to a JSON API gently: few at a time, each with a deadline,
// and again only when that cannot change anything twice.
package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

// UserAgent lets an operator find our requests in their logs.
const UserAgent = "kubectl-openstack"

const (
	maxReply     = 1 << 30
	maxRedirects = 5
)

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

// Request is one call. Only a GET, or one marked Repeatable, is ever sent twice.
type Request struct {
	Method     string
	URL        string
	Header     http.Header
	Body       []byte
	Repeatable bool
}

// Reply is an answer with a 2xx status.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Sender is safe for concurrent use.
type Sender struct {
	client *http.Client
	limits Limits
	slots  chan struct{}
	served atomic.Int64

	clockOffset atomic.Pointer[time.Duration]

	lock      sync.Mutex
	notBefore time.Time
}

// NewSender returns a Sender over transport.
func NewSender(transport http.RoundTripper, limits Limits) *Sender {
	limits = limits.withDefaults()
	return &Sender{
		client: &http.Client{Transport: transport, CheckRedirect: stayOnOrigin},
		limits: limits,
		slots:  make(chan struct{}, limits.Concurrency),
	}
}

// stayOnOrigin keeps tokens from other hosts. A write follows no redirect, which would turn it into a GET that succeeds.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if first.Method != http.MethodGet || len(via) > maxRedirects ||
		next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
		return http.ErrUseLastResponse
	}
	return nil
}

// Send returns a *StatusError if the server refuses, and a *TransportError if it gives no answer.
func (s *Sender) Send(ctx context.Context, request Request) (*Reply, error) {
	repeatable := request.Repeatable || request.Method == http.MethodGet
	pause, served := s.limits.Pause, s.served.Load()
	for attempt := 1; ; {
		reply, err := s.attempt(ctx, request)
		if err == nil {
			s.served.Add(1)
			return reply, nil
		}
		wait := min(pause+rand.N(pause/4+1), s.limits.MaxPause)
		refusal, refused := errors.AsType[*StatusError](err)
		throttled := refused && refusal.Status == http.StatusTooManyRequests
		if refused && mayPass(err, attempt) {
			if refusal.RetryAfter > s.limits.MaxPause {
				return nil, fmt.Errorf("%w; the server asks to try again in %s", err, refusal.RetryAfter.Round(time.Second))
			}
			wait = max(wait, refusal.RetryAfter)
			s.holdBack(refusal.RetryAfter)
		}
		// Under a rate limit, a request that only lost its turn to another has not failed.
		before := served
		if served = s.served.Load(); !throttled || served == before {
			attempt, pause = attempt+1, pause*2
		}
		if !repeatable || attempt > s.limits.Attempts || !mayPass(err, attempt-1) || !sleep(ctx, wait) {
			return nil, err
		}
	}
}

// holdBack makes every request wait, since Retry-After speaks for the whole server.
func (s *Sender) holdBack(wait time.Duration) {
	s.lock.Lock()
	defer s.lock.Unlock()
	if until := time.Now().Add(wait); until.After(s.notBefore) {
		s.notBefore = until
	}
}

func (s *Sender) heldBack() time.Duration {
	s.lock.Lock()
	defer s.lock.Unlock()
	return time.Until(s.notBefore)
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

// mayPass reports whether another attempt is worth the wait.
func mayPass(err error, attempt int) bool {
	if lost, ok := errors.AsType[*TransportError](err); ok {
		// What cannot be reached, or hangs, is usually a wrong address: say so soon.
		return !lost.Untrusted() && (attempt < 2 || lost.Sent && !errors.Is(err, context.DeadlineExceeded))
	}
	switch Status(err) {
	case http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError,
		http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

func (s *Sender) attempt(ctx context.Context, request Request) (*Reply, error) {
	var connected atomic.Bool
	noAnswer := func(err error) error {
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err
		}
		return &TransportError{Method: request.Method, URL: withoutQuery(request.URL), Sent: connected.Load(), Err: err}
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-ctx.Done():
		return nil, noAnswer(context.Cause(ctx))
	}
	if !sleep(ctx, s.heldBack()) {
		return nil, noAnswer(context.Cause(ctx))
	}

	ctx, cancel := context.WithTimeoutCause(ctx, s.limits.RequestTimeout, timeoutError(s.limits.RequestTimeout))
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	outgoing, err := request.build(ctx)
	if err != nil {
		return nil, noAnswer(err)
	}
	sent := time.Now()
	response, err := s.client.Do(outgoing)
	if err != nil {
		return nil, noAnswer(err)
	}
	defer func() { _ = response.Body.Close() }()
	connected.Store(true)
	s.noteClock(response, sent, time.Now())
	body, err := readBody(response)
	switch {
	case response.StatusCode/100 != 2:
		return nil, newStatusError(request, response, body)
	case err != nil:
		return nil, noAnswer(err)
	}
	return &Reply{Status: response.StatusCode, Header: response.Header, Body: body}, nil
}

func (r Request) build(ctx context.Context) (*http.Request, error) {
	outgoing, err := http.NewRequestWithContext(ctx, r.Method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	outgoing.Header.Set("Accept", "application/json")
	outgoing.Header.Set("User-Agent", UserAgent)
	if r.Body != nil {
		outgoing.Header.Set("Content-Type", "application/json")
	}
	for name, values := range r.Header {
		outgoing.Header[http.CanonicalHeaderKey(name)] = values
	}
	return outgoing, nil
}

func readBody(response *http.Response) ([]byte, error) {
	buffer := bytes.NewBuffer(make([]byte, 0, min(max(response.ContentLength, 0), 64<<20)+bytes.MinRead))
	if _, err := buffer.ReadFrom(io.LimitReader(response.Body, maxReply+1)); err != nil {
		return nil, err
	}
	if buffer.Len() > maxReply {
		return nil, fmt.Errorf("the reply is larger than the limit of %d MiB", maxReply>>20)
	}
	return buffer.Bytes(), nil
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return "no answer within " + time.Duration(e).String() }
func (e timeoutError) Unwrap() error { return context.DeadlineExceeded }
