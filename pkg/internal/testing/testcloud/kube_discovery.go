package testcloud

import (
	"net/http"
	"slices"
	"strings"

	kubeversion "k8s.io/apimachinery/pkg/version"
)

// resource is one kind that a cluster serves, in one version.
type resource struct {
	apiVersion, kind, plural string
	namespaced, hasStatus    bool
}

func (r resource) group() string {
	group, _, _ := strings.Cut(r.apiVersion, "/")
	if group == r.apiVersion {
		return ""
	}
	return group
}

// key names the stored collection, which all versions share.
func (r resource) key() string { return strings.TrimSuffix(r.plural+"."+r.group(), ".") }

var builtinResources = []resource{
	{"v1", "Namespace", "namespaces", false, true},
	{"v1", "Node", "nodes", false, true},
	{"v1", "Service", "services", true, true},
	{"v1", "Pod", "pods", true, true},
	{"v1", "ConfigMap", "configmaps", true, false},
	{"v1", "Secret", "secrets", true, false},
	{"v1", "ServiceAccount", "serviceaccounts", true, false},
	{"v1", "Endpoints", "endpoints", true, false},
	{"v1", "Event", "events", true, false},
	{"v1", "PersistentVolume", "persistentvolumes", false, true},
	{"v1", "PersistentVolumeClaim", "persistentvolumeclaims", true, true},
	{"apps/v1", "DaemonSet", "daemonsets", true, true},
	{"apps/v1", "Deployment", "deployments", true, true},
	{"apps/v1", "StatefulSet", "statefulsets", true, true},
	{"batch/v1", "CronJob", "cronjobs", true, true},
	{"networking.k8s.io/v1", "Ingress", "ingresses", true, true},
	{"networking.k8s.io/v1", "IngressClass", "ingressclasses", false, false},
	{"networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", true, false},
	{"networking.k8s.io/v1", "ServiceCIDR", "servicecidrs", false, true},
	{"discovery.k8s.io/v1", "EndpointSlice", "endpointslices", true, false},
	{"storage.k8s.io/v1", "VolumeAttachment", "volumeattachments", false, true},
	{"storage.k8s.io/v1", "StorageClass", "storageclasses", false, false},
	{"storage.k8s.io/v1", "CSINode", "csinodes", false, false},
	{"storage.k8s.io/v1", "CSIDriver", "csidrivers", false, false},
	{"certificates.k8s.io/v1", "CertificateSigningRequest", "certificatesigningrequests", false, true},
	{"coordination.k8s.io/v1", "Lease", "leases", true, false},
	{"rbac.authorization.k8s.io/v1", "ClusterRole", "clusterroles", false, false},
	{"rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "clusterrolebindings", false, false},
	{"rbac.authorization.k8s.io/v1", "Role", "roles", true, false},
	{"rbac.authorization.k8s.io/v1", "RoleBinding", "rolebindings", true, false},
	{"apiextensions.k8s.io/v1", "CustomResourceDefinition", "customresourcedefinitions", false, true},
}

const definitions = "customresourcedefinitions.apiextensions.k8s.io"

type cluster struct {
	store    store
	implied  []resource
	revision int
}

func newCluster() *cluster { return &cluster{store: store{}, revision: 1_000_000} }

// resources lists each kind's versions with the preferred one first.
func (k *cluster) resources() []resource {
	resources := slices.Concat(builtinResources, k.implied)
	for _, definition := range k.store.of(definitions).all() {
		versions := definition.Objects("spec.versions")
		slices.SortFunc(versions, func(a, b Object) int {
			return kubeversion.CompareKubeAwareVersionStrings(b.Text("name"), a.Text("name"))
		})
		for _, version := range versions {
			if version["served"] == true {
				resources = append(resources, resource{
					apiVersion: definition.Text("spec.group") + "/" + version.Text("name"),
					kind:       definition.Text("spec.names.kind"), plural: definition.Text("spec.names.plural"),
					namespaced: definition.Text("spec.scope") == "Namespaced", hasStatus: version.At("subresources.status") != nil,
				})
			}
		}
	}
	return resources
}

func (k *cluster) resource(match func(resource) bool) (resource, bool) {
	resources := k.resources()
	if at := slices.IndexFunc(resources, match); at >= 0 {
		return resources[at], true
	}
	return resource{}, false
}

func notServed() reply {
	return kubeError(http.StatusNotFound, "NotFound", "the server could not find the requested resource")
}

func (k *cluster) groups() []Object {
	var groups []Object
	for _, r := range k.resources() {
		if r.group() == "" {
			continue
		}
		version := Object{"groupVersion": r.apiVersion, "version": lastSegment(r.apiVersion)}
		at := slices.IndexFunc(groups, func(group Object) bool { return group["name"] == r.group() })
		if at < 0 {
			groups = append(groups, Object{"name": r.group(), "preferredVersion": version, "versions": []Object{version}})
		} else if versions := groups[at].Objects("versions"); !slices.Contains(pluck(versions, "groupVersion"), r.apiVersion) {
			groups[at]["versions"] = append(versions, version)
		}
	}
	return groups
}

// discover answers the paths above a resource, in the format that every client still reads.
func (k *cluster) discover(path string) reply {
	switch path {
	case "version":
		return reply{http.StatusOK, Object{"major": "1", "minor": "34", "gitVersion": "v1.34.0"}}
	case "api":
		return reply{http.StatusOK, Object{"kind": "APIVersions", "versions": []string{"v1"}}}
	case "apis":
		return reply{http.StatusOK, Object{"kind": "APIGroupList", "apiVersion": "v1", "groups": k.groups()}}
	}
	_, name, _ := strings.Cut(path, "/")
	for _, group := range k.groups() {
		if group["name"] == name {
			return reply{http.StatusOK, group.withDefaults(Object{"kind": "APIGroup", "apiVersion": "v1"})}
		}
	}
	var served []Object
	for _, r := range k.resources() {
		if r.apiVersion != name {
			continue
		}
		entry := Object{"singularName": strings.ToLower(r.kind), "kind": r.kind, "namespaced": r.namespaced}
		served = append(served, Object{"name": r.plural, "verbs": strings.Fields("create delete get list patch update")}.withDefaults(entry))
		if r.hasStatus {
			served = append(served, Object{"name": r.plural + "/status", "verbs": strings.Fields("get patch update")}.withDefaults(entry))
		}
	}
	if served == nil {
		return notServed()
	}
	return reply{http.StatusOK, Object{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": name, "resources": served}}
}
