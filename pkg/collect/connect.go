// Package collect reads a cluster and its OpenStack project into a snapshot.
package collect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"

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
	// Context chooses a context of the kubeconfig, in place of --context. With RESTConfig it is only the cluster's name in reports.
	Context string
	// RESTConfig, if set, reaches the cluster in place of a kubeconfig.
	RESTConfig *rest.Config
	// ManagementContext and ManagementKubeconfig say where the Cluster API objects are, if not in the cluster itself.
	ManagementContext, ManagementKubeconfig string
	// PeerContexts and PeerKubeconfigs name other clusters in the same project.
	PeerContexts, PeerKubeconfigs []string

	// Cloud and Region win over OS_CLOUD and OS_REGION_NAME.
	Cloud, Region string
	// Environ holds the OS_* variables, and HOME and the like for finding clouds.yaml. Nil means os.Environ().
	Environ []string
	// CloudsYAML, if set, is the content of a clouds.yaml. No such file is then looked for.
	CloudsYAML []byte
	// FromCluster takes the OpenStack credentials from the cluster.
	FromCluster bool
	// AskPassword, if set, is called when the credentials lack only the password.
	AskPassword func(prompt string) (string, error)

	// CloudOnly reads the project alone: it needs no kubeconfig, and leaves the Kubernetes sources not collected.
	CloudOnly bool
	// EvenIfDown gives a snapshot of a cluster that does not answer, if the project has the address of its API server.
	EvenIfDown bool
	// CAPICluster, as NAMESPACE/NAME, makes CloudOnly collect the Cluster API objects, and FromCluster use that cluster's identity.
	CAPICluster string
	// Kinds and Lists are collected beside the built-in sources.
	Kinds []Kind
	Lists []List

	// OnSource is told of each source as it ends, one call at a time.
	OnSource func(name string, source snapshot.Source, took time.Duration)
	// Limits bounds the load on each API.
	Limits Limits
	// Fleet, if set, shares logins and limits with other connections.
	// A cluster that does not answer is then no error of Connect, because it still counts as a peer of the others.
	Fleet *Fleet
	// Passwords, if set, keeps a password that Keystone has refused from being sent again. A Fleet has its own.
	Passwords *Passwords
	// OctaviaQuotas also reads Octavia's quotas. About 150 such requests use up the database connections of Octavia 2025.1.
	OctaviaQuotas bool
	// QuotaCache, if set, spares Octavia that request with each snapshot.
	QuotaCache *QuotaCache

	// fromSecret is set by CAPIClusters. The cluster's kubeconfig is then in the management cluster.
	fromSecret bool
}

// Limits bounds the load on one API. A zero field takes its default.
type Limits = httpapi.Limits

// Passwords remembers which passwords Keystone has refused.
type Passwords = openstack.Passwords

// ErrSettings matches the errors about the user's own kubeconfig and OpenStack credentials, which come before any request.
var ErrSettings = errors.New("the settings cannot be used")

type settingsError struct{ error }

func (e settingsError) Unwrap() []error { return []error{e.error, ErrSettings} }

// Kind is a Kubernetes resource that becomes the source kubernetes.<Resource>.
type Kind struct{ Group, Resource string }

// List is an OpenStack list that becomes the source openstack.<Name>, or openstack.<Key> if it has no name.
// Service is a type in the catalog, Path starts below the service's version, and Key holds the list in the reply.
type List struct{ Service, Path, Key, Name string }

// Connection holds authenticated clients. It can take any number of snapshots.
// Each is read afresh, except for what Options.QuotaCache keeps.
type Connection struct {
	OpenStack *openstack.Client
	// Kube is nil with CloudOnly, and for a Cluster API cluster whose kubeconfig cannot be used.
	Kube *kube.Client
	// Management holds the Cluster API objects, and is usually Kube. With CloudOnly it is nil, unless the options name a management cluster or a CAPICluster.
	Management *kube.Client

	clusters clusters
	sources  []source
	onSource func(name string, source snapshot.Source, took time.Duration)
	// authURL tells apart clouds whose projects claim the same ID.
	authURL    string
	quotaCache *QuotaCache

	lock     sync.Mutex
	identity identity
	// identityIsFresh is true from Connect until the first snapshot.
	identityIsFresh bool
	// neighbours are the fleet's other clusters in the same project.
	neighbours []cluster
}

// Connect logs in to both sides at once. Its error names one cause, and the next step.
func Connect(ctx context.Context, options Options) (*Connection, error) {
	table, err := sourceTable(options)
	if err != nil {
		return nil, err
	}
	all, err := findClusters(ctx, options)
	if err != nil {
		return nil, settingsError{err}
	}
	all.evenIfDown = options.EvenIfDown && !options.FromCluster
	c := &Connection{Kube: all.own.client, Management: all.management.client, clusters: all, sources: table, identityIsFresh: true}
	c.quotaCache = options.QuotaCache
	if report := options.OnSource; report != nil {
		var oneAtATime sync.Mutex
		c.onSource = func(name string, source snapshot.Source, took time.Duration) {
			oneAtATime.Lock()
			defer oneAtATime.Unlock()
			report(name, source, took)
		}
	}

	identify := sync.OnceValues(func() (identity, error) {
		found, err := all.identify(ctx)
		if err == nil && options.Fleet == nil {
			err = found.fatal()
		}
		return found, err
	})
	config, err := options.cloudConfig(ctx, all, identify)
	if err != nil {
		return nil, err
	}
	identify = inBackground(identify)
	var clusterErr, cloudErr error
	c.authURL = config.Auth.IdentityEndpoint
	c.OpenStack, cloudErr = options.Fleet.logIn(ctx, config, options.Limits)
	c.identity, clusterErr = identify()
	if cloudErr != nil && len(c.identity.addresses) > 0 {
		return nil, fmt.Errorf("%w\nOpenStack cannot be read either: %w", c.identity.down, cloudErr)
	}
	if err := cmp.Or(clusterErr, cloudErr); err != nil {
		return nil, err
	}
	return c, nil
}

// cloudConfig finds the OpenStack credentials. It calls identify only if they are in a cluster.
func (o Options) cloudConfig(ctx context.Context, all clusters, identify func() (identity, error)) (config openstack.Config, err error) {
	login := credentials.Options{
		Cloud: o.Cloud, Region: o.Region, Environ: o.Environ, CloudsYAML: o.CloudsYAML, AskPassword: o.Fleet.askOnce(o.AskPassword),
	}
	if login.Environ == nil {
		login.Environ = os.Environ()
	}
	switch {
	case o.fromSecret && o.Cloud == "" && o.CloudsYAML == nil:
		config, err = identityCredentials(ctx, all.management.client, o.CAPICluster, login)
	case o.FromCluster:
		var found identity
		if found, err = identify(); err == nil {
			err = found.fatal()
		}
		if err == nil {
			config, err = clusterCredentials(ctx, all, cmp.Or(o.CAPICluster, found.CAPICluster), login)
		}
	default:
		if config, err = credentials.Load(login); err != nil {
			err = settingsError{err}
		}
	}
	config.Passwords = o.Passwords
	for _, list := range o.Lists {
		config.MoreServices = append(config.MoreServices, openstack.Service(list.Service))
	}
	return config, err
}

// Cluster identifies the cluster, and is empty with CloudOnly.
func (c *Connection) Cluster() snapshot.Cluster {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.identity.Cluster
}

// Cloud identifies the project.
func (c *Connection) Cloud() snapshot.Cloud {
	project := c.OpenStack.Project()
	return snapshot.Cloud{ProjectID: project.ID, ProjectName: project.Name, Region: c.OpenStack.Region()}
}

// Close closes the network connections that are idle. A Connection that is used again opens new ones.
func (c *Connection) Close() {
	c.OpenStack.CloseIdleConnections()
	for _, used := range append([]cluster{c.clusters.own, c.clusters.management}, c.clusters.peers...) {
		if used.client != nil {
			used.client.CloseIdleConnections()
		}
	}
}

// refresh drops all that an earlier snapshot learnt, and returns who the cluster is now.
func (c *Connection) refresh(ctx context.Context) (identity, error) {
	c.lock.Lock()
	known, fresh := c.identity, c.identityIsFresh
	c.identityIsFresh = false
	c.lock.Unlock()
	if fresh {
		return known, nil
	}
	for _, client := range []*kube.Client{c.Kube, c.Management} {
		if client != nil {
			client.ForgetDiscovery()
		}
	}
	now, err := c.clusters.identify(ctx)
	if err != nil || now.down != nil {
		return now, err
	}
	if known.UID != "" && now.UID != "" && known.UID != now.UID {
		return now, replacedError(c.clusters.own, known.UID, now.UID)
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	c.identity = now
	return now, nil
}
