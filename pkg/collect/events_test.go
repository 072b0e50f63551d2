package collect

import (
	"fmt"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func event(name, kind, reason string, fields object) object {
	o := object{
		"apiVersion": "v1", "kind": "Event", "metadata": object{"namespace": "default", "name": name}, "type": "Warning", "reason": reason,
		"involvedObject": object{"apiVersion": "v1", "kind": kind, "namespace": "default", "name": "web"},
	}
	for key, value := range fields {
		o[key] = value
	}
	return o
}

func TestOnlyWarningsAboutOpenStackAreKept(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	machine := object{"involvedObject": object{"apiVersion": "cluster.x-k8s.io/v1beta1", "kind": "Machine", "name": "m"}}
	for _, o := range []object{
		event("sync", "Service", "SyncLoadBalancerFailed", object{"message": `POST {"password": "hunter2"} got 400: Subnet x not found.`}),
		event("mount", "Pod", "FailedMount", nil),
		event("normal", "Service", "EnsuredLoadBalancer", object{"type": "Normal"}),
		event("later", "Service", "EnsuringLoadBalancer", object{"type": "Normal", "involvedObject": object{"kind": "Service", "name": "other"}}),
		event("ours", "Service", "Finding", object{"reportingComponent": "kubectl-openstack"}),
		event("image", "Pod", "Failed", nil),
		event("job", "Job", "BackoffLimitExceeded", nil),
	} {
		cloud.PutKubernetes("alpha", o)
	}
	put(t, cloud, "beta", capiMachine)
	cloud.PutKubernetes("beta", event("machine", "Machine", "Failed", machine))
	cloud.PutKubernetes("beta", event("of-management", "Service", "SyncLoadBalancerFailed", nil))

	s := take(t, Options{ManagementContext: "beta"}, events)
	equal(t, "Events", column(s, events, "metadata.name"), "machine mount normal sync")
	contains(t, "message", column(s, events, "message"), `POST {"password": "[redacted]"} got 400: Subnet x not found.`)
	equal(t, "requests for all Events", requestsTo(cloud, "/events")-requestsTo(cloud, "type%3DWarning")-requestsTo(cloud, "type%3DNormal"), 0)
	contains(t, "with collect: events", column(take(t, Options{Kinds: []Kind{{Resource: "events"}}}, events), events, "metadata.name"), "later")
}

func TestAnObjectKeepsItsNewestEvents(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	for i := range 8 {
		cloud.PutKubernetes("alpha", event(fmt.Sprint(i), "Node", "Failed", object{"lastTimestamp": fmt.Sprintf("2026-01-01T00:00:0%dZ", i)}))
	}
	equal(t, "Events", column(take(t, Options{}, events), events, "metadata.name"), "3 4 5 6 7")
}
