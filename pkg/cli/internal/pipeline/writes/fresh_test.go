package writes_test

import (
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestAVolumeThatComesIntoUseDuringAnApplyStays(t *testing.T) {
	volumeComesIntoUse(newRig(t, testcloud.Start(t, testcloud.Options{})))
}

// The plan deletes a load balancer and two volumes. While the load balancer goes, one volume gets its PersistentVolume back.
func volumeComesIntoUse(r *rig) {
	r.runner = pipeline.NewRunner(pipeline.Options{RulesOnly: true})
	r.target.Facts.Name, r.target.Facts.CSIClusterID = "alpha", "alpha"
	r.options.Plan.Rules = []string{"loadbalancers/orphaned", "leftovers/volume"}
	volumes := map[string]string{}
	for _, name := range []string{"kept", "returning", "unused"} {
		volumes[name] = r.Create("volume", object{"name": name, "size": 1, "metadata": object{"cinder.csi.openstack.org/cluster": "alpha"}}).Text("id")
	}
	use := func(name string) {
		r.Apply("alpha", object{"apiVersion": "v1", "kind": "PersistentVolume", "metadata": object{"name": name}, "spec": object{
			"accessModes": []string{"ReadWriteOnce"}, "capacity": object{"storage": "1Gi"},
			"csi": object{"driver": "cinder.csi.openstack.org", "volumeHandle": volumes[name]},
		}})
	}
	use("kept")
	r.target.Claims = []string{r.Create("loadbalancer", object{
		"name": "kube_service_alpha_default_old", "provider": "ovn", "vip_subnet_id": "{subnet:alpha-v4}",
	}).Text("id")}
	r.note = func(line string) {
		if strings.HasPrefix(line, string(apply.Done)) && strings.Contains(line, "LoadBalancer/") {
			use("returning")
		}
	}

	got := map[string]apply.Status{}
	for _, outcome := range r.reconcile().Outcomes {
		got[outcome.Target.Name] = outcome.Status
	}
	if got["kube_service_alpha_default_old"] != apply.Done || got["unused"] != apply.Done || got["returning"] != apply.Held {
		r.t.Errorf("the outcomes are %v", got)
	}
	r.Get("volume/volumes/" + volumes["returning"])
}
