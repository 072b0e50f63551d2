package collect

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/loglines"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	mostLoggedWorkloads = 8
	podsSampled         = 100
	podsPerWorkload     = 3
	mostLogRequests     = 40
	logLines, logBytes  = 1000, 1 << 20
	// logWindow covers the longest pause between two attempts of Cluster API's provider.
	logWindow = 20 * time.Minute
	// logTimeout is short, because in an outage a kubelet may never answer.
	logTimeout = 10 * time.Second

	providerPods = "cluster.x-k8s.io/provider=infrastructure-openstack"
)

// WantedLogs says whose logs may explain a snapshot's symptoms, and which lines to keep. The policies decide both.
type WantedLogs struct {
	Workloads []LoggedWorkload `json:"workloads"`
	// Signatures are regular expressions. A line that matches none is not kept.
	Signatures []string `json:"signatures"`
}

// LoggedWorkload is a DaemonSet, Deployment or StatefulSet of the cluster. With Management, it is Cluster API's provider, wherever that runs.
type LoggedWorkload struct {
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace"`
	Name       string `json:"name"`
	Management bool   `json:"management"`
	// Nodes, if any, choose the pods.
	Nodes []string `json:"nodes"`
}

// WithLogs returns a copy of a snapshot that holds the state of the workloads' pods, and their known error lines.
// A failure is a state in the snapshot.
func (c *Connection) WithLogs(ctx context.Context, s *snapshot.Snapshot, wanted WantedLogs) *snapshot.Snapshot {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	workloads := slices.DeleteFunc(slices.Clone(wanted.Workloads), func(w LoggedWorkload) bool { return c.hostOf(w) == nil })
	if workloads = workloads[:min(len(workloads), mostLoggedWorkloads)]; len(workloads) == 0 {
		return s
	}
	pods, errs := make([][]corev1.Pod, len(workloads)), make([]error, len(workloads))
	inParallel(len(workloads), func(i int) { pods[i], errs[i] = podsOf(ctx, c.hostOf(workloads[i]), workloads[i]) })

	var logs []*shapes.ControllerLog
	var reads []logRead
	for i, w := range workloads {
		for _, pod := range pods[i] {
			log, more := describePod(c.hostOf(w), w, pod, s.TakenAt)
			logs, reads = append(logs, log), append(reads, more...)
		}
	}
	readLogs(ctx, reads, loglines.NewFilter(wanted.Signatures, s.Kubernetes))

	list, err := marshalAll(logs)
	if err == nil && len(list) == 0 {
		err = cmp.Or(errs...)
	}
	if err == nil {
		list, err = tidy(shapes.LogsSource, list)
	}
	s = s.Clone()
	store(s, shapes.LogsSource, list, err)
	return s
}

func (c *Connection) hostOf(w LoggedWorkload) *kube.Client {
	if w.Management {
		return c.Management
	}
	return c.Kube
}

// podsOf returns a few of a workload's pods, those that are not ready first.
func podsOf(ctx context.Context, client *kube.Client, w LoggedWorkload) ([]corev1.Pod, error) {
	selector, err := selectorOf(ctx, client, w)
	if selector == "" {
		return nil, err
	}
	fields := []string{"status.phase!=Failed,status.phase!=Succeeded"}
	for _, node := range w.Nodes[:min(len(w.Nodes), podsPerWorkload)] {
		fields = append(fields, fields[0]+",spec.nodeName="+node)
	}
	if len(w.Nodes) > 0 {
		fields = fields[1:]
	}
	list, err := gather(ctx, fields, func(ctx context.Context, field string) (objects, error) {
		query := url.Values{"labelSelector": {selector}, "fieldSelector": {field}}
		return client.Sample(ctx, kube.Resource{Version: "v1", Name: "pods"}, w.Namespace, query, podsSampled)
	})
	var ready, others []corev1.Pod
	for _, pod := range views[corev1.Pod](list) {
		if statuses := pod.Status.ContainerStatuses; len(statuses) == 0 || slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return !c.Ready }) {
			others = append(others, pod)
		} else {
			ready = append(ready, pod)
		}
	}
	return append(others, ready...)[:min(len(list), podsPerWorkload)], err
}

// selectorOf lists the workload by name, because the shipped role may not get it.
func selectorOf(ctx context.Context, client *kube.Client, w LoggedWorkload) (string, error) {
	if w.Management {
		return providerPods, nil
	}
	resource := kube.Resource{Group: "apps", Version: "v1", Name: strings.ToLower(w.Kind) + "s"}
	list, err := client.Sample(ctx, resource, w.Namespace, url.Values{"fieldSelector": {"metadata.name=" + w.Name}}, 1)
	if len(list) == 0 {
		return "", err
	}
	selector, err := metav1.LabelSelectorAsSelector(view[struct {
		Spec struct {
			Selector *metav1.LabelSelector `json:"selector"`
		} `json:"spec"`
	}](list[0]).Spec.Selector)
	if err != nil {
		return "", err
	}
	return selector.String(), nil
}

// logRead is one request, and the container that gets its lines.
type logRead struct {
	client *kube.Client
	tail   kube.Tail
	into   *shapes.ContainerLog
}

func describePod(client *kube.Client, w LoggedWorkload, pod corev1.Pod, now time.Time) (*shapes.ControllerLog, []logRead) {
	unfinished := slices.DeleteFunc(pod.Status.InitContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Ready })
	statuses := slices.Concat(unfinished, pod.Status.ContainerStatuses)
	log := &shapes.ControllerLog{Workload: w.Name, Management: w.Management, Node: pod.Spec.NodeName, Containers: make([]shapes.ContainerLog, len(statuses))}
	log.Metadata.Namespace, log.Metadata.Name = pod.Namespace, pod.Name
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			log.Unscheduled = &shapes.Waiting{Reason: condition.Reason, Message: condition.Message}
		}
	}
	var reads []logRead
	for i, status := range statuses {
		container := &log.Containers[i]
		container.Name, container.Ready, container.Lines = status.Name, status.Ready, []shapes.LogLine{}
		if waiting := status.State.Waiting; waiting != nil {
			container.Waiting = &shapes.Waiting{Reason: waiting.Reason, Message: waiting.Message}
		}
		if end := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); end != nil {
			container.Terminated = &shapes.Termination{Reason: end.Reason, ExitCode: end.ExitCode, FinishedAt: end.FinishedAt.UTC().Format(time.RFC3339)}
			// The message of a container that never started is the runtime's. Any other may be the end of its log.
			if end.Reason == "StartError" || end.Reason == "ContainerCannotRun" {
				container.Waiting = &shapes.Waiting{Reason: end.Reason, Message: end.Message}
			}
		}
		tail := kube.Tail{Namespace: pod.Namespace, Pod: pod.Name, Container: status.Name, Since: logWindow, Lines: logLines, Bytes: logBytes}
		if last := status.LastTerminationState.Terminated; last != nil && status.State.Terminated == nil && (!status.Ready || now.Sub(last.FinishedAt.Time) < logWindow) {
			previous := tail
			previous.Previous = true
			reads = append(reads, logRead{client, previous, container})
		}
		if status.State.Waiting == nil {
			reads = append(reads, logRead{client, tail, container})
		}
	}
	return log, reads
}

func readLogs(ctx context.Context, reads []logRead, filter loglines.Filter) {
	// Containers that have crashed come first, and then those that talk to OpenStack.
	rank := func(read logRead) int {
		return slices.Index([]bool{!read.into.Ready, !sidecar.MatchString(read.tail.Container), true}, true)
	}
	slices.SortStableFunc(reads, func(a, b logRead) int { return cmp.Compare(rank(a), rank(b)) })
	lines, errs := make([][]shapes.LogLine, len(reads)), make([]error, len(reads))
	inParallel(min(len(reads), mostLogRequests), func(i int) {
		text, err := reads[i].client.Tail(ctx, reads[i].tail)
		if errs[i] = err; err == nil {
			lines[i] = filter.Known(string(text))
		}
	})
	for i, read := range reads {
		switch read.into.Lines = append(read.into.Lines, lines[i]...); {
		case i >= mostLogRequests:
			read.into.Detail = "the limit of requests was reached"
		case errs[i] != nil:
			read.into.Detail = stateOf(errs[i]).Detail
		}
	}
}

var sidecar = regexp.MustCompile(`provisioner|attacher|resizer|snapshotter|registrar|liveness|proxy`)
