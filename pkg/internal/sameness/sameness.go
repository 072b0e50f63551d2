// Package sameness says when two connections, files or peers are one cluster.
package sameness

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ErrDuplicate matches the error for a member of a fleet that is the same cluster as another.
var ErrDuplicate = errors.New("it is the same cluster as")

// Duplicate is the error for a second name of a cluster.
func Duplicate(of string) error { return fmt.Errorf("%w %s", ErrDuplicate, of) }

// Cluster is what tells one cluster from another. A field that is not known is empty.
type Cluster struct {
	UID string
	// Address is the API server's. A saved snapshot has none, and gives its context.
	Address string
	// Objects comes from Digest.
	Objects string
}

// Same reports whether both are one cluster. The UID alone does not show that, because a restored copy keeps it.
func (a Cluster) Same(b Cluster) bool {
	sameAddress := a.Address != "" && a.Address == b.Address
	if a.UID == "" || b.UID == "" {
		return sameAddress && (a.Objects == b.Objects || a.Objects == "" || b.Objects == "")
	}
	return a.UID == b.UID && (sameAddress || a.Objects != "" && a.Objects == b.Objects)
}

// Digest sums up which Nodes, Services and PersistentVolumes a cluster has. It is empty for a cluster without Nodes.
func Digest(cluster snapshot.Peer) string {
	if len(cluster.Kubernetes["nodes"]) == 0 {
		return ""
	}
	digest := sha256.New()
	for _, list := range []string{"nodes", "services", "persistentvolumes"} {
		for _, raw := range cluster.Kubernetes[list] {
			var object struct {
				Metadata struct {
					UID  string `json:"uid"`
					Name string `json:"name"`
				} `json:"metadata"`
				Spec struct {
					ProviderID string `json:"providerID"`
				} `json:"spec"`
			}
			// An object that cannot be decoded is for the rules to report.
			_ = shapes.Decode(raw, &object)
			_, _ = fmt.Fprintf(digest, "%s %q\n", list, object)
		}
	}
	return string(digest.Sum(nil))
}
