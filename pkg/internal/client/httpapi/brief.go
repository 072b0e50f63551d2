package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"syscall"
)

// Brief says which request failed and how, with no word that a server wrote. It is empty for any other error.
func Brief(err error) string {
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		return fmt.Sprintf("%s %s: %d %s", refusal.Method, refusal.URL, refusal.Status, http.StatusText(refusal.Status))
	}
	lost, ok := errors.AsType[*TransportError](err)
	if !ok {
		return ""
	}
	how := "no usable answer"
	_, unresolved := errors.AsType[*net.DNSError](err)
	network, isNetwork := errors.AsType[net.Error](lost.Err)
	switch errno, isErrno := errors.AsType[syscall.Errno](err); {
	case lost.Untrusted():
		how = "the certificate is not trusted"
	case unresolved:
		how = "the name cannot be resolved"
	case isErrno:
		how = errno.Error()
	case errors.Is(err, context.DeadlineExceeded), isNetwork && network.Timeout():
		how = "no answer in time"
	}
	return fmt.Sprintf("%s %s: %s", lost.Method, withoutQuery(lost.URL), how)
}
