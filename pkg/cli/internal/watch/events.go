package watch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const (
	// component is how the collector knows our own Events, and keeps them from the rules.
	component = "kubectl-openstack"
	// eventsPerCycle keeps an outage of 5,000 nodes from flooding the API server. The worst findings go first.
	eventsPerCycle = 50
	// Kubernetes removes an Event after an hour, so that of a finding that stands is renewed.
	eventRenewal = 30 * time.Minute
	// publishTimeout keeps a slow API server from delaying the next check.
	publishTimeout = 30 * time.Second
)

var (
	events       = kube.Resource{Version: "v1", Name: "events"}
	eventReasons = map[transition]string{started: "FindingStarted", ended: "FindingEnded", repaired: "FindingRepaired"}
)

// publisher knows what the cluster has been told. What could not be sent is sent in a later cycle.
type publisher struct {
	// announced holds when each standing finding last had an Event, and endings the ends that are still to be told.
	announced map[string]time.Time
	endings   []change
	// report is the ClusterReport as it was last written.
	report   string
	reported time.Time
}

func (p *publisher) remember(changes []change) {
	for _, change := range changes {
		fingerprint := change.finding.Fingerprint
		if _, told := p.announced[fingerprint]; told && change.what != started {
			p.endings = append(p.endings, change)
		}
		delete(p.announced, fingerprint)
	}
}

// publish leaves the writing to the holder of the Lease, if there is a Lease.
func (c *cluster) publish(ctx context.Context) {
	options := c.watcher.options
	if c.connection == nil || c.connection.Kube == nil || c.status.report == nil || c.lease != nil && !c.lease.Held() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	if options.PublishEvents && c.session != nil {
		c.warn("events", c.publisher.sendEvents(ctx, c.connection, c.session.State, c.status))
	}
	if options.PublishReports {
		c.warn("reports", c.publisher.sendReport(ctx, c.connection.Kube, c.status))
	}
}

func (p *publisher) sendEvents(ctx context.Context, connection *collect.Connection, state *snapshot.Snapshot, latest status) error {
	if p.announced == nil {
		p.announced = map[string]time.Time{}
	}
	due := slices.Clone(p.endings)
	for _, finding := range latest.report.Findings {
		if finding.Severity != policy.Info && finding.Waiver == nil && time.Since(p.announced[finding.Fingerprint]) > eventRenewal {
			due = append(due, change{started, finding})
		}
	}
	var failure error
	for _, next := range due[:min(len(due), eventsPerCycle)] {
		err := sendEvent(ctx, connection, state, next, latest)
		if err != nil {
			failure = cmp.Or(failure, ownErrorf("cannot publish Events: %s; allow create and patch on events", ownWords(err)))
		}
		// An Event that is refused, as in a namespace that is being deleted, must not stand in the way of the others.
		if status := httpapi.Status(err); err != nil && (status < http.StatusBadRequest || status >= http.StatusTooManyRequests) {
			break
		}
		if next.what == started {
			p.announced[next.finding.Fingerprint] = time.Now()
		} else {
			p.endings = p.endings[1:]
		}
	}
	return failure
}

// sendEvent names the Event after the finding, so that a restart or a second replica adds no copy.
func sendEvent(ctx context.Context, connection *collect.Connection, state *snapshot.Snapshot, told change, latest status) error {
	finding, now := told.finding, metav1.Now()
	object, client := involvedObject(state, finding.Subject), connection.Kube
	if strings.Contains(object.APIVersion, "cluster.x-k8s.io/") && connection.Management != nil {
		client = connection.Management
	}
	event := corev1.Event{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"},
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(object.Namespace, metav1.NamespaceDefault),
			Name:      strings.ToLower(fmt.Sprintf("%s.%s.%.8s.%s", component, finding.Fingerprint, cmp.Or(object.UID, "0"), told.what)),
		},
		InvolvedObject: object, Reason: eventReasons[told.what], Type: corev1.EventTypeNormal, Message: eventMessage(told, object, latest),
		Source: corev1.EventSource{Component: component}, ReportingController: component,
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}
	if told.what == started {
		event.Type = corev1.EventTypeWarning
	}
	_, err := client.Create(ctx, events, event.Namespace, event)
	if httpapi.Status(err) == http.StatusConflict {
		_, err = client.Patch(ctx, kube.Patch{Resource: events, Namespace: event.Namespace, Name: event.Name, Type: kube.MergePatch, Body: struct {
			Message       string      `json:"message"`
			LastTimestamp metav1.Time `json:"lastTimestamp"`
		}{event.Message, now}})
	}
	return err
}

func eventMessage(told change, object corev1.ObjectReference, latest status) string {
	const longest = 1024
	finding := told.finding
	text := causeOf(finding, latest.rules) + " [" + finding.Rule + "]"
	if object.Kind != finding.Subject.Kind {
		text = finding.Subject.String() + ": " + text
	}
	text = map[transition]string{started: text + ". For more, run: " + latest.commands[finding.Fingerprint], ended: "No longer found: " + text, repaired: "Repaired: " + text}[told.what]
	text = report.Escape(strings.Join(strings.Fields(text), " "))
	return strings.ToValidUTF8(text[:min(len(text), longest)], "")
}

// involvedObject gives the subject with its UID, which `kubectl describe` goes by.
// A finding about an OpenStack resource goes to the namespace kube-system, which stands for the cluster.
func involvedObject(state *snapshot.Snapshot, subject snapshot.Ref) corev1.ObjectReference {
	var stored metav1.PartialObjectMetadata
	if raw, found := state.Find(subject); !found || shapes.Decode(raw, &stored) != nil || stored.Name == "" {
		return corev1.ObjectReference{APIVersion: "v1", Kind: "Namespace", Name: metav1.NamespaceSystem, UID: types.UID(state.Cluster.UID)}
	}
	return corev1.ObjectReference{APIVersion: stored.APIVersion, Kind: subject.Kind, Namespace: stored.Namespace, Name: stored.Name, UID: stored.UID}
}
