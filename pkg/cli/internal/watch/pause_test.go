package watch

import (
	"testing"
	"time"
)

func TestThePauseBacksOffWithinABound(t *testing.T) {
	for _, c := range []struct {
		interval, took time.Duration
		failures       int
		want           time.Duration
	}{
		{time.Minute, 0, 0, time.Minute}, {time.Minute, 0, 1, time.Minute}, {time.Minute, 0, 2, 2 * time.Minute}, {time.Minute, 0, 99, 4 * time.Minute},
		{2 * time.Minute, 0, 99, longestBackoff}, {time.Hour, 0, 99, time.Hour}, {time.Minute, time.Hour, 0, 15 * time.Second},
	} {
		if got := pause(c.interval, c.took, c.failures); got < c.want*89/100 || got > c.want*111/100 {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
