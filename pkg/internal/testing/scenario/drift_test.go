//go:build e2e

package scenario

import (
	"maps"
	"slices"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// A rule that is tested on the in-process cloud sees the keys, nulls and types that the real services give.
func TestLabRepliesHaveTheShapeOfTheFakes(t *testing.T) {
	fakes, reals := collectSpecimens(Fake(t, testcloud.Options{})), collectSpecimens(Lab(t))
	for _, label := range slices.Sorted(maps.Keys(reals)) {
		// The plugin drops managedFields. A protecting finalizer needs a controller to remove it, and the fake has none.
		delete(reals[label].Object("metadata"), "managedFields")
		delete(reals[label].Object("metadata"), "finalizers")
		inFake, onLab := shapeOf("", fakes[label], map[string]bool{}), shapeOf("", reals[label], map[string]bool{})
		for _, entry := range slices.Sorted(maps.Keys(onLab)) {
			if !inFake[entry] {
				t.Errorf("%s: only on the lab, %s", label, entry)
			}
		}
		for _, entry := range slices.Sorted(maps.Keys(inFake)) {
			// The fake follows Epoxy, which has keys that Zed lacks.
			if !onLab[entry] && labRelease() == "epoxy" {
				t.Errorf("%s: only in the fake, %s", label, entry)
			}
		}
	}
}
