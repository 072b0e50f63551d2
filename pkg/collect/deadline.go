package collect

import (
	"context"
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
