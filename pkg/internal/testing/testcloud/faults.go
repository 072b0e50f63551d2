package testcloud

import (
	"context"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
)

// Hook picks the fault for a request; nil lets it through.
type Hook func(Request) Fault

// Fault answers a request in the service's place.
type Fault func(Exchange)

// Exchange is an intercepted request. Next is the service.
type Exchange struct {
	Writer  http.ResponseWriter
	Request *http.Request
	Next    http.Handler

	service string
	closing <-chan struct{}
}

// Perform lets the service handle the request, and keeps the reply from the client.
func (e Exchange) Perform() *httptest.ResponseRecorder {
	recorder := httptest.NewRecorder()
	e.Next.ServeHTTP(recorder, e.Request.WithContext(context.WithoutCancel(e.Request.Context())))
	return recorder
}

// On is a hook that gives the fault to requests whose String matches pattern,
// the first so many times, or always if times is 0.
func On(pattern string, times int, fault Fault) Hook {
	match := regexp.MustCompile(pattern)
	var seen atomic.Int64
	return func(r Request) Fault {
		if match.MatchString(r.String()) && (times == 0 || seen.Add(1) <= int64(times)) {
			return fault
		}
		return nil
	}
}

// Throttled is a proxy's 429.
func Throttled(e Exchange) {
	e.Writer.Header().Set("Retry-After", "0")
	http.Error(e.Writer, "Too Many Requests", http.StatusTooManyRequests)
}

// Unavailable is a proxy's 503, with an HTML body.
func Unavailable(e Exchange) {
	e.Writer.Header().Set("Content-Type", "text/html")
	e.Writer.WriteHeader(http.StatusServiceUnavailable)
	_, _ = e.Writer.Write([]byte("<html><body><h1>503 Service Unavailable</h1>\nNo server is available to handle this request.\n</body></html>\n"))
}

// Hang never answers, and does not perform the request.
func Hang(e Exchange) {
	select {
	case <-e.Request.Context().Done():
	case <-e.closing:
	}
	panic(http.ErrAbortHandler)
}

// LostReply performs the request and then drops the connection.
func LostReply(e Exchange) {
	e.Perform()
	panic(http.ErrAbortHandler)
}

// ExpiredToken refuses this one request's token. Cloud.ExpireTokens does so for good.
func ExpiredToken(e Exchange) { unauthorized(e.service).write(e.Writer) }

// Forbidden is the service's own 403.
func Forbidden(e Exchange) { forbidden(e.service, e.Request).write(e.Writer) }

// ServerError is the service's own 500.
func ServerError(e Exchange) {
	serviceError(e.service, http.StatusInternalServerError, "Request Failed: internal server error while processing your request.").write(e.Writer)
}

// ShortPage drops the second half of an OpenStack list and its next link, with status 200.
// Any other reply passes unchanged.
func ShortPage(e Exchange) {
	recorded := e.Perform()
	body, err := decode(recorded.Body.Bytes())
	plural := strings.ReplaceAll(lastSegment(strings.TrimSuffix(e.Request.URL.Path, "/detail")), "-", "_")
	if items, isList := body[plural].([]any); err == nil && isList {
		reply{recorded.Code, Object{plural: items[:len(items)/2]}}.write(e.Writer)
		return
	}
	maps.Copy(e.Writer.Header(), recorded.Header())
	e.Writer.WriteHeader(recorded.Code)
	_, _ = e.Writer.Write(recorded.Body.Bytes())
}

func lastSegment(path string) string { return path[strings.LastIndex(path, "/")+1:] }
