//go:build e2e

package realcluster

import (
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

func TestClaimsOfTheCSIDriver(t *testing.T) {
	w := scenario.Lab(t)
	startController(t, "csi", "alpha")
	t.Cleanup(func() {
		run(t, "kubectl", "delete", "pvc,storageclass", "--all", "--timeout", "5m")
		eventually(t, "the volume to go", func() string {
			left := append(w.List("volume/volumes"), w.List("alpha/persistentvolumes")...)
			return unless(len(left) == 0, left)
		})
	})
	claim := func(name, volumeType string) {
		feed(t, strings.NewReplacer("NAME", name, "TYPE", volumeType).Replace(`
kind: StorageClass
apiVersion: storage.k8s.io/v1
metadata: {name: NAME}
provisioner: cinder.csi.openstack.org
parameters: {type: TYPE}
---
kind: PersistentVolumeClaim
apiVersion: v1
metadata: {name: NAME}
spec: {storageClassName: NAME, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`), "kubectl", "create", "-f", "-")
	}
	claim("good", "__DEFAULT__")
	run(t, "kubectl", "wait", "pvc/good", "--for", "jsonpath={.status.phase}=Bound", "--timeout", "5m")
	wantExit(t, 0, w.Run("check", "--grace", "0s", "--fail-on", "warning", "--csi-cluster-id", "alpha"))

	claim("bad", "no-such-type")
	eventually(t, "the provisioner's Event", func() string {
		events := run(t, "kubectl", "events", "--for", "pvc/bad", "--types", "Warning")
		return unless(strings.Contains(events, "no-such-type"), events)
	})
	check := w.Run("check", "--grace", "0s", "-o", "json")
	if wantCauses(t, check, "volumes/claim-pending"); !strings.Contains(check.Stdout, "no-such-type") {
		t.Errorf("the finding does not name the volume type:\n%s", check.Stdout)
	}
}
