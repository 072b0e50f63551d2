//go:build e2e

package realcluster

import (
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

// The pod stands in for the Cinder CSI driver, whose name it has. The kubelet and the way to its log are real.
const crashingDriver = `
kind: Deployment
apiVersion: apps/v1
metadata: {name: openstack-cinder-csi-controllerplugin}
spec:
  selector: {matchLabels: {app: crashing}}
  template:
    metadata: {labels: {app: crashing}}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: cinder-csi-plugin
        image: localhost/busybox:lab
        readinessProbe: {exec: {command: ["false"]}}
        command:
        - sh
        - -c
        - |
          echo 'I0102 11:00:00.000000       1 driver.go:82] Driver: private words'
          echo 'W0102 11:00:00.000000       1 main.go:105] Failed to GetOpenStackProvider : Post "https://me:hunter2@keystone/v3/auth/tokens": x509: certificate signed by unknown authority' >&2
          exit 1
`

func TestTheLastWordsOfACrashedController(t *testing.T) {
	w := scenario.Lab(t)
	t.Cleanup(func() { feed(t, crashingDriver, "kubectl", "delete", "--cascade=foreground", "-f", "-") })
	feed(t, crashingDriver, "kubectl", "create", "-f", "-")
	eventually(t, "the cause", func() string {
		check := w.Run("check", "--rule", "controllers/not-ready", "--grace", "0s")
		return unless(check.Code == 3 && strings.Contains(check.Stdout, "does not trust"), check.Stdout, check.Stderr)
	})
	eventually(t, "the line in a snapshot", func() string {
		snapshot := wantExit(t, 0, w.Run("snapshot")).Stdout
		if strings.Contains(snapshot, "hunter2") || strings.Contains(snapshot, "private words") {
			t.Fatal("the snapshot holds a password, or a line that the catalogue does not know")
		}
		return unless(strings.Contains(snapshot, "signed by unknown authority"), "no line")
	})
}
