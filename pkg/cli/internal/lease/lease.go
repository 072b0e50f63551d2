// Package lease is what the replicas of watch share in a cluster: who makes the repairs, and which repairs were undone.
package lease

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
)

// Name is the name of the Lease.
const Name = "kubectl-openstack"

// The times are those of Kubernetes' own controllers. A holder stops writing 5 seconds before another process may start.
const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// A process that reads only a part leaves a free Lease to the others for the headStart. As the holder, it offers the Lease so often.
const (
	headStart     = 3 * retryPeriod
	offerInterval = 5 * time.Minute
)

// Sight is how much of the cluster and the cloud a process could read in its latest check.
type Sight int

// The sights, worst first.
const (
	Nothing Sight = iota
	Part
	Everything
)

var leases = kube.Resource{Group: "coordination.k8s.io", Version: "v1", Name: "leases"}

// Lease keeps two processes from both repairing a cluster. It lives in that cluster, so it also parts watchers
// that run in different places.
//
// It follows the protocol of client-go's leaderelection. That package would link the clients of every Kubernetes
// API group into each command, and could not take up the credentials that each cycle reads anew.
type Lease struct {
	namespace, identity string
	note                func(string)
	wake                chan struct{}
	stop                context.CancelFunc
	stopped             sync.WaitGroup

	mutex  sync.Mutex
	client *kube.Client
	// term is live while the Lease is ours. Its timer ends it unless a renewal comes first.
	term  context.Context //nolint:containedctx // it stands for a period of time, and not for a request
	end   context.CancelFunc
	timer *time.Timer

	// turn is held during requests, and guards the fields below.
	turn    sync.Mutex
	sight   Sight
	offered time.Time
	// seen is the other holder's latest renewal, and seenAt when we first saw it. Clocks of other machines are never compared.
	seen, said string
	seenAt     time.Time
}

// Start competes for the Lease from the first call of Update on.
func Start(namespace string, note func(string)) *Lease {
	host, _ := os.Hostname()
	ctx, stop := context.WithCancel(context.Background())
	l := &Lease{namespace: namespace, identity: host + "_" + strings.ToLower(rand.Text()[:8]), note: note, wake: make(chan struct{}, 1), stop: stop}
	l.stopped.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-l.wake:
			case <-time.After(retryPeriod):
			}
			// A renewal is never cut off, so that Release knows whether the Lease is ours.
			l.renew(context.WithoutCancel(ctx))
		}
	})
	return l
}

// Update hands over the client of the latest login, which is nil if the cluster does not answer.
// A holder that could not read everything lets a replica that can take over. No write may be under way.
func (l *Lease) Update(client *kube.Client, sight Sight) {
	l.turn.Lock()
	defer l.turn.Unlock()
	switch l.sight = sight; {
	case sight == Everything:
		l.offered = time.Time{}
	case !l.Held():
	case sight == Nothing:
		l.free()
		l.say("This process gives up the Lease until it can check again.")
	case time.Since(l.offered) > offerInterval:
		l.free()
		l.offered = time.Now()
	}
	l.mutex.Lock()
	l.client = client
	l.mutex.Unlock()
	if !l.Held() {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
}

func (l *Lease) current() (*kube.Client, context.Context) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.client, l.term
}

// Held reports whether this process may write.
func (l *Lease) Held() bool {
	_, term := l.current()
	return term != nil && term.Err() == nil
}

// WhileHeld returns a context that ends when the Lease is lost. It has ended already if the Lease is not ours.
func (l *Lease) WhileHeld(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	_, term := l.current()
	if term == nil || term.Err() != nil {
		cancel()
		return ctx, cancel
	}
	forget := context.AfterFunc(term, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

func (l *Lease) renew(ctx context.Context) {
	l.turn.Lock()
	defer l.turn.Unlock()
	client, _ := l.current()
	if client == nil || l.sight == Nothing {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, renewDeadline/2)
	defer cancel()
	began := time.Now()
	switch holder, err := l.claim(ctx, client); {
	case httpapi.Status(err) == http.StatusConflict:
	case err != nil:
		l.say(fmt.Sprintf("warning: no repairs are made without the Lease %s/%s: %s", l.namespace, Name, Explain(err)))
	case holder == l.identity:
		l.extend(renewDeadline - time.Since(began))
		l.say("This process holds the Lease, and makes the repairs.")
	case holder != "":
		l.extend(0)
		l.say(holder + " holds the Lease, so this process only checks.")
	}
}

// Explain says why a request for the Lease failed, and for a refusal what to allow.
func Explain(err error) string {
	text := cmp.Or(httpapi.Brief(err), "the request failed")
	if status := httpapi.Status(err); status == http.StatusForbidden || status == http.StatusNotFound {
		text += "; allow get, create and patch on the Lease, or give another --lease-namespace"
	}
	return text
}

func (l *Lease) say(news string) {
	if news != l.said {
		l.said = news
		l.note(news)
	}
}

// extend lets the term run for this long from now. Without time, it ends the term.
func (l *Lease) extend(remaining time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch running := l.timer != nil && l.timer.Stop(); {
	case running && remaining > 0:
		l.timer.Reset(remaining)
	case running:
		l.end()
	case remaining > 0:
		l.term, l.end = context.WithCancel(context.Background())
		l.timer = time.AfterFunc(remaining, l.end)
	}
}

// claim takes or renews the Lease if it may, and returns the holder.
func (l *Lease) claim(ctx context.Context, client *kube.Client) (holder string, err error) {
	now := metav1.NowMicro()
	spec := coordinationv1.LeaseSpec{HolderIdentity: &l.identity, LeaseDurationSeconds: new(int32(leaseDuration / time.Second)), AcquireTime: &now, RenewTime: &now}
	stored, err := read(ctx, client, l.namespace)
	if httpapi.IsGone(err) {
		_, err = client.Create(ctx, leases, l.namespace, coordinationv1.Lease{
			TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
			ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: Name}, Spec: spec,
		})
		return l.identity, err
	}
	if err != nil {
		return "", err
	}
	if holder = holderOf(stored); stored.ResourceVersion != l.seen {
		l.seen, l.seenAt = stored.ResourceVersion, time.Now()
	}
	var wait time.Duration
	if holder != "" {
		wait = leaseDuration
	}
	if l.sight != Everything {
		wait += headStart
	}
	if holder == l.identity {
		spec.AcquireTime = stored.Spec.AcquireTime
	} else if time.Since(l.seenAt) < wait {
		return holder, nil
	}
	return l.identity, l.replace(ctx, client, stored, spec)
}

func holderOf(stored coordinationv1.Lease) string {
	if stored.Spec.HolderIdentity == nil {
		return ""
	}
	return *stored.Spec.HolderIdentity
}

func read(ctx context.Context, client *kube.Client, namespace string) (stored coordinationv1.Lease, err error) {
	raw, err := client.Get(ctx, leases, namespace, Name)
	if err == nil {
		err = json.Unmarshal(raw, &stored)
	}
	return stored, err
}

// replace fails if another process has written the Lease since it was read.
func (l *Lease) replace(ctx context.Context, client *kube.Client, stored coordinationv1.Lease, spec coordinationv1.LeaseSpec) error {
	_, err := client.Patch(ctx, kube.Patch{
		Resource: leases, Namespace: l.namespace, Name: Name, Type: kube.MergePatch,
		Body: coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: stored.ResourceVersion}, Spec: spec},
	})
	return err
}

// Release stops renewing, and frees the Lease if it is ours.
func (l *Lease) Release() {
	l.stop()
	l.stopped.Wait()
	l.free()
}

// free ends the term. If the request fails, the Lease expires by itself.
func (l *Lease) free() {
	client, _ := l.current()
	wasHeld := l.Held()
	if l.extend(0); !wasHeld || client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), retryPeriod)
	defer cancel()
	if stored, err := read(ctx, client, l.namespace); err == nil && holderOf(stored) == l.identity {
		_ = l.replace(ctx, client, stored, coordinationv1.LeaseSpec{HolderIdentity: new("")})
	}
}
