//go:build unix

package bench

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/synthetic"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// countRequests checks a generated cluster through the in-process APIs.
func countRequests(tb testing.TB, size int) (members, others, pools int) {
	tb.Helper()
	state, _, err := synthetic.Generate(synthetic.Options{Nodes: size, Layout: synthetic.GroupPerNode, Health: synthetic.Healthy})
	if err != nil {
		tb.Fatal(err)
	}
	document, err := json.Marshal(state)
	if err != nil {
		tb.Fatal(err)
	}
	world := scenario.Fake(tb, testcloud.Options{Snapshot: document})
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
	return members, others, len(state.Items("openstack.pools"))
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

// byHand lists what `check` reads on the lab. It leaves out the members, and the kinds that the lab does not serve.
var byHand = []string{
	"openstack server list", "openstack port list", "openstack network list", "openstack subnet list", "openstack router list",
	"openstack security group list", "openstack floating ip list", "openstack loadbalancer list", "openstack loadbalancer listener list",
	"openstack loadbalancer pool list", "openstack volume list",
	"kubectl get nodes,services,ingresses,pv,volumeattachments,csr,daemonsets,deployments --all-namespaces",
}

// BenchmarkLive sends all three through the lab's recording proxy.
func BenchmarkLive(b *testing.B) {
	world := scenario.Lab(b)
	var checks, bares []time.Duration
	var requests []testcloud.Request
	for range 9 {
		world.ResetLog()
		checks = append(checks, measure(b, world.Command("check")).wall)
		requests = world.Requests()
		bares = append(bares, replay(b, world, requests))
	}
	var tools time.Duration
	for _, line := range byHand {
		words := strings.Fields(line)
		command := exec.CommandContext(b.Context(), words[0], append(words[1:], map[string]string{"openstack": "-fjson", "kubectl": "-ojson"}[words[0]])...)
		command.Env = append(os.Environ(), world.Env()...)
		tools += measure(b, command).wall
	}
	check, bare := median(checks), median(bares)
	atLeast("live check, speed against openstack and kubectl", ratio(tools, check), 10, "x", "%.2f s against %.1f s", check.Seconds(), tools.Seconds())
	atMost("live check, time against its bare requests", ratio(check, bare), 2, "x", "%.2f s against %.2f s for %d requests",
		check.Seconds(), bare.Seconds(), len(requests))
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

// replay logs in, and then makes every other request at once.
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
	for _, request := range requests {
		if request.Method == http.MethodGet {
			sending.Go(func() { send(request) })
		}
	}
	sending.Wait()
	return time.Since(began)
}
