//go:build unix

package bench

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// serve puts a healthy generated cluster behind the in-process APIs.
func serve(tb testing.TB, size, balancers int) *scenario.World {
	tb.Helper()
	state, _, err := synthetic.Generate(synthetic.Options{Nodes: size, Balancers: balancers, Layout: synthetic.GroupPerNode, Health: synthetic.Healthy})
	if err != nil {
		tb.Fatal(err)
	}
	document, err := json.Marshal(state)
	if err != nil {
		tb.Fatal(err)
	}
	return scenario.Fake(tb, testcloud.Options{Snapshot: document})
}

func countRequests(tb testing.TB, size int) (members, others, pools int) {
	tb.Helper()
	pools = size / 5
	world := serve(tb, size, pools)
	if result := world.Run("check"); result.Code != 0 {
		tb.Fatalf("%+v", result)
	}
	for _, request := range world.Requests() {
		if strings.HasSuffix(request.Path, "/members") {
			members++
		} else {
			others++
		}
	}
	return members, others, pools
}

func TestOnlyPoolsAddRequests(t *testing.T) {
	_, before, _ := countRequests(t, 5)
	members, others, pools := countRequests(t, 20)
	if members != pools || others != before {
		t.Errorf("%d requests for the members of %d pools; %d others, against %d for a quarter of the nodes", members, pools, others, before)
	}
}

func BenchmarkRequests(b *testing.B) {
	_, before, _ := countRequests(b, 10)
	members, others, pools := countRequests(b, 100)
	atMost("requests for each pool", float64(members)/float64(pools), 1, "", "%d for %d pools", members, pools)
	atMost("other requests for 10x the nodes", float64(others)/float64(before), 1, "x", "%d against %d, within one page", others, before)
}

// BenchmarkLive sends both through the lab's recording proxy.
func BenchmarkLive(b *testing.B) {
	compareWithBareRequests(b, "live check on the lab", scenario.Lab(b))
}

func BenchmarkLatency(b *testing.B) {
	world := serve(b, 10, 200)
	world.Intercept(testcloud.On(".", 0, func(e testcloud.Exchange) {
		time.Sleep(50 * time.Millisecond)
		e.Next.ServeHTTP(e.Writer, e.Request)
	}))
	compareWithBareRequests(b, "200 load balancers, 50 ms away", world)
}

func compareWithBareRequests(b *testing.B, name string, world *scenario.World) {
	b.Helper()
	var checks, bares []time.Duration
	var requests []testcloud.Request
	for range 9 {
		world.ResetLog()
		checks = append(checks, measure(b, world.Command("check")).wall)
		requests = world.Requests()
		bares = append(bares, replay(b, world, requests))
	}
	check, bare := median(checks), median(bares)
	atMost(name+", against its bare requests", ratio(check, bare), 1.3, "x", "%.2f s against %.2f s for %d requests",
		check.Seconds(), bare.Seconds(), len(requests))
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// requestsAtOnce is how many requests the plugin sends to one API at a time.
const requestsAtOnce = 8

// replay logs in, and then makes the other requests without waiting for one list before the next.
func replay(b *testing.B, world *scenario.World, requests []testcloud.Request) time.Duration {
	b.Helper()
	//nolint:gosec // the proxy's own certificate
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, ForceAttemptHTTP2: true}}
	defer client.CloseIdleConnections()
	token := ""
	send := func(recorded testcloud.Request) http.Header {
		address := world.URL(recorded.Service) + recorded.Path + "?" + recorded.Query.Encode()
		request, _ := http.NewRequestWithContext(b.Context(), recorded.Method, address, bytes.NewReader(recorded.Body))
		request.Header = recorded.Header.Clone()
		// Services remember a token that they have checked, which a new run cannot profit from.
		if request.Header.Get("X-Auth-Token") != "" {
			request.Header.Set("X-Auth-Token", token)
		}
		response, err := client.Do(request)
		if err != nil {
			b.Error(err)
			return nil
		}
		defer func() { _ = response.Body.Close() }()
		if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != recorded.Status {
			b.Errorf("%s: status %d, want %d: %v", recorded, response.StatusCode, recorded.Status, err)
		}
		return response.Header
	}
	began := time.Now()
	var sending sync.WaitGroup
	for _, request := range requests {
		if request.Method == http.MethodPost {
			token = send(request).Get("X-Subject-Token")
		}
	}
	places := map[string]chan struct{}{}
	for _, request := range requests {
		if places[request.Service] == nil {
			places[request.Service] = make(chan struct{}, requestsAtOnce)
		}
		if place := places[request.Service]; request.Method == http.MethodGet {
			sending.Go(func() {
				place <- struct{}{}
				send(request)
				<-place
			})
		}
	}
	sending.Wait()
	return time.Since(began)
}
