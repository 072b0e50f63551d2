package writes_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// A position is the nth request of one form. A count alone would not do, since reads are concurrent.
type position struct {
	form string
	nth  int
}

var uuid = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

func formOf(request testcloud.Request) string {
	return uuid.ReplaceAllString(request.Method+" "+request.Service+" "+request.Path, "ID")
}

func (p position) isWrite() bool {
	return !strings.HasPrefix(p.form, "GET") && !strings.Contains(p.form, "identity")
}

// injection is one fault at one request.
type injection struct {
	fault string
	at    position
}

func dropped(testcloud.Exchange) { panic(http.ErrAbortHandler) }

var faults = map[string]testcloud.Fault{
	"429":           testcloud.Throttled,
	"503":           testcloud.Unavailable,
	"timeout":       testcloud.Hang,
	"lost reply":    testcloud.LostReply,
	"expired token": testcloud.ExpiredToken,
	"short page":    testcloud.ShortPage,
	"kill before":   dropped,
	"kill after":    testcloud.LostReply,
}

// faultBench knows what the apply does when nothing goes wrong.
type faultBench struct {
	before, after []string
	positions     []position
	// survived counts, by fault, the runs that exited 0 in spite of it.
	runs, survived map[string]int
}

func brokenCloud(t *testing.T) *rig {
	r := start(t, testcloud.Options{})
	r.addForeignItems()
	r.breakEveryWay()
	return r
}

func newFaultBench(t *testing.T) *faultBench {
	r := brokenCloud(t)
	b := &faultBench{before: r.items(), runs: map[string]int{}, survived: map[string]int{}}
	r.reconcile()
	b.after = r.items()
	seen := map[string]int{}
	for _, request := range r.Requests() {
		seen[formOf(request)]++
		b.positions = append(b.positions, position{formOf(request), seen[formOf(request)]})
	}
	slices.SortFunc(b.positions, func(a, b position) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) })
	return b
}

func (b *faultBench) everyInjection() []injection {
	var all []injection
	for _, fault := range slices.Sorted(maps.Keys(faults)) {
		for _, at := range b.positions {
			// A kill before a read is the same as one after it, and only an OpenStack list can come short unnoticed.
			isList := strings.HasPrefix(at.form, "GET") && !strings.HasPrefix(at.form, "GET alpha") && !strings.HasSuffix(at.form, "ID")
			if (fault != "kill before" || at.isWrite()) && (fault != "short page" || isList) {
				all = append(all, injection{fault, at})
			}
		}
	}
	return all
}

// inject arms the fault. After a kill nothing more gets through, and revive puts the journal back as the kill left it.
func (r *rig) inject(i injection, kill func()) (revive func()) {
	var (
		lock    sync.Mutex
		seen    int
		dead    bool
		journal []byte
	)
	r.Intercept(func(request testcloud.Request) testcloud.Fault {
		lock.Lock()
		defer lock.Unlock()
		if dead {
			return dropped
		}
		if formOf(request) != i.at.form {
			return nil
		}
		if seen++; seen != i.at.nth {
			return nil
		}
		if dead = strings.HasPrefix(i.fault, "kill"); dead {
			journal, _ = os.ReadFile(r.journal)
			kill()
		}
		return faults[i.fault]
	})
	return func() {
		r.Intercept(nil)
		lock.Lock()
		defer lock.Unlock()
		if seen < i.at.nth && i.fault != "timeout" {
			r.t.Error("the request was never made")
		}
		if dead && journal != nil {
			if err := os.WriteFile(r.journal, append(journal, `{"event":"end","numb`...), 0o600); err != nil {
				r.t.Fatal(err)
			}
		}
	}
}

func (b *faultBench) try(t *testing.T, i injection) {
	t.Run(fmt.Sprintf("%s at %s #%d", i.fault, i.at.form, i.at.nth), func(t *testing.T) {
		r := brokenCloud(t)
		if i.fault == "timeout" {
			r.timeout = 200 * time.Millisecond
		}
		ctx, kill := context.WithCancel(t.Context())
		defer kill()
		revive := r.inject(i, kill)
		succeeded := r.exitsZero(r.tryReconcile(ctx))
		revive()
		if r.timeout != 0 || ctx.Err() != nil {
			r.timeout, r.connection = 0, nil
		}

		items := r.items()
		if len(slices.Compact(slices.Clone(items))) != len(items) {
			t.Fatalf("it made a duplicate:\n%s", strings.Join(items, "\n"))
		}
		for _, item := range b.before {
			if slices.Contains(b.after, item) && !slices.Contains(items, item) {
				t.Fatalf("it lost %s", item)
			}
		}
		if b.runs[i.fault]++; succeeded {
			b.survived[i.fault]++
		} else {
			r.reconcile()
		}
		r.wantItems("after exit 0", b.after)
		r.undo()
		r.wantItems("after undo", b.before)
	})
}

// The e2e build tries every injection.
func TestASampleOfFaults(t *testing.T) {
	b, random := newFaultBench(t), rand.New(rand.NewPCG(3, 3))
	for _, i := range b.everyInjection() {
		inDoubt := i.at.isWrite() && i.at.nth == 1 && (i.fault == "lost reply" || i.fault == "kill after")
		if chosen := random.IntN(60) == 0; chosen || inDoubt {
			b.try(t, i)
		}
	}
}
