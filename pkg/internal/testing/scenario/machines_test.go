package scenario

import (
	"net/http"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestCompletingAMachineKeepsWhatItsProviderWritesMeanwhile(t *testing.T) {
	t.Parallel()
	const path = "alpha/apis/machine.openshift.io/v1beta1/namespaces/default/machines/alpha-1"
	w := Fake(t, testcloud.Options{})
	ipv4 := object{"type": "InternalIP", "address": "10.0.1.11"}
	w.DefineKind("alpha", "machine.openshift.io/v1beta1", "Machine", "machines", true)
	w.Apply("alpha", object{
		"apiVersion": "machine.openshift.io/v1beta1", "kind": "Machine", "metadata": object{"name": "alpha-1"},
		"spec":   object{"providerID": "openstack:///{server:alpha-1}"},
		"status": object{"phase": "Running", "nodeRef": object{"name": "alpha-1"}, "addresses": []object{ipv4}},
	})
	w.Intercept(testcloud.On("^PATCH .*/machines/", 1, func(e testcloud.Exchange) {
		w.Do(http.MethodPatch, path+"/status", object{"status": object{"addresses": []object{ipv4, {"type": "Hostname", "address": "late"}}}})
		reply := e.Perform()
		e.Writer.WriteHeader(reply.Code)
		_, _ = reply.Body.WriteTo(e.Writer)
	}))

	run := w.Run("reconcile", "--rule", "addresses/machine-incomplete", "--apply", "--allow", "disruptive")
	var addresses []string
	for _, entry := range w.Get(path).Object("status").Objects("addresses") {
		addresses = append(addresses, entry.Text("address"))
	}
	if got := strings.Join(addresses, " "); run.Code != 0 || got != "10.0.1.11 late fd00:1::11" {
		t.Errorf("exit %d, and the Machine has %s\n%s%s", run.Code, got, run.Stdout, run.Stderr)
	}
}
