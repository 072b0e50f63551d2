// Package probe sends real packets from short-lived pods. It only records what became of them, and Rego judges that.
package probe

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// DefaultImage is a public image that has every program which the pods run.
const DefaultImage = "busybox:1.37.0@sha256:9db7b59979c38555a39def84a31fb98b5296952f9e3afd4f6f11f05b07adfab0"

// Options says where and how the pods run.
type Options struct {
	Image, Namespace string
	// Wave runs the work for some of the nodes, so that the caller can limit its time and show progress.
	Wave func(ctx context.Context, label string, work func(context.Context) error) error
	// Warn is told of pods that could not be deleted.
	Warn func(warning string)
}

// run is one probe of one cluster.
type run struct {
	Options
	cluster *kube.Client
	targets Targets
	// id is in the name and the labels of each pod, so that two runs never see each other's.
	id string
}

// Run probes the nodes in waves, and deletes its pods however it ends. What did not run in time is unknown.
// It fails only if the context ends, or if the pods cannot be listed.
func Run(ctx context.Context, cluster *kube.Client, targets Targets, options Options) ([]snapshot.Probe, error) {
	r := &run{Options: options, cluster: cluster, targets: targets, id: strings.ToLower(rand.Text()[:10])}
	if err := r.Wave(ctx, "Looking for the pods of earlier probes", r.sweep); err != nil {
		return nil, err
	}
	var results []snapshot.Probe
	var usable []Node
	for _, node := range targets.Nodes {
		if node.Problem != "" {
			results = append(results, notProbed(node.Name, node.Problem))
		} else {
			usable = append(usable, node)
		}
	}
	done, obstacle := 0, ""
	for number, nodes := range waves(usable) {
		w := r.newWave(number, nodes, done, len(usable))
		if obstacle != "" {
			w.giveUp(obstacle)
		} else if err := r.Wave(ctx, progress(done, len(nodes), len(usable)), w.probe); ctx.Err() != nil {
			return nil, fmt.Errorf("the probe was interrupted: %w", context.Cause(ctx))
		} else if err != nil {
			obstacle = err.Error()
			w.giveUp(obstacle)
		} else {
			obstacle = w.commonProblem()
		}
		results, done = append(results, w.results()...), done+len(nodes)
	}
	for i := range results {
		results[i].Detail = redact.Mask(results[i].Detail)
	}
	return results, nil
}

func progress(done, now, all int) string {
	if now == all {
		return "Sending packets between the nodes"
	}
	return fmt.Sprintf("Sending packets between nodes %d to %d of %d", done+1, done+now, all)
}

func notProbed(node, reason string) snapshot.Probe {
	return snapshot.Probe{Kind: snapshot.ProbeStart, From: node, Status: snapshot.ProbeUnknown, Detail: reason}
}

// The times that a wave may take. A pod's life covers them all, and is what a killed run leaves to the kubelet.
const (
	// timeToStart is the least that the fuse lasts.
	timeToStart = 40 * time.Second
	timeToSend  = 60 * time.Second
	podLife     = timeToStart + 2*timeToSend + 20*time.Second
	// timeToWrite is for requests that must be made although the run has ended.
	timeToWrite = 30 * time.Second
)
