package collect

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const networkQuotas = "openstack.network_quotas"

func quotaOf(s *snapshot.Snapshot, source, id string) string {
	for _, quota := range views[shapes.Quota](s.Items(source)) {
		if quota.ID == id {
			return fmt.Sprintf("%d of %d", quota.Used, quota.Limit)
		}
	}
	return fmt.Sprint(s.Source(source))
}

func TestQuotasHaveTheirUse(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy", Quotas: map[string]int{"load_balancer": 9, "member": 50, "gigabytes": 10}})
	cloud.Put("volumes", object{"size": 4})
	s := take(t, Options{OctaviaQuotas: true})
	equal(t, "load balancers", quotaOf(s, "openstack.loadbalancer_quotas", "load_balancer"), fmt.Sprint(len(s.Items(loadBalancers)), " of 9"))
	equal(t, "members", quotaOf(s, "openstack.loadbalancer_quotas", "member"), fmt.Sprint(len(s.Items(members)), " of 50"))
	equal(t, "gigabytes", quotaOf(s, "openstack.volume_quotas", "gigabytes"), "4 of 10")
}

func TestAQuotaCacheKeepsOctaviasLimitsButNeitherTheUseNorAFailure(t *testing.T) {
	const source = "openstack.loadbalancer_quotas"
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy", Quotas: map[string]int{"load_balancer": 9}})
	options := Options{OctaviaQuotas: true, QuotaCache: &QuotaCache{}}
	cloud.Intercept(testcloud.On("/lbaas/quotas", 0, testcloud.ServerError))
	equal(t, "during an outage", take(t, options).Source(source).State, snapshot.Failed)

	cloud.Intercept(nil)
	first := take(t, options)
	used := len(first.Items(loadBalancers))
	equal(t, "after the outage", quotaOf(first, source, "load_balancer"), fmt.Sprint(used, " of 9"))

	cloud.Put("loadbalancers", object{"name": "another", "provisioning_status": "ACTIVE", "project_id": cloud.ProjectID()})
	cloud.Configure(func(o *testcloud.Options) { o.Quotas["load_balancer"] = 20 })
	equal(t, "with the cache", quotaOf(take(t, options), source, "load_balancer"), fmt.Sprint(used+1, " of 9"))
	equal(t, "without it", quotaOf(take(t, Options{OctaviaQuotas: true}), source, "load_balancer"), fmt.Sprint(used+1, " of 20"))
}

func TestNetworkQuotasAreCountedWhereNeutronGivesNoDetails(t *testing.T) {
	cloud := start(t, testcloud.Options{Recorded: "occm-healthy", Quotas: map[string]int{"port": 30, "security_group_rule": 100}})
	reported := take(t, Options{}, networkQuotas)
	for _, fault := range []testcloud.Fault{reply(http.StatusNotFound, ""), testcloud.ServerError} {
		cloud.Intercept(testcloud.On("/details", 0, fault))
		counted := take(t, Options{}, networkQuotas)
		for _, u := range networkUsage {
			equal(t, u.quota, quotaOf(counted, networkQuotas, u.quota), quotaOf(reported, networkQuotas, u.quota))
		}
	}
	cloud.Intercept(testcloud.On("/quotas/", 0, reply(http.StatusNotFound, "")))
	equal(t, "with no quotas at all", take(t, Options{}, networkQuotas).Source(networkQuotas).State, snapshot.Absent)
	cloud.Intercept(testcloud.On("/quotas/", 0, testcloud.ServerError))
	contains(t, "with both failing", take(t, Options{}, networkQuotas).Source(networkQuotas), "FWaaS")
}
