package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	opa "github.com/open-policy-agent/opa/v1/version"
	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// version is set by the release build.
var version string

type versionDocument struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Version    string `json:"version"`
	OPA        string `json:"opa"`
	Go         string `json:"go"`
	Platform   string `json:"platform"`
}

func newVersionCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the plugin's version",
		Example: "  kubectl openstack version",
		Args:    cobra.NoArgs,
	}
	output := addOutput(cmd, "table", "json", "yaml")
	cmd.RunE = func(*cobra.Command, []string) error {
		document := versionDocument{
			APIVersion: snapshot.APIVersion, Kind: "Version", Version: pluginVersion(),
			OPA: opa.Version, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH,
		}
		if output.String() != "table" {
			return report.Document(app.out, output.String(), document)
		}
		_, err := fmt.Fprintf(app.out, "kubectl-openstack %s (OPA %s, %s, %s)\n", document.Version, document.OPA, document.Go, document.Platform)
		return err
	}
	return cmd
}

func pluginVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(version, info.Main.Version, "devel")
	}
	return cmp.Or(version, "devel")
}
