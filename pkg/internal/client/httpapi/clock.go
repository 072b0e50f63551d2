package httpapi

import (
	"net/http"
	"time"
)

// clockTolerance covers the Date header's steps of one second, and servers that refresh it only now and then.
const clockTolerance = 3 * time.Second

// ClockOffset returns how far the server's clock is ahead of this machine's, by the latest reply that had a Date.
// It reports false until there is such a reply.
func (t *Transport) ClockOffset() (time.Duration, bool) {
	if offset := t.clockOffset.Load(); offset != nil {
		return *offset, true
	}
	return 0, false
}

// noteClock takes only replies that succeeded, because an error page may come from a proxy with a clock of its own.
func (t *Transport) noteClock(response *http.Response, sent, received time.Time) {
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil || response.StatusCode/100 != 2 {
		return
	}
	var offset time.Duration
	if date.Before(sent.Add(-clockTolerance)) || date.After(received.Add(clockTolerance)) {
		offset = date.Sub(received)
	}
	t.clockOffset.Store(&offset)
}
