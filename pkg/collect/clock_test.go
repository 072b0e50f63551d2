package collect

import (
	"net/http"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func clockAhead(offset time.Duration) testcloud.Fault {
	return func(e testcloud.Exchange) {
		e.Writer.Header().Set("Date", time.Now().Add(offset).UTC().Format(http.TimeFormat))
		e.Next.ServeHTTP(e.Writer, e.Request)
	}
}

func TestTakenAtIsOnTheServicesClock(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	for _, tt := range []struct {
		name, pattern string
		offset, want  time.Duration
	}{
		{"all agree", ".", 0, 0},
		{"this machine is fast", ".", -20 * time.Minute, -20 * time.Minute},
		{"this machine is slow", ".", 3 * time.Hour, 3 * time.Hour},
		{"Cinder is behind", "GET volume", -20 * time.Minute, -20 * time.Minute},
		{"Cinder is ahead", "GET volume", 20 * time.Minute, 0},
		{"Kubernetes is behind", "GET alpha", -time.Hour, -time.Hour},
	} {
		cloud.Intercept(testcloud.On(tt.pattern, 0, clockAhead(tt.offset)))
		s := take(t, Options{})
		equal(t, tt.name, time.Until(s.TakenAt).Round(10*time.Minute), tt.want)
		equal(t, tt.name+": offsets are recorded", len(s.ClockOffsets) > 0, tt.offset != 0)
	}
}
