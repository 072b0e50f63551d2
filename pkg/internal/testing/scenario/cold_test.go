//go:build e2e

package scenario

import "testing"

// TestScenarios runs these in warm processes. The lab runs the folder `both` with the real binary.
func TestScenariosWithTheRealBinary(t *testing.T) {
	dir := warm.dir
	warm.dir = ""
	t.Cleanup(func() { warm.dir = dir })
	RunScripts(t, "offline", Offline)
	RunScripts(t, "fake", InProcess)
}
