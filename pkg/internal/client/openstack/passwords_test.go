package openstack

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
)

// account counts wrong passwords as Keystone does. Its user has no role in the project "foreign".
type account struct{ failures atomic.Int64 }

func (a *account) send(_ context.Context, auth gophercloud.AuthOptions) (*token, error) {
	if auth.Password != "right" {
		a.failures.Add(1)
	} else if auth.Scope.ProjectID != "foreign" {
		return &token{}, nil
	}
	return nil, &httpapi.StatusError{Status: http.StatusUnauthorized}
}

func login(password, project string) gophercloud.AuthOptions {
	return gophercloud.AuthOptions{UserID: "u", Password: password, Scope: &gophercloud.AuthScope{ProjectID: project}}
}

func TestAWrongPasswordFailsAFewTimesHoweverManyUseItAndForHoweverLong(t *testing.T) {
	for longLived, want := range map[bool]int64{false: 2, true: 3} {
		now, user := time.Now(), &account{}
		passwords, hours := &Passwords{LongLived: longLived, now: func() time.Time { return now }}, 1
		if longLived {
			hours = 500
		}
		for range hours {
			var members sync.WaitGroup
			for _, project := range []string{"a", "b", "c", "d", "e", "f", "g"} {
				members.Go(func() { _, _ = passwords.guard(t.Context(), login("old", project), user.send) })
			}
			members.Wait()
			now = now.Add(time.Hour)
		}
		if got := user.failures.Load(); got != want {
			t.Errorf("long-lived %t: %d failures, want %d", longLived, got, want)
		}
	}
}

func TestAWrongProjectDoesNotHoldBackThePassword(t *testing.T) {
	for _, longLived := range []bool{false, true} {
		passwords, user := &Passwords{LongLived: longLived}, &account{}
		_, refusal := passwords.guard(t.Context(), login("right", "foreign"), user.send)
		if _, err := passwords.guard(t.Context(), login("right", "own"), user.send); refusal == nil || err != nil {
			t.Errorf("long-lived %t: %v, then %v", longLived, refusal, err)
		}
	}
}
