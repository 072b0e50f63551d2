package watch

import (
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

// The times are those of Kubernetes' own controllers. A holder stops writing 5 seconds before another process may start.
const (
	leaseName     = "kubectl-openstack"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

var leases = kube.Resource{Group: "coordination.k8s.io", Version: "v1", Name: "leases"}

// lease keeps two processes from both repairing a cluster. It lives in that cluster, so it also parts watchers
// that run in different places.
//
// It follows the protocol of client-go's leaderelection. That package would link the clients of every Kubernetes
// API group into each command, and could not take up the credentials that each cycle reads anew.
type lease struct {
	namespace, identity string
	note                func(string)
	wake                chan struct{}
	stop                context.CancelFunc
	stopped             sync.WaitGroup

	mutex  sync.Mutex
	client *kube.Client
	// term is live while the Lease is ours. Its timer ends it unless a renewal comes first.
	term  context.Context //nolint:containedctx // it stands for a period of time, and not for a request
	timer *time.Timer

	// seen is the other holder's latest renewal, and seenAt when we first saw it. Clocks of other machines are never compared.
	seen, said string
	seenAt     time.Time
}

func startLease(namespace string, note func(string)) *lease {
	host, _ := os.Hostname()
	ctx, stop := context.WithCancel(context.Background())
	l := &lease{namespace: namespace, identity: host + "_" + strings.ToLower(rand.Text()[:8]), note: note, wake: make(chan struct{}, 1), stop: stop}
	l.stopped.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-l.wake:
			case <-time.After(retryPeriod):
			}
			// A renewal is never cut off, so that release knows whether the Lease is ours.
			l.renew(context.WithoutCancel(ctx))
		}
	})
	return l
}

// use hands over the client of the latest login. It is nil if the cluster does not answer.
func (l *lease) use(client *kube.Client) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.client == nil {
		select {
		case l.wake <- struct{}{}:
		default:
		}
	}
	l.client = client
}

func (l *lease) current() (*kube.Client, context.Context) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.client, l.term
}

func (l *lease) held() bool {
	_, term := l.current()
	return term != nil && term.Err() == nil
}

// whileHeld returns a context that ends when the Lease is lost. It has ended already if the Lease is not ours.
func (l *lease) whileHeld(ctx context.Context) (context.Context, context.CancelFunc) {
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

func (l *lease) renew(ctx context.Context) {
	client, _ := l.current()
	if client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, renewDeadline/2)
	defer cancel()
	began, news := time.Now(), ""
	switch holder, err := l.claim(ctx, client); {
	case httpapi.Status(err) == http.StatusConflict:
		return
	case err != nil:
		news = fmt.Sprintf("warning: no repairs are made without the Lease %s/%s: %v; allow get, create and patch on it, or give another --lease-namespace",
			l.namespace, leaseName, err)
	case holder == l.identity:
		l.extend(renewDeadline - time.Since(began))
		news = "This process holds the Lease, and makes the repairs."
	default:
		l.extend(0)
		news = fmt.Sprintf("%s holds the Lease, so this process only checks.", holder)
	}
	if news != l.said {
		l.said = news
		l.note(news)
	}
}

// extend lets the term run for this long from now. Without time, it ends the term.
func (l *lease) extend(remaining time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.timer != nil && l.timer.Stop() {
		l.timer.Reset(remaining)
	} else if remaining > 0 {
		term, end := context.WithCancel(context.Background())
		l.term, l.timer = term, time.AfterFunc(remaining, end)
	}
}

// claim takes or renews the Lease if it may, and returns the holder.
func (l *lease) claim(ctx context.Context, client *kube.Client) (holder string, err error) {
	now := metav1.NowMicro()
	spec := coordinationv1.LeaseSpec{HolderIdentity: &l.identity, LeaseDurationSeconds: new(int32(leaseDuration / time.Second)), AcquireTime: &now, RenewTime: &now}
	stored, err := l.read(ctx, client)
	if httpapi.IsGone(err) {
		_, err = client.Create(ctx, leases, l.namespace, coordinationv1.Lease{
			TypeMeta:   metav1.TypeMeta{APIVersion: "coordination.k8s.io/v1", Kind: "Lease"},
			ObjectMeta: metav1.ObjectMeta{Namespace: l.namespace, Name: leaseName}, Spec: spec,
		})
		return l.identity, err
	}
	if err != nil {
		return "", err
	}
	if holder = holderOf(stored); stored.ResourceVersion != l.seen {
		l.seen, l.seenAt = stored.ResourceVersion, time.Now()
	}
	switch {
	case holder == l.identity:
		spec.AcquireTime = stored.Spec.AcquireTime
	case holder != "" && time.Since(l.seenAt) < leaseDuration:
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

func (l *lease) read(ctx context.Context, client *kube.Client) (stored coordinationv1.Lease, err error) {
	raw, err := client.Get(ctx, leases, l.namespace, leaseName)
	if err == nil {
		err = json.Unmarshal(raw, &stored)
	}
	return stored, err
}

// replace fails if another process has written the Lease since it was read.
func (l *lease) replace(ctx context.Context, client *kube.Client, stored coordinationv1.Lease, spec coordinationv1.LeaseSpec) error {
	_, err := client.Patch(ctx, kube.Patch{
		Resource: leases, Namespace: l.namespace, Name: leaseName, Type: kube.MergePatch,
		Body: coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{ResourceVersion: stored.ResourceVersion}, Spec: spec},
	})
	return err
}

// release stops renewing, and frees the Lease if it is ours. If that fails, the Lease expires by itself.
func (l *lease) release() {
	l.stop()
	l.stopped.Wait()
	client, _ := l.current()
	wasHeld := l.held()
	if l.extend(0); !wasHeld || client == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), retryPeriod)
	defer cancel()
	if stored, err := l.read(ctx, client); err == nil && holderOf(stored) == l.identity {
		_ = l.replace(ctx, client, stored, coordinationv1.LeaseSpec{HolderIdentity: new("")})
	}
}
