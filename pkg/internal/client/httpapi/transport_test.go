package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func serve(t *testing.T, handler func(w http.ResponseWriter, r *http.Request, attempt int64)) (string, *atomic.Int64) {
	t.Helper()
	var attempts atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler(w, r, attempts.Add(1)) }))
	t.Cleanup(server.Close)
	return server.URL, &attempts
}

func sendThrough(ctx context.Context, transport *Transport, method, address string) error {
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return err
	}
	response, err := NewClient(transport).Do(request)
	if err != nil {
		return Unwrap(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return NewStatusError(method, address, response.StatusCode, response.Header, Body(response))
	}
	return nil
}

func send(t *testing.T, method, address string) error {
	t.Helper()
	return sendThrough(t.Context(), NewTransport(&http.Transport{DisableKeepAlives: true}, Limits{Pause: time.Microsecond}, nil), method, address)
}

func TestOnlyReadsAreRepeated(t *testing.T) {
	for _, tt := range []struct {
		method       string
		status       int
		attempts     int64
		mayHaveActed bool
	}{
		{"GET", 429, 4, false}, {"GET", 500, 4, true}, {"GET", 503, 4, true},
		{"GET", 403, 1, false}, {"GET", 404, 1, false}, {"GET", 413, 1, false},
		{"PUT", 429, 1, false}, {"PUT", 412, 1, false}, {"POST", 504, 1, true}, {"DELETE", 500, 1, true},
	} {
		address, attempts := serve(t, func(w http.ResponseWriter, _ *http.Request, _ int64) { w.WriteHeader(tt.status) })
		err := send(t, tt.method, address)
		if Status(err) != tt.status || attempts.Load() != tt.attempts || MayHaveApplied(err) != tt.mayHaveActed {
			t.Errorf("%+v: %v after %d attempts, may have applied: %t", tt, err, attempts.Load(), MayHaveApplied(err))
		}
	}
}

func TestLostReplyIsNotARefusal(t *testing.T) {
	for name, lose := range map[string]func(http.ResponseWriter){
		"before the status": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"within the body": func(w http.ResponseWriter) {
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, `{"ports": [`)
		},
	} {
		address, attempts := serve(t, func(w http.ResponseWriter, _ *http.Request, attempt int64) {
			if attempt <= 2 {
				lose(w)
			}
		})
		if err := send(t, "POST", address); !MayHaveApplied(err) || attempts.Load() != 1 {
			t.Errorf("%s: a write gave %v after %d attempts", name, err, attempts.Load())
		}
		if err := send(t, "GET", address); err != nil || attempts.Load() != 3 {
			t.Errorf("%s: a read gave %v after %d attempts", name, err, attempts.Load())
		}
	}
}

func TestUnreachableServerCannotHaveActed(t *testing.T) {
	server := httptest.NewServer(nil)
	server.Close()
	if err := send(t, "PUT", server.URL); err == nil || MayHaveApplied(err) {
		t.Errorf("got %v, may have applied: %t", err, MayHaveApplied(err))
	}
}

func TestRedirectsStayOnTheOriginAndOffWrites(t *testing.T) {
	elsewhere, visits := serve(t, func(http.ResponseWriter, *http.Request, int64) {})
	address, _ := serve(t, func(w http.ResponseWriter, r *http.Request, _ int64) {
		if target := map[string]string{"/away": elsewhere, "/moved": "/here", "/loop": "/loop"}[r.URL.Path]; target != "" {
			http.Redirect(w, r, target, http.StatusFound)
		}
	})
	for request, want := range map[[2]string]int{{"GET", "/away"}: 302, {"GET", "/moved"}: 0, {"GET", "/loop"}: 302, {"DELETE", "/moved"}: 302} {
		if err := send(t, request[0], address+request[1]); Status(err) != want || want == 0 && err != nil {
			t.Errorf("%v: got %v, want status %d", request, err, want)
		}
	}
	if visits.Load() != 0 {
		t.Error("the token went to another server")
	}
}

func TestErrorBodies(t *testing.T) {
	for body, want := range map[string]struct {
		text string
		gone bool
	}{
		`{"NeutronError": {"type": "RouterNotFound", "message": "No router", "detail": ""}}`: {"404 RouterNotFound: No router", true},
		`{"NeutronError": {"type": "HTTPNotFound", "message": "No path", "detail": ""}}`:     {"404 HTTPNotFound: No path", false},
		`{"faultcode": "Client", "faultstring": "Pool x not found.", "debuginfo": null}`:     {"404 Not Found: Pool x not found.", true},
		`{"itemNotFound": {"code": 404, "message": "No instance"}}`:                          {"404 itemNotFound: No instance", true},
		`{"kind": "Status", "reason": "NotFound", "message": "no node", "code": 404}`:        {"404 NotFound: no node", true},
		`{"message": "no Route matched<br /><br />\n"}`:                                      {"404 Not Found: no Route matched", false},
		"<html><head><title>Not &amp; here</title></head><body>long page</body></html>":      {"404 Not Found: Not & here", false},
		"plain\x1b[31m\ntext": {"404 Not Found: plain [31m text", false},
		"":                    {"404 Not Found", false},
	} {
		address, _ := serve(t, func(w http.ResponseWriter, _ *http.Request, _ int64) {
			w.WriteHeader(http.StatusNotFound)
			fmt.Fprint(w, body)
		})
		err := send(t, "GET", strings.Replace(address, "//", "//user:hunter2@", 1)+"/x?marker=1")
		if err.Error() != "GET "+address+"/x: "+want.text || IsGone(err) != want.gone {
			t.Errorf("%s: got %q, gone %t; want %+v", body, err, IsGone(err), want)
		}
	}
}

// transport answers from memory, so that the tests below run on a fake clock.
type transport func(*http.Request) (int, http.Header, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) {
	status, header, err := f(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestRetryAfterIsHonouredOrEndsTheRead(t *testing.T) {
	for header, want := range map[string]time.Duration{"7": 7 * time.Second, "3600": 0, "Sat, 01 Jan 2000 00:00:09 GMT": 9 * time.Second} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			sender := NewTransport(transport(func(*http.Request) (int, http.Header, error) {
				return http.StatusTooManyRequests, http.Header{"Retry-After": {header}}, nil
			}), Limits{Attempts: 2}, nil)
			err := sendThrough(t.Context(), sender, "GET", "http://api.invalid")
			if waited := time.Since(began); waited != want {
				t.Errorf("Retry-After %s: waited %s (%v), want %s", header, waited, err, want)
			}
		})
	}
}

func TestRequestsAreBoundedAndTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		sender := NewTransport(transport(func(r *http.Request) (int, http.Header, error) {
			started.Add(1)
			<-r.Context().Done()
			return 0, nil, context.Cause(r.Context())
		}), Limits{Concurrency: 3, RequestTimeout: time.Second}, nil)
		var group sync.WaitGroup
		for range 10 {
			group.Go(func() {
				err := sendThrough(t.Context(), sender, "PUT", "http://api.invalid")
				if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "no answer within 1s") {
					t.Errorf("got %v", err)
				}
			})
		}
		if synctest.Wait(); started.Load() != 3 {
			t.Errorf("%d requests in flight, want 3", started.Load())
		}
		group.Wait()
	})
}

func TestRateLimitSlowsEveryRequestAndFailsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var lock sync.Mutex
		perSecond := map[int64]int{}
		sender := NewTransport(transport(func(*http.Request) (int, http.Header, error) {
			time.Sleep(time.Millisecond)
			lock.Lock()
			defer lock.Unlock()
			if perSecond[time.Now().Unix()]++; perSecond[time.Now().Unix()] > 5 {
				return http.StatusTooManyRequests, http.Header{"Retry-After": {"1"}}, nil
			}
			return http.StatusOK, nil, nil
		}), Limits{Concurrency: 4}, nil)
		var group sync.WaitGroup
		for range 100 {
			group.Go(func() {
				if err := sendThrough(t.Context(), sender, "GET", "http://api.invalid"); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
		for _, count := range perSecond {
			if count > 20 {
				t.Errorf("%d requests in a second in which 5 are allowed", count)
			}
		}
	})
}

func TestTransportsThatShareAGateShareItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var started atomic.Int64
		var gates Gates
		var group sync.WaitGroup
		limits := Limits{Concurrency: 2}
		for range 5 {
			sender := NewTransport(transport(func(*http.Request) (int, http.Header, error) {
				started.Add(1)
				time.Sleep(time.Second)
				return http.StatusOK, nil, nil
			}), limits, gates.For("cloud", limits))
			group.Go(func() { _ = sendThrough(t.Context(), sender, "GET", "http://api.invalid") })
		}
		if synctest.Wait(); started.Load() != 2 {
			t.Errorf("%d requests in flight, want 2", started.Load())
		}
		group.Wait()
	})
}

func TestAnEndlessReplyIsRefusedAndNotAskedForAgain(t *testing.T) {
	address, attempts := serve(t, func(w http.ResponseWriter, _ *http.Request, _ int64) {
		for chunk := make([]byte, 1<<16); ; {
			if _, err := w.Write(chunk); err != nil {
				return
			}
		}
	})
	budget := &Budget{}
	// Earlier reads have left room for 1 MiB.
	budget.held.Store(maxHeld - 1<<20)
	ctx, _ := budget.Track(t.Context())
	err := sendThrough(ctx, NewTransport(&http.Transport{}, Limits{}, nil), "GET", address)
	if !errors.Is(err, ErrOverLimit) || budget.Err() == nil || attempts.Load() != 1 {
		t.Errorf("got %v and %v after %d attempts", err, budget.Err(), attempts.Load())
	}
}
