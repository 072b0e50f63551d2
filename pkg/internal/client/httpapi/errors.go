package httpapi

import (
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// StatusError is an answer that is not a success.
type StatusError struct {
	Method, URL string
	Status      int
	// Type is Neutron's error type, Nova's or Cinder's error key, or Kubernetes' reason.
	Type    string
	Message string
	// FromService is false for a body that no API wrote, such as a proxy's page.
	FromService bool
	RetryAfter  time.Duration
}

func (e *StatusError) Error() string {
	text := fmt.Sprintf("%s %s: %d %s", e.Method, e.URL, e.Status, cmp.Or(e.Type, http.StatusText(e.Status)))
	if e.Message == "" {
		return text
	}
	return text + ": " + e.Message
}

// TransportError is a request that got no whole answer.
type TransportError struct {
	Method, URL string
	// Sent is false only if the server cannot have seen the request.
	Sent bool
	Err  error
}

func (e *TransportError) Error() string {
	return fmt.Sprintf("%s %s: %v", e.Method, withoutQuery(e.URL), e.Err)
}

func (e *TransportError) Unwrap() error { return e.Err }

// Untrusted reports whether the server's certificate was rejected.
func (e *TransportError) Untrusted() bool {
	_, ok := errors.AsType[*tls.CertificateVerificationError](e.Err)
	return ok
}

// Status returns the HTTP status in err, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Status
	}
	return 0
}

// Type returns the service's name for err, such as "RouterNotFound", or "".
func Type(err error) string {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return refusal.Type
	}
	return ""
}

// IsGone reports whether the service itself says that an object does not exist.
// A proxy's 404 does not, nor does Neutron's for a path that it lacks.
func IsGone(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && refusal.Status == http.StatusNotFound && refusal.FromService && refusal.Type != "HTTPNotFound"
}

// MayHaveApplied reports whether a write that returned err could still have taken effect:
// its reply was lost, or a server failed somewhere along the way. Look before sending it again.
func MayHaveApplied(err error) bool {
	if lost, ok := errors.AsType[*TransportError](err); ok {
		return lost.Sent
	}
	return Status(err) >= http.StatusInternalServerError
}

// NewStatusError describes a response that is not a success. The header may be nil.
func NewStatusError(method, address string, status int, header http.Header, body []byte) *StatusError {
	refusal := &StatusError{Method: method, URL: withoutQuery(address), Status: status, RetryAfter: retryAfter(header)}
	refusal.Type, refusal.Message, refusal.FromService = parseFault(body)
	if status/100 == 3 {
		refusal.Message = "the redirect was not followed"
		if location := header.Get("Location"); location != "" {
			refusal.Message = "the redirect to " + withoutQuery(location) + " was not followed"
		}
	}
	refusal.Type, refusal.Message = OneLine(refusal.Type), OneLine(refusal.Message)
	return refusal
}

// Unwrap returns the transport's own error from one that an http.Client wrapped, which repeats the address with its query.
func Unwrap(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

// parseFault knows the error bodies of Kubernetes and Octavia, and the {"<key>": {"message"}} of the others.
func parseFault(body []byte) (kind, message string, fromService bool) {
	var flat struct{ Kind, Reason, Message, Faultstring string }
	if json.Unmarshal(body, &flat) == nil {
		switch {
		case flat.Kind == "Status":
			return flat.Reason, flat.Message, true
		case flat.Faultstring != "":
			return "", flat.Faultstring, true
		case flat.Message != "":
			return "", stripMarkup(flat.Message), false
		}
	}
	var nested map[string]struct{ Type, Title, Message string }
	if json.Unmarshal(body, &nested) == nil && len(nested) == 1 {
		for key, fault := range nested {
			return cmp.Or(fault.Type, fault.Title, key), fault.Message, true
		}
	}
	return "", Summarize(body), false
}

var (
	pageTitle = regexp.MustCompile(`(?is)<(?:title|h1)[^>]*>(.*?)</(?:title|h1)>`)
	markup    = regexp.MustCompile(`(?s)<[^>]*>`)
)

// Summarize gives one short line for a body that is not the JSON expected.
func Summarize(body []byte) string {
	text := string(body[:min(len(body), 16<<10)])
	if title := pageTitle.FindStringSubmatch(text); title != nil {
		text = title[1]
	}
	return OneLine(stripMarkup(text))
}

func stripMarkup(text string) string { return html.UnescapeString(markup.ReplaceAllString(text, " ")) }

// OneLine makes a server's text safe to print and short enough to read.
func OneLine(text string) string {
	const longest = 1000
	words := strings.FieldsFunc(strings.ToValidUTF8(text, " "), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > longest {
		return string(line[:longest]) + "…"
	}
	return string(line)
}

func retryAfter(headers http.Header) time.Duration {
	header := headers.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if moment, err := http.ParseTime(header); err == nil {
		return max(time.Until(moment), 0)
	}
	return 0
}

// withoutQuery keeps messages short, and a password in the address out of them.
func withoutQuery(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "(an invalid URL)"
	}
	parsed.User, parsed.RawQuery = nil, ""
	return parsed.String()
}
