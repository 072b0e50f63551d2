package collect

import (
	"context"
	"errors"
	"net/http/httptrace"
	"sync"
	"time"
)

// halfTheTimeLeft bounds one read, so that a service which hangs leaves time for the reads that follow, and for a report.
func halfTheTimeLeft(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, limited := ctx.Deadline()
	if !limited {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, time.Until(deadline)/2, tooSlowError{})
}

type tooSlowError struct{}

func (tooSlowError) Error() string {
	return "no answer in time (if the API is only slow, raise --timeout)"
}
func (tooSlowError) Unwrap() error { return context.DeadlineExceeded }

// patienceToConnect is shorter than the retries of a connection whose packets are dropped, which take two minutes.
const patienceToConnect = 15 * time.Second

var errNoConnection = errors.New("no connection within " + patienceToConnect.String())

// untilConnected ends a request that gets no connection. The time starts with the first packet, and so after a kubeconfig's login plugin.
func untilConnected(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := sync.OnceValue(func() *time.Timer { return time.AfterFunc(patienceToConnect, func() { cancel(errNoConnection) }) })
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		ConnectStart: func(_, _ string) { timer() },
		GotConn:      func(httptrace.GotConnInfo) { timer().Stop() },
	}), func() { cancel(nil) }
}
