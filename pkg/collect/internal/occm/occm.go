// Package occm reads the settings of openstack-cloud-controller-manager.
package occm

import (
	"path"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
)

// Program is the controller's executable, and its image.
const Program = "openstack-cloud-controller-manager"

// ConfigFlag is the flag that names cloud.conf.
const ConfigFlag = "cloud-config"

var flags = map[string]workload.Kind{
	ConfigFlag:                     workload.Text,
	"allocate-node-cidrs":          workload.Switch,
	"cloud-provider":               workload.Text,
	"cluster-cidr":                 workload.Text,
	"cluster-name":                 workload.Text,
	"configure-cloud-routes":       workload.Switch,
	"controllers":                  workload.List,
	"feature-gates":                workload.List,
	"node-status-update-frequency": workload.Text,
	"route-reconciliation-period":  workload.Text,
}

// Controller is a workload that runs the controller.
type Controller struct {
	*workload.Workload
	Container workload.Container
	Flags     workload.Flags
}

// Find reports whether a workload runs the controller. Its name says nothing: distributions choose their own.
func Find(w *workload.Workload) (Controller, bool) {
	for _, container := range w.Spec.Template.Spec.Containers {
		if words, ok := commandLine(container); ok {
			return Controller{Workload: w, Container: container, Flags: workload.ParseFlags(words, flags)}, true
		}
	}
	return Controller{}, false
}

func commandLine(container workload.Container) ([]string, bool) {
	commands := container.Commands()
	// A script may test for the program before it starts it, so the last mention counts.
	for _, words := range slices.Backward(commands) {
		if start := slices.IndexFunc(words, isProgram); start >= 0 && (start == 0 || !strings.HasPrefix(words[start-1], "--")) {
			return words[start+1:], true
		}
	}
	// With no command, the image's own entry point runs.
	image, _, _ := strings.Cut(path.Base(container.Image), ":")
	if len(container.Command) == 0 && len(commands) == 1 && strings.HasPrefix(image, Program) {
		return commands[0], true
	}
	return nil, false
}

func isProgram(word string) bool { return path.Base(word) == Program && !strings.Contains(word, "=") }
