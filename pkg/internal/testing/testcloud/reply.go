package testcloud

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

type reply struct {
	status int
	body   Object
}

func ok(key string, value any) reply { return reply{http.StatusOK, Object{key: value}} }

func (r reply) write(w http.ResponseWriter) {
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(r.status)
	if r.body != nil {
		_, _ = w.Write(encode(r.body))
	}
}

// refuse ends a request from any depth, as an exception does in the real services.
// Handlers validate before they change anything.
func refuse(r reply) { panic(r) }

func answer(handle func() reply) (result reply) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case reply:
			result = thrown
		default:
			result = reply{http.StatusInternalServerError, Object{"testcloud": fmt.Sprint(thrown)}}
		}
	}()
	return handle()
}

func neutronError(status int, kind, format string, args ...any) reply {
	return reply{status, Object{"NeutronError": Object{"type": kind, "message": fmt.Sprintf(format, args...), "detail": ""}}}
}

func kubeError(status int, reason, format string, args ...any) reply {
	return reply{status, Object{
		"kind": "Status", "apiVersion": "v1", "metadata": Object{}, "status": "Failure",
		"message": fmt.Sprintf(format, args...), "reason": reason, "code": status,
	}}
}

var computeFaults = map[int]string{400: "badRequest", 403: "forbidden", 404: "itemNotFound", 409: "conflictingRequest", 413: "overLimit"}

// serviceError is a failure in the service's own format.
func serviceError(service string, status int, format string, args ...any) reply {
	message := fmt.Sprintf(format, args...)
	compact := strings.ReplaceAll(http.StatusText(status), " ", "")
	switch service {
	case Identity:
		return reply{status, Object{"error": Object{"code": status, "title": http.StatusText(status), "message": message}}}
	case Network:
		return neutronError(status, "HTTP"+compact, "%s", message)
	case LoadBalancer:
		side := "Client"
		if status >= http.StatusInternalServerError {
			side = "Server"
		}
		return reply{status, Object{"faultcode": side, "faultstring": message, "debuginfo": nil}}
	case Compute, Volume:
		kind, known := computeFaults[status]
		if !known {
			kind = "computeFault"
		}
		return reply{status, Object{kind: Object{"code": status, "message": message}}}
	}
	return kubeError(status, compact, "%s", message)
}

func unauthorized(service string) reply {
	if slices.Contains(openStackServices, service) {
		return serviceError(Identity, http.StatusUnauthorized, "The request you have made requires authentication.")
	}
	return kubeError(http.StatusUnauthorized, "Unauthorized", "Unauthorized")
}

func forbidden(service string, r *http.Request) reply {
	switch service {
	case Network:
		return neutronError(http.StatusForbidden, "PolicyNotAuthorized", "%s %s is disallowed by policy", r.Method, r.URL.Path)
	case LoadBalancer:
		return serviceError(service, http.StatusForbidden, "Policy does not allow this request to be performed.")
	case Identity, Compute, Volume:
		return serviceError(service, http.StatusForbidden, "Policy doesn't allow %s %s to be performed.", r.Method, r.URL.Path)
	}
	resource := lastSegment(r.URL.Path)
	return kubeError(http.StatusForbidden, "Forbidden", "%s is forbidden: User %q cannot access resource %q", resource, "viewer", resource)
}
