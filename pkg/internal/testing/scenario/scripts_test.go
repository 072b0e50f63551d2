package scenario

import "testing"

func TestScenarios(t *testing.T) {
	RunScripts(t, "offline", Offline)
	RunScripts(t, "both", InProcess)
	RunScripts(t, "fake", InProcess)
}
