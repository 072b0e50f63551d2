package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// eventsPerObject bounds what an object that fails again and again adds to a snapshot.
const eventsPerObject = 5

// The API server scans every Event for each request, so there is one request and not one for each kind.
// The two reasons are those of failing containers, which are most of a cluster's warnings.
var warningsOnly = url.Values{"fieldSelector": {"type=Warning,reason!=BackOff,reason!=Unhealthy"}}

var (
	kubeEvents = kube.Resource{Version: "v1", Name: "events"}

	kindsOnOpenStack = []string{
		"Service", "Ingress", "Node", "PersistentVolume", "PersistentVolumeClaim", "VolumeAttachment",
		"VolumeSnapshot", "VolumeSnapshotContent", "DaemonSet", "Deployment",
	}
	podVolumeFailures = []string{"FailedAttachVolume", "FailedMount", "FailedMapVolume"}
)

type eventView struct {
	Metadata struct {
		Created string `json:"creationTimestamp"`
	} `json:"metadata"`
	Object struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		Namespace  string `json:"namespace"`
		Name       string `json:"name"`
	} `json:"involvedObject"`
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	Source  struct {
		Component string `json:"component"`
	} `json:"source"`
	Reporter      string `json:"reportingComponent"`
	LastTimestamp string `json:"lastTimestamp"`
	Series        struct {
		LastObserved string `json:"lastObservedTime"`
	} `json:"series"`
}

func (e eventView) lastSeen() string {
	return cmp.Or(e.Series.LastObserved, e.LastTimestamp, e.Metadata.Created)
}

func (e eventView) ofClusterAPI() bool {
	return strings.Contains(e.Object.APIVersion, shapes.ClusterAPIGroup+"/")
}

func (e eventView) dependsOnOpenStack() bool {
	if e.Object.Kind == "Pod" {
		return slices.Contains(podVolumeFailures, e.Reason) || e.Reason == "FailedScheduling" && strings.Contains(e.Message, "volume")
	}
	return slices.Contains(kindsOnOpenStack, e.Object.Kind) || e.Object.Kind == "Machine" || e.ofClusterAPI()
}

// ours is true for the Events that `watch` publishes. A finding must not quote itself.
func (e eventView) ours() bool {
	return strings.HasPrefix(e.Reporter, httpapi.UserAgent) || strings.HasPrefix(e.Source.Component, httpapi.UserAgent)
}

// readEvents takes the Events of Cluster API's objects from the management cluster.
// Events only explain a failure, so those of one cluster still count if the other cluster does not give its own.
func readEvents(ctx context.Context, r *run, _ source) (objects, error) {
	if r.down != nil {
		return r.managementWarnings()
	}
	list, err := r.Kube.List(ctx, kubeEvents, warningsOnly)
	if err != nil {
		return nil, err
	}
	if r.Management == r.Kube {
		return withLaterSyncs(ctx, r.Kube, newestWarnings(list, eventView.dependsOnOpenStack)), nil
	}
	own := newestWarnings(list, func(e eventView) bool { return e.dependsOnOpenStack() && !e.ofClusterAPI() })
	managed, _ := r.managementWarnings()
	return append(withLaterSyncs(ctx, r.Kube, own), managed...), nil
}

// withLaterSyncs adds the Normal Events of the Services whose sync has failed. Under an older controller,
// they are soon the only sign that the sync still fails.
func withLaterSyncs(ctx context.Context, cluster *kube.Client, warnings objects) objects {
	failed := map[[2]string]bool{}
	for _, e := range views[eventView](warnings) {
		if e.Reason == "SyncLoadBalancerFailed" {
			failed[[2]string{e.Object.Namespace, e.Object.Name}] = true
		}
	}
	if len(failed) == 0 {
		return warnings
	}
	normal, _ := cluster.List(ctx, kubeEvents, url.Values{"fieldSelector": {"type=Normal,involvedObject.kind=Service"}})
	for _, raw := range normal {
		e := view[eventView](raw)
		if failed[[2]string{e.Object.Namespace, e.Object.Name}] && (e.Reason == "EnsuringLoadBalancer" || e.Reason == "EnsuredLoadBalancer") {
			warnings = append(warnings, raw)
		}
	}
	return warnings
}

func clusterAPIWarnings(ctx context.Context, management *kube.Client) (objects, error) {
	list, err := management.List(ctx, kubeEvents, warningsOnly)
	return newestWarnings(list, eventView.ofClusterAPI), err
}

func newestWarnings(list objects, wanted func(eventView) bool) objects {
	type event struct {
		eventView
		raw json.RawMessage
	}
	var warnings []event
	for _, raw := range list {
		if e := view[eventView](raw); e.Type == "Warning" && !e.ours() && wanted(e) {
			warnings = append(warnings, event{e, raw})
		}
	}
	slices.SortStableFunc(warnings, func(a, b event) int { return strings.Compare(b.lastSeen(), a.lastSeen()) })
	kept, count := objects{}, map[[3]string]int{}
	for _, e := range warnings {
		key := [3]string{e.Object.Kind, e.Object.Namespace, e.Object.Name}
		if count[key]++; count[key] <= eventsPerObject {
			kept = append(kept, e.raw)
		}
	}
	return kept
}
