package collect

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func node(name, serverID string) object {
	return object{"apiVersion": "v1", "kind": "Node", "metadata": object{"name": name}, "spec": object{"providerID": "openstack:///" + serverID}}
}

func TestOnlyTheServiceItselfSaysGone(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	cloud.PutKubernetes("alpha", node("gone", unknownID))
	for i, tt := range []struct {
		fault testcloud.Fault
		want  string
	}{
		{nil, "not-found"},
		{reply(http.StatusOK, `{"server": {"id": "x", "status": "DELETED"}}`), "not-found"},
		{reply(http.StatusNotFound, "<h1>404</h1>"), "failed"},
		{reply(http.StatusOK, `{"server": {"id": "x", "status": "UNKNOWN"}}`), "failed"},
		{testcloud.ServerError, "failed"},
		{testcloud.Forbidden, "forbidden"},
	} {
		cloud.Intercept(testcloud.On(unknownID, 0, tt.fault))
		s := take(t, Options{}, servers)
		equal(t, fmt.Sprint("case ", i), lookupOf(s, "Server", unknownID), tt.want)
		equal(t, "servers", len(s.Items(servers)), 5)
	}
}

func TestEveryKindOfReferenceIsLookedUp(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	id := func(n int) string { return fmt.Sprintf("%s%d", unknownID[:35], n) }
	put(t, cloud, "alpha", fmt.Sprintf(`
{apiVersion: v1, kind: Service, metadata: {namespace: a, name: a, annotations: {loadbalancer.openstack.org/load-balancer-id: %s}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: a}, spec: {csi: {driver: cinder.csi.openstack.org, volumeHandle: %s}}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: b}, spec: {csi: {driver: nfs, volumeHandle: share}}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: a, name: a}, spec: {clusterName: ours, providerID: "openstack://R/{server:alpha-1}"}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: a, name: b}, spec: {clusterName: ours, providerID: "openstack:///%s"}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Machine, metadata: {namespace: b, name: b}, spec: {clusterName: ours, providerID: "openstack:///elsewhere"}}
---
{apiVersion: machine.openshift.io/v1beta1, kind: Machine, metadata: {namespace: a, name: a}, spec: {providerID: "openstack:///%s"}}`, id(1), id(2), id(3), id(4)))
	cloud.Put("networks", object{"id": id(5), "name": "lent", "project_id": "other", "shared": true})
	cloud.Edit("ports", "alpha-1", func(port object) { port["network_id"], port["security_groups"] = id(5), []any{id(6)} })

	s := take(t, Options{})
	var got []string
	for _, l := range s.Lookups {
		got = append(got, l.Kind+" "+l.ID[35:]+" "+l.Result)
	}
	equal(t, "lookups", strings.Join(got, ", "),
		"LoadBalancer 1 not-found, Network 5 found, SecurityGroup 6 not-found, Server 3 not-found, Server 4 not-found, Volume 2 not-found")
	equal(t, "networks", column(s, networks, "name"), "alpha beta lent")
}

func TestLookupsAreBounded(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	for i := range maxLookups + 50 {
		cloud.PutKubernetes("alpha", node(fmt.Sprint("n", i), fmt.Sprint("gone-", i)))
	}
	for login, want := range map[string]int{"lab": maxLookups, "admin": maxLookupsWithNoMatch} {
		cloud.ResetLog()
		equal(t, "lookups as "+login, len(take(t, Options{Cloud: login}, servers).Lookups), want)
		equal(t, "requests to Nova", requestsTo(cloud, "GET compute"), want+1)
	}
}

// duringNodeList runs change after the cloud has been listed, and before the Nodes and Services are.
func duringNodeList(cloud *testcloud.Cloud, change func()) {
	once := sync.OnceFunc(change)
	cloud.Intercept(func(r testcloud.Request) testcloud.Fault {
		if r.Path == "/api/v1/nodes" || r.Path == "/api/v1/services" {
			once()
		}
		return nil
	})
}

func TestNodeThatJoinsMeanwhileHasItsServerAndPort(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	duringNodeList(cloud, func() {
		port := cloud.Create("port", object{"name": "late", "network_id": "{network:alpha}"})
		server := cloud.Create("server", object{"name": "late", "networks": []object{{"port": port["id"]}}})
		cloud.PutKubernetes("alpha", node("late", server.Text("id")))
	})
	s := take(t, Options{})
	contains(t, "servers", column(s, servers, "name"), "late")
	contains(t, "ports", column(s, ports, "name"), "late")
	equal(t, "lookup", lookupOf(s, "Server", cloud.Expand("{server:late}")), "found")
}

func TestLoadBalancerMadeMeanwhileHasItsParts(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	duringNodeList(cloud, func() {
		cloud.Put("loadbalancers", object{"id": unknownID, "name": "late", "provisioning_status": "ACTIVE"})
		cloud.Put("pools", object{"id": "p", "name": "late", "project_id": cloud.ProjectID(), "members": []any{object{"id": "m"}}})
		cloud.Put("members", object{"id": "m", "name": "late", "pool_id": "p"})
		put(t, cloud, "alpha", `{apiVersion: v1, kind: Service, metadata: {namespace: a, name: a, annotations: {loadbalancer.openstack.org/load-balancer-id: `+unknownID+`}}}`)
	})
	s := take(t, Options{})
	for _, source := range []string{loadBalancers, pools, members} {
		equal(t, source, column(s, source, "name"), "late")
	}
}

func TestPoolDeletedMeanwhileHasNoMembers(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy"})
	cloud.Intercept(testcloud.On("/pools/1fbe0026", 0, reply(http.StatusNotFound, `{"faultstring": "Pool not found."}`)))
	s := take(t, Options{}, members)
	equal(t, "state", s.Source(members).State, snapshot.Complete)
	equal(t, "members", len(s.Items(members)), 3*(len(s.Items(pools))-1))
}

func TestListThatEndsEarlyIsMadeWhole(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	want := take(t, Options{})
	for source, pattern := range map[string]string{
		ports: `/ports\?project_id`, servers: "/servers/detail", routers: `/routers\?`, networks: `/networks\?`, subnets: `/subnets\?`,
	} {
		cloud.Intercept(testcloud.On(pattern, 1, testcloud.ShortPage))
		equal(t, source, column(take(t, Options{}), source, "id"), column(want, source, "id"))
	}
}
