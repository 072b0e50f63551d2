// Package collect reads a cluster and its OpenStack project into a snapshot.
package collect

import (
	"cmp"
	"context"
	"os"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Options says what to connect to. The zero value means the current context and the usual OpenStack credentials.
type Options struct {
	// Kube holds kubectl's own flags.
	Kube *genericclioptions.ConfigFlags
	// ManagementContext and ManagementKubeconfig say where the Cluster API objects are, if not in the cluster itself.
	ManagementContext, ManagementKubeconfig string
	// PeerContexts and PeerKubeconfigs name other clusters in the same project.
	PeerContexts, PeerKubeconfigs []string

	// Cloud and Region win over OS_CLOUD and OS_REGION_NAME.
	Cloud, Region string
	// FromCluster takes the OpenStack credentials from the cluster.
	FromCluster bool
	// AskPassword, if set, is called when the credentials lack only the password.
	AskPassword func(prompt string) (string, error)

	// CloudOnly is for a cluster that no longer exists: it needs no kubeconfig, and leaves the Kubernetes sources not collected.
	CloudOnly bool
	// CAPICluster, as NAMESPACE/NAME, makes CloudOnly collect the Cluster API objects, and FromCluster use that cluster's identity.
	CAPICluster string
	// Kinds are collected beside the built-in ones.
	Kinds []Kind

	// OnSource is told of each source as it ends, one call at a time.
	OnSource func(name string, source snapshot.Source, took time.Duration)
	// Limits bounds the load on each API.
	Limits httpapi.Limits
}

// Kind is a Kubernetes resource that becomes the source kubernetes.<Resource>.
type Kind struct{ Group, Resource string }

// Connection holds authenticated clients. It can take any number of snapshots.
type Connection struct {
	OpenStack *openstack.Client
	// Kube is nil with CloudOnly.
	Kube *kube.Client
	// Management holds the Cluster API objects, and is usually Kube. It is nil with CloudOnly unless CAPICluster is set.
	Management *kube.Client

	cluster  snapshot.Cluster
	peers    []cluster
	sources  []source
	onSource func(name string, source snapshot.Source, took time.Duration)
}

// Connect logs in to both sides at once. Its error names one cause, and the next step.
func Connect(ctx context.Context, options Options) (*Connection, error) {
	table, err := sourceTable(options)
	if err != nil {
		return nil, err
	}
	all, err := findClusters(options)
	if err != nil {
		return nil, err
	}
	c := &Connection{Kube: all.own.client, Management: all.management.client, peers: all.peers, sources: table, onSource: options.OnSource}
	login := credentials.Options{Cloud: options.Cloud, Region: options.Region, Environ: os.Environ(), AskPassword: options.AskPassword}

	var config openstack.Config
	if !options.FromCluster {
		if config, err = credentials.Load(login); err != nil {
			return nil, err
		}
	}
	identity := inBackground(func() (snapshot.Cluster, error) { return all.identify(ctx) })
	if options.FromCluster {
		if _, err := identity(); err != nil {
			return nil, err
		}
		if config, err = clusterCredentials(ctx, all, options.CAPICluster, login); err != nil {
			return nil, err
		}
	}
	var clusterErr, cloudErr error
	c.OpenStack, cloudErr = openstack.Connect(ctx, config, options.Limits)
	c.cluster, clusterErr = identity()
	if err := cmp.Or(clusterErr, cloudErr); err != nil {
		return nil, err
	}
	return c, nil
}

// Cluster identifies the cluster, and is empty with CloudOnly.
func (c *Connection) Cluster() snapshot.Cluster { return c.cluster }

// Cloud identifies the project.
func (c *Connection) Cloud() snapshot.Cloud {
	project := c.OpenStack.Project()
	return snapshot.Cloud{ProjectID: project.ID, ProjectName: project.Name, Region: c.OpenStack.Region()}
}
