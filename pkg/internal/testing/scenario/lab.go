package scenario

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var labAddresses = map[string]string{
	testcloud.Identity: "http://127.0.0.1:5000", testcloud.Network: "http://127.0.0.1:9696", testcloud.Compute: "http://127.0.0.1:8774",
	testcloud.LoadBalancer: "http://127.0.0.1:9876", testcloud.Volume: "http://127.0.0.1:8776", testcloud.Image: "http://127.0.0.1:9292",
	"alpha": "https://127.0.0.1:16443", "beta": "https://127.0.0.1:16444",
}

// labRelease is the OpenStack release that the lab runs.
func labRelease() string { return cmp.Or(os.Getenv("LAB_RELEASE"), "epoxy") }

func labFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("LAB_DIR"), "/var/tmp/openstack-lab-"+labRelease()), name)
}

// Lab takes the running lab for this test alone, and afterwards undoes what the test and the binary changed.
// Requests pass through a proxy, which is how they are logged, intercepted and undone.
// Tests that call it need the e2e build tag.
func Lab(t testing.TB) *World {
	t.Helper()
	credential, err := os.ReadFile(labFile("data/appcred-id"))
	certificate, _ := os.ReadFile(labFile("data/kube/tls.crt"))
	if err != nil {
		t.Fatalf("the lab is not there; run testdata/lab/lab up: %v", err)
	}
	// Before the lock, so that nobody waits for the compiler. A failure shows when the binary is used.
	_, _ = build()
	unlock, err := lockFairly(cmp.Or(os.Getenv("LAB_LOCK"), labFile("run/scenario.lock")))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(unlock)

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	// The lab's servers close idle connections at moments that would lose a write.
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	l := &lab{t: t, made: map[string]bool{}, before: map[string]*original{}}
	testcloud.Front(t, string(credential), func(c *testcloud.Cloud) map[string]http.Handler {
		l.Cloud = c
		handlers := map[string]http.Handler{}
		for service := range labAddresses {
			handlers[service] = l.noting(service, proxy(c, service, transport))
		}
		return handlers
	})
	t.Cleanup(l.restore)
	return &World{Cloud: l.Cloud, t: t, home: t.TempDir(), lab: l}
}

// lockFairly queues on a second lock. A test that has just let go would otherwise take the lab again before a waiter wakes.
func lockFairly(path string) (unlock func(), err error) {
	leaveQueue, err := lockedfile.MutexAt(path + ".queue").Lock()
	if err != nil {
		return nil, err
	}
	defer leaveQueue()
	return lockedfile.MutexAt(path).Lock()
}

func proxy(c *testcloud.Cloud, service string, transport http.RoundTripper) http.Handler {
	target, _ := url.Parse(labAddresses[service])
	forward := &httputil.ReverseProxy{
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			r.SetURL(target)
			// Services build their links from Host.
			r.Out.Host = r.In.Host
			r.Out.Header.Del("Accept-Encoding")
		},
	}
	if service == testcloud.Identity {
		forward.ModifyResponse = func(response *http.Response) error {
			catalog, err := io.ReadAll(response.Body)
			_ = response.Body.Close()
			for name, address := range labAddresses {
				for _, end := range []string{`"`, "/"} {
					catalog = bytes.ReplaceAll(catalog, []byte(address+end), []byte(c.URL(name)+end))
				}
			}
			response.Body = io.NopCloser(bytes.NewReader(catalog))
			response.Header.Set("Content-Length", fmt.Sprint(len(catalog)))
			return err
		}
	}
	return forward
}

// Flow is the first packet of a connection.
type Flow struct {
	// Sender is the name or ID of the port that it leaves.
	Sender, Source, Destination string
	// Protocol is tcp (the default), udp, sctp, icmp or a number.
	Protocol string
	// Port defaults to 80. ICMP is an echo request.
	Port int
	// Via is the neighbour that the sender's own routing table hands it to.
	// By default that is the destination if it is on the subnet, and else the router.
	Via string
}

// Trace follows flows through the lab's OpenFlow tables, in one process. For each it returns the name
// of the port that receives it, or "" if it is dropped. Where a route has several next hops
// the outcomes are sorted and joined by "|", so "|alpha-2" means that a share is dropped.
func (w *World) Trace(flows ...Flow) []string {
	w.t.Helper()
	if w.lab == nil {
		w.t.Fatal("only the lab can trace a packet")
	}
	var input, stderr strings.Builder
	for _, flow := range flows {
		fmt.Fprintln(&input, flow.Sender, flow.Source, flow.Destination, cmp.Or(flow.Port, 80),
			"--protocol", cmp.Or(flow.Protocol, "tcp"), "--via", cmp.Or(flow.Via, "auto"))
	}
	command := labCommand("trace", "--batch")
	command.Stdin, command.Stderr = strings.NewReader(input.String()), &stderr
	output, err := command.Output()
	if err != nil {
		w.t.Fatalf("lab trace: %v\n%s", err, &stderr)
	}
	var receivers []string
	plain := strings.NewReplacer("not delivered", "", "delivered to ", "", " or ", "|", "\n", "")
	for line := range strings.Lines(string(output)) {
		receivers = append(receivers, plain.Replace(line))
	}
	return receivers
}

func labCommand(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(testcloud.Root, "testdata", "lab", "lab"), args...)
}

// RestartLab restarts services of the lab with a switch such as LAB_PAGE_SIZE=2, and without it when the test ends.
func (w *World) RestartLab(setting string, services ...string) {
	w.t.Helper()
	if w.lab == nil {
		w.t.Fatal("only the lab can be restarted")
	}
	restart := func(env ...string) {
		command := labCommand(append([]string{"restart"}, services...)...)
		command.Env = append(os.Environ(), env...)
		if output, err := command.CombinedOutput(); err != nil {
			w.t.Fatalf("lab restart: %v\n%s", err, output)
		}
	}
	w.t.Cleanup(func() { restart() })
	restart(setting)
}
