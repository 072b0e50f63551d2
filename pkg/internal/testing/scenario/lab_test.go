//go:build e2e

package scenario

import "testing"

func TestLabScenarios(t *testing.T) {
	RunScripts(t, "both", OnLab)
	RunScripts(t, "lab", OnLab)
}
