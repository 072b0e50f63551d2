package watch_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestRepairsThatAReleaseCountedAreRemembered(t *testing.T) {
	r := newRig(t)
	if err := os.CopyFS(r.state, os.DirFS(filepath.Join(testcloud.Root, "testdata/formats/v1/state"))); err != nil {
		t.Fatal(err)
	}
	broken, err := os.ReadFile(r.files("snapshots")[0])
	if err != nil {
		t.Fatal(err)
	}
	r.Cloud = testcloud.Start(t, testcloud.Options{Snapshot: broken})
	r.Setenv()
	r.options.Apply = true
	r.start().awaitLease()
	r.want(r.log.take(), "routes/missing-route", "!cannot read")

	remembered, err := os.ReadFile(filepath.Join(r.state, "alpha", "repairs.json"))
	if err != nil {
		t.Fatal(err)
	}
	r.want(string(remembered), `"b4043e6c547a6384":.*20270102-123007-ux7xer\.jsonl`, `!"lastSeen":"2027-01-02T12:30:07`)
}
