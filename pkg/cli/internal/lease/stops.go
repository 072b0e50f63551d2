package lease

import (
	"context"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
)

// Stop is why the repair of a finding is no longer made. Each is an annotation of the Lease, so it binds every replica.
type Stop string

// Undone lasts until a person removes it. Contested also ends once the problem has been gone for a while.
const (
	Undone    Stop = "undone"
	Contested Stop = "contested"
)

const stopPrefix = "kubectl-openstack/stopped-"

// Stops reads the stopped repairs, by the fingerprints of their findings.
func Stops(ctx context.Context, client *kube.Client, namespace string) (map[string]Stop, error) {
	stored, err := read(ctx, client, namespace)
	if err != nil && !httpapi.IsGone(err) {
		return nil, err
	}
	stops := map[string]Stop{}
	for key, value := range stored.Annotations {
		if fingerprint, isStop := strings.CutPrefix(key, stopPrefix); isStop {
			stops[fingerprint] = Stop(value)
		}
	}
	return stops, nil
}

// SetStops keeps the stops that it is not given. An empty Stop removes one.
func SetStops(ctx context.Context, client *kube.Client, namespace string, stops map[string]Stop) error {
	var patch struct {
		Metadata struct {
			Annotations map[string]*Stop `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.Annotations = map[string]*Stop{}
	for fingerprint, stop := range stops {
		if patch.Metadata.Annotations[stopPrefix+fingerprint] = &stop; stop == "" {
			patch.Metadata.Annotations[stopPrefix+fingerprint] = nil
		}
	}
	_, err := client.Patch(ctx, kube.Patch{Resource: leases, Namespace: namespace, Name: Name, Type: kube.MergePatch, Body: patch})
	return err
}

// Resume is the command that removes a stop.
func Resume(namespace, fingerprint string) command.Command {
	return command.New("kubectl", "annotate", "lease", Name).With(command.Option("-n", namespace)).On(stopPrefix + fingerprint + "-")
}
