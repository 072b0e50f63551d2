package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type object = testcloud.Object

const podsPath = "alpha/namespaces/default/pods"

func allPass(string, string) string { return "p" }

// losingAlpha2 loses what other nodes send to the IPv4 pod range of alpha-2.
func losingAlpha2(node, connection string) string {
	return map[bool]string{true: "l", false: "p"}[node != "alpha-2" && strings.Contains(connection, " 10.244.2.")]
}

func probeAlpha(ctx context.Context, t *testing.T, cloud *testcloud.Cloud) ([]snapshot.Probe, error) {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", cloud.Kubeconfig)
	if err != nil {
		t.Fatal(err)
	}
	client, err := kube.New(config, httpapi.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	targets := Targets{API: []Endpoint{{"10.96.0.1", 443}}}
	for n := 1; n <= 3; n++ {
		targets.Nodes = append(targets.Nodes, Node{
			Name: fmt.Sprint("alpha-", n), Addresses: []string{fmt.Sprint("10.0.1.1", n)}, Ranges: []string{fmt.Sprintf("10.244.%d.0/24", n)}, KubeletPort: 10250,
		})
	}
	return Run(ctx, client, targets, Options{
		Image: DefaultImage, Namespace: "default", Warn: func(warning string) { t.Error(warning) },
		Wave: func(ctx context.Context, _ string, work func(context.Context) error) error { return work(ctx) },
	})
}

// outline runs a probe that must leave no pod, and gives each result that did not pass.
func outline(t *testing.T, cloud *testcloud.Cloud) (lines []string) {
	t.Helper()
	results, err := probeAlpha(t.Context(), t, cloud)
	if left := cloud.List(podsPath); err != nil || len(left) > 0 {
		t.Fatalf("%v, and these pods are left: %v", err, left)
	}
	for _, p := range results {
		if p.Status != snapshot.ProbePassed {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprint(p.Kind, " ", p.From, " ", p.To, " ", p.Status, " ", p.Detail)), " "))
		}
	}
	return lines
}

// editPods changes the pods in each list that the probe reads.
func editPods(cloud *testcloud.Cloud, edit func(pod *corev1.Pod)) {
	cloud.Intercept(testcloud.On("GET .*/pods", 0, func(e testcloud.Exchange) {
		var list corev1.PodList
		_ = json.Unmarshal(e.Perform().Body.Bytes(), &list)
		for i := range list.Items {
			if pod := &list.Items[i]; len(pod.Status.ContainerStatuses) > 0 {
				edit(pod)
			}
		}
		list.Items = append([]corev1.Pod{}, list.Items...)
		_ = json.NewEncoder(e.Writer).Encode(list)
	}))
}

func TestALossIsConfirmedAndWitnessed(t *testing.T) {
	t.Parallel()
	got := outline(t, testcloud.Start(t, testcloud.Options{ProbeLetter: losingAlpha2}))
	want := []string{"pod alpha-1 alpha-2 lost", "gateway alpha-1 alpha-2 lost", "pod alpha-3 alpha-2 lost", "gateway alpha-3 alpha-2 lost"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOneFailureIsNoLoss(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: func(node, connection string) string {
		defer func() { seen[node+connection] = true }()
		return map[bool]string{true: "p", false: "l"}[seen[node+connection] || strings.HasSuffix(connection, " 10250")]
	}})
	if got := outline(t, cloud); got != nil {
		t.Errorf("got %q", got)
	}
}

// Each mishap strikes pods on alpha-2, or the second pods, while packets to alpha-2 seem to be lost.
func TestAMishapIsNeitherAPassNorALoss(t *testing.T) {
	t.Parallel()
	ended := func(pod *corev1.Pod) *corev1.ContainerStateTerminated {
		return pod.Status.ContainerStatuses[0].State.Terminated
	}
	message := func(change func(string) string) func(*corev1.Pod, bool) {
		return func(pod *corev1.Pod, _ bool) {
			if strings.HasSuffix(pod.Name, "-second") {
				ended(pod).Message = change(ended(pod).Message)
			}
		}
	}
	for name, mishap := range map[string]struct {
		reason string
		edit   func(pod *corev1.Pod, clientsRan bool)
	}{
		"cut short":      {"cut short", message(func(text string) string { return text[:len(text)-len("p end\n")] })},
		"another pod's":  {"not the probe's", message(func(text string) string { return "x" + text })},
		"more letters":   {"not the probe's", message(func(text string) string { return strings.Replace(text, " end", "p end", 1) })},
		"unknown letter": {"not the probe's", message(func(text string) string { return strings.Replace(text, " l", " x", 1) })},
		"evicted": {"Evicted", func(pod *corev1.Pod, _ bool) {
			if strings.HasSuffix(pod.Name, "-second") {
				pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Evicted"
			}
		}},
		"a secret in a message": {"[redacted]", func(pod *corev1.Pod, _ bool) {
			if pod.Spec.NodeName == "alpha-2" {
				pod.Status.Phase, pod.Status.Reason = corev1.PodFailed, "Rejected"
				pod.Status.Message = strings.Repeat("a ", 130) + "https://robot:hunter2hunter2hunter2hunter2@registry.example.com"
			}
		}},
		"no image": {"cannot be pulled", func(pod *corev1.Pod, _ bool) {
			if pod.Spec.NodeName == "alpha-2" {
				pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ErrImagePull"}}
			}
		}},
		"a listener dies": {"ended too early", func(pod *corev1.Pod, clientsRan bool) {
			if pod.Spec.NodeName == "alpha-2" && ended(pod) == nil && clientsRan {
				pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 137}}
			}
		}},
		"a metadata address": {"no address", func(pod *corev1.Pod, _ bool) {
			if pod.Spec.NodeName == "alpha-2" {
				pod.Status.PodIPs = []corev1.PodIP{{IP: "169.254.0.1"}}
			}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: losingAlpha2})
			editPods(cloud, func(pod *corev1.Pod) {
				mishap.edit(pod, slices.ContainsFunc(cloud.Writes(), func(r testcloud.Request) bool { return strings.Contains(string(r.Body), "-first") }))
			})
			got := strings.Join(outline(t, cloud), "\n")
			if !strings.Contains(got, mishap.reason) || strings.Contains(got, "pod alpha-1 alpha-2 lost") || strings.Contains(got, "hunter") {
				t.Errorf("want no loss, and the reason %q:\n%s", mishap.reason, got)
			}
		})
	}
}

func TestARefusedPodIsNotCheckedAndALostReplyLeavesNoPod(t *testing.T) {
	t.Parallel()
	for _, fault := range []testcloud.Fault{testcloud.Forbidden, testcloud.LostReply} {
		cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: allPass})
		cloud.Intercept(func(r testcloud.Request) testcloud.Fault {
			return map[bool]testcloud.Fault{true: fault}[strings.Contains(string(r.Body), `"nodeName":"alpha-2"`)]
		})
		if got := outline(t, cloud); len(got) != 1 || !strings.HasPrefix(got[0], "start alpha-2 unknown the pod could not be created") {
			t.Errorf("got %q", got)
		}
	}
}

func TestAnInterruptedProbeLeavesNoPod(t *testing.T) {
	t.Parallel()
	cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: allPass})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cloud.Intercept(func(r testcloud.Request) testcloud.Fault {
		if r.Method == http.MethodPost && strings.Contains(string(r.Body), "-first") {
			cancel()
		}
		return nil
	})
	if _, err := probeAlpha(ctx, t, cloud); err == nil || len(cloud.List(podsPath)) > 0 {
		t.Errorf("%v, and these pods are left: %v", err, cloud.List(podsPath))
	}
}

// Without a fuse, a wave does at once what a slow one does after safeTime.
func TestAKilledProbeLeavesKubernetesAWayToDeleteEachPod(t *testing.T) {
	t.Parallel()
	for _, hasFuse := range []bool{true, false} {
		cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: losingAlpha2})
		cloud.Intercept(func(r testcloud.Request) testcloud.Fault {
			isFuse := r.Method == http.MethodPost && strings.Contains(string(r.Body), `-owner"`)
			return map[bool]testcloud.Fault{true: testcloud.Forbidden}[isFuse && !hasFuse]
		})
		var clients atomic.Int32
		editPods(cloud, func(pod *corev1.Pod) {
			isClient := containerOf(pod).State.Terminated != nil
			if isClient {
				clients.Add(1)
			}
			if len(pod.OwnerReferences) == 0 && !isHandedOver(pod) && (isClient || clients.Load() > 0) {
				t.Errorf("nothing would delete %s", pod.Name)
			}
			if grace := pod.Spec.TerminationGracePeriodSeconds; grace == nil || *grace != 0 {
				t.Errorf("%s would stay for as long as its kubelet is down", pod.Name)
			}
		})
		if got := outline(t, cloud); !slices.Contains(got, "pod alpha-1 alpha-2 lost") || clients.Load() == 0 {
			t.Errorf("with fuse %t: got %q", hasFuse, got)
		}
	}
}

func TestTwoProbesAtOnce(t *testing.T) {
	t.Parallel()
	cloud := testcloud.Start(t, testcloud.Options{ProbeLetter: allPass})
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			results, err := probeAlpha(t.Context(), t, cloud)
			if err != nil || len(results) != 24 || slices.ContainsFunc(results, func(p snapshot.Probe) bool { return p.Status != snapshot.ProbePassed }) {
				t.Errorf("%v: %+v", err, results)
			}
		})
	}
	both.Wait()
}

func TestTheSweepDeletesOnlyTheExpiredPodsOfAProbe(t *testing.T) {
	t.Parallel()
	cloud := testcloud.Start(t, testcloud.Options{})
	earlier := &run{id: "earlier"}
	for name, age := range map[string]time.Duration{podName + "-earlier-expired": time.Hour, podName + "-earlier-running": podLife / 2, "labelled-alike": time.Hour} {
		pod := earlier.pod(name, "alpha-1", "true")
		pod.Namespace, pod.CreationTimestamp.Time = "default", time.Now().Add(-age)
		text, _ := json.Marshal(pod)
		var stored object
		_ = json.Unmarshal(text, &stored)
		cloud.PutKubernetes("alpha", stored)
	}
	cloud.Configure(func(o *testcloud.Options) { o.ProbeLetter = allPass })
	if _, err := probeAlpha(t.Context(), t, cloud); err != nil {
		t.Fatal(err)
	}
	var left []string
	for _, pod := range cloud.List(podsPath) {
		left = append(left, pod.Text("metadata.name"))
	}
	if want := []string{podName + "-earlier-running", "labelled-alike"}; !slices.Equal(left, want) {
		t.Errorf("left %q, want %q", left, want)
	}
}

func TestEachNodeHasAFewPeersThatTryItToo(t *testing.T) {
	t.Parallel()
	for size := 1; size <= nodesInAWave; size++ {
		for i := range size {
			others := peers(i, size)
			if len(others) < min(size-1, 4) || len(others) > 5 || slices.ContainsFunc(others, func(j int) bool { return j == i || !slices.Contains(peers(j, size), i) }) {
				t.Fatalf("node %d of %d tries %v", i, size, others)
			}
		}
	}
}

func TestEachWaveIsBoundedAndHasEveryGroup(t *testing.T) {
	t.Parallel()
	nodes := make([]Node, 501)
	for i := range nodes {
		nodes[i] = Node{Name: fmt.Sprint(i), Group: fmt.Sprint(i / 200)}
	}
	all := waves(nodes)
	for _, wave := range all {
		if groups := slices.CompactFunc(slices.Clone(wave), func(a, b Node) bool { return a.Group == b.Group }); len(wave) > nodesInAWave || len(groups) != 3 {
			t.Errorf("a wave has %d nodes, of %d groups", len(wave), len(groups))
		}
	}
	if got := len(slices.Concat(all...)); got != len(nodes) {
		t.Errorf("the waves have %d nodes", got)
	}
}
