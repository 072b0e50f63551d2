package probe

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// wave is the nodes that have pods at one time.
type wave struct {
	*run
	pods    *podSet
	members []*member
	byName  map[string]*member
	// before counts the nodes of earlier waves, and all those of every wave.
	before, all int
}

// member is a node of a wave.
type member struct {
	Node
	// listener names the pod that answers on this node, addresses has that pod's by family, and owners makes it own a client.
	listener    string
	owners      []metav1.OwnerReference
	addresses   map[int]netip.Addr
	connections []*connection
}

// The seconds that each try may take. A second pod is more patient, so that a slow node is not taken for a loss.
const firstTries, secondTries = "2", "2 5"

func (r *run) newWave(number int, nodes []Node, before, all int) *wave {
	w := &wave{run: r, pods: &podSet{run: r, prefix: fmt.Sprintf("%s-%s-%d", podName, r.id, number)}, byName: map[string]*member{}, before: before, all: all}
	for i, node := range nodes {
		m := &member{Node: node, listener: fmt.Sprintf("%s-%d", w.pods.prefix, i)}
		w.members, w.byName[node.Name] = append(w.members, m), m
	}
	return w
}

func (w *wave) probe(ctx context.Context) error {
	defer w.pods.deleteAll(ctx)
	if err := w.listen(ctx); err != nil {
		return err
	}
	w.plan(slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return m.Problem != "" }))
	if err := w.send(ctx, "first", firstTries); err != nil {
		return err
	}
	w.addWitnesses()
	if err := w.send(ctx, "second", secondTries); err != nil {
		return err
	}
	w.noteCircumstances(ctx)
	return nil
}

func (w *wave) listen(ctx context.Context) error {
	var wanted []*corev1.Pod
	owners := w.pods.light(ctx)
	for _, m := range w.members {
		pod := w.pod(m.listener, m.Name, listenerScript, fmt.Sprint(listenerPort), fmt.Sprint(podLife.Seconds()), m.listener)
		pod.OwnerReferences = owners
		wanted, w.pods.fuse.listeners = append(wanted, pod), append(w.pods.fuse.listeners, m.listener)
	}
	outcomes, err := w.pods.launch(ctx, wanted, timeToStart, isListening)
	for i, outcome := range outcomes {
		m := w.members[i]
		if m.Problem = outcome.problem; m.Problem != "" {
			continue
		}
		m.owners = ownedBy(outcome.pod)
		if m.addresses = byFamily(addressesOf(outcome.pod)...); len(m.addresses) == 0 {
			m.Problem = "the pod has no address that another pod could reach"
		}
	}
	return err
}

// send has a new pod on each node try what has not passed yet.
func (w *wave) send(ctx context.Context, round, tries string) error {
	var wanted []*corev1.Pod
	var asked [][]*connection
	for _, m := range w.members {
		open := slices.DeleteFunc(slices.Clone(m.connections), func(c *connection) bool { return c.argument == "" || c.Status == snapshot.ProbePassed })
		if len(open) == 0 || m.Problem != "" {
			continue
		}
		arguments := []string{m.listener + "-" + round, tries}
		for _, c := range open {
			// A failure counts only once a second pod has seen it too.
			arguments, c.Retried, c.Status = append(arguments, c.argument), c.Failed(), snapshot.ProbeUnknown
		}
		pod := w.pod(arguments[0], m.Name, clientScript, arguments...)
		pod.OwnerReferences = m.owners
		wanted, asked = append(wanted, pod), append(asked, open)
	}
	if len(wanted) == 0 {
		return nil
	}
	outcomes, err := w.pods.launch(ctx, wanted, timeToSend, hasFinished)
	for i, outcome := range outcomes {
		w.record(wanted[i], outcome, asked[i], tries == secondTries)
	}
	if err == nil && tries == firstTries && slices.ContainsFunc(w.members, (*member).hasOpenConnections) {
		w.pods.delete(ctx, wanted)
	}
	return err
}

func (m *member) hasOpenConnections() bool {
	return m.Problem == "" && slices.ContainsFunc(m.connections, func(c *connection) bool { return c.argument != "" && c.Status != snapshot.ProbePassed })
}

func (w *wave) record(client *corev1.Pod, outcome outcome, connections []*connection, isLast bool) {
	var statuses []snapshot.ProbeStatus
	if outcome.problem == "" {
		var ok bool
		if statuses, ok = parseMessage(containerOf(outcome.pod).State.Terminated.Message, client.Name, len(connections)); !ok {
			outcome.problem = "the pod's termination message is cut short, or is not the probe's"
		}
	}
	if outcome.problem != "" && !isLast {
		w.byName[client.Spec.NodeName].Problem = outcome.problem
		return
	}
	for i, c := range connections {
		if outcome.problem != "" {
			c.Detail = "the first try did not pass, and it could not be repeated: " + outcome.problem
			continue
		}
		c.Status, c.Detail = statuses[i], ""
		if source := byFamily(addressesOf(outcome.pod)...)[c.Family]; source.IsValid() {
			c.Source = source.String()
		}
		if doubt := w.doubt(c, isLast); doubt != "" {
			c.Status, c.Detail = snapshot.ProbeUnknown, doubt
		}
	}
}

// doubt says why the letter that a pod gave for a connection proves nothing.
func (w *wave) doubt(c *connection, isLast bool) string {
	switch {
	case c.Status == snapshot.ProbeUnknown && c.Kind == snapshot.ProbeDNS:
		return "the pod has no cluster DNS in its resolv.conf, or its nslookup gave no clear result"
	case c.Status == snapshot.ProbeUnknown:
		return "the pod gave no clear result: the target may answer only now and then, the time may have run out, or the image may not be a whole busybox"
	case c.Status == snapshot.ProbeStalled && c.Kind != snapshot.ProbePod:
		return "the pod's termination message is not the probe's"
	case !c.Failed():
	case c.Kind == snapshot.ProbePod && !w.pods.isStill(w.byName[c.To].listener, isListening):
		return "the pod that was to answer on " + c.To + " ended too early"
	case isLast && !c.Retried && !c.IsWitness():
		return "it failed from one pod, and gave no clear result from another"
	}
	return ""
}

// giveUp leaves what has passed, and makes the rest unknown.
func (w *wave) giveUp(reason string) {
	for _, m := range w.members {
		if len(m.connections) == 0 {
			m.Problem = cmp.Or(m.Problem, reason)
		}
		for _, c := range m.connections {
			if c.Status != snapshot.ProbePassed {
				c.Status, c.Detail = snapshot.ProbeUnknown, reason
			}
		}
	}
}

// commonProblem is set if no pod of the wave ran, so that a wrong image is not tried on thousands of nodes.
func (w *wave) commonProblem() string {
	if slices.ContainsFunc(w.members, func(m *member) bool { return m.Problem == "" }) {
		return ""
	}
	return fmt.Sprintf("no pod ran on %d other nodes, where the first reason was: %s", len(w.members), w.members[0].Problem)
}

func (w *wave) results() (results []snapshot.Probe) {
	for _, m := range w.members {
		if m.Problem != "" {
			results = append(results, notProbed(m.Name, m.Problem))
			continue
		}
		for _, c := range m.connections {
			results = append(results, c.Probe)
		}
	}
	return results
}
