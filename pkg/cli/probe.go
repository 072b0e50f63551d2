package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/probe"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func newProbeCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Send real packets, and say why they were lost",
		Long: `Send packets from short-lived pods to other nodes, the API server, cluster DNS and each LoadBalancer Service, and then check.
The command creates its own pods in one namespace, and deletes them. It changes nothing else.`,
		Example: `  kubectl openstack probe
  kubectl openstack probe --image registry.example.com/busybox:1.37.0 --probe-namespace kubectl-openstack-probe
  kubectl openstack probe --out probed.json`,
		Args: cobra.NoArgs,
	}
	flags, options := addCheckFlags(app, cmd), probe.Options{Warn: func(warning string) { app.note("warning: %s", warning) }}
	cmd.Flags().StringVar(&options.Image, "image", probe.DefaultImage, "the busybox `IMAGE` that the pods run")
	cmd.Flags().StringVar(&options.Namespace, "probe-namespace", "default", "the `NAME` of the namespace in which the pods run")
	path := cmd.Flags().String("out", "", "also save the snapshot with the results to `FILE`; for a fleet, a directory")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		request := pipeline.Request{Sources: func(engine *policy.Engine) []string { return engine.Sources(probe.TargetsQuery) }}
		if *path != "" || flags.output.String() == "html" {
			request.Sources = pipeline.Everything
		}
		if err := errors.Join(validateProbe(cmd, options, *path), flags.whatIf.load(&request)); err != nil {
			return err
		}
		// Packets that no rule judged would pass for a clean result.
		if len(flags.rules) > 0 {
			request.Rules = policy.Options{Rules: append(slices.Clone(flags.rules), "probes")}
		}
		clusters, err := flags.fleet.openEvenIfDown(cmd.Context(), withViews)
		if err == nil {
			err = clusters.makeDirectory("out", *path)
		}
		if err != nil {
			return err
		}
		ctx, stop := app.interruptible(cmd.Context())
		unsaved := make(chan error, len(clusters.members))
		checked, err := forEach(ctx, clusters, request, func(member pipeline.Member, s *pipeline.Session) (checkedCluster, pipeline.Verdict, error) {
			if err := s.Probe(ctx, options); err != nil {
				return checkedCluster{}, pipeline.Failed, err
			}
			if file := fileOf(*path, member.Name, ".json"); file != "" {
				if err := save("snapshot", file, formatOfFile(file), s.State); err != nil {
					unsaved <- err
				} else {
					app.note("Saved the snapshot to %s.", file)
				}
			}
			return flags.check(ctx, member, s)
		})
		if stop(); err != nil {
			return err
		}
		// The report is printed even if the file could not be written, so that the results are not lost.
		if err = flags.print(app, checked); len(unsaved) > 0 {
			return <-unsaved
		}
		return err
	}
	return cmd
}

func validateProbe(cmd *cobra.Command, options probe.Options, path string) error {
	switch problems := validation.IsDNS1123Label(options.Namespace); {
	case len(problems) > 0:
		return fmt.Errorf("--probe-namespace %q is not the name of a namespace; list them with: kubectl get namespaces", options.Namespace)
	case strings.ContainsFunc(options.Image, unicode.IsSpace):
		return fmt.Errorf("--image %q is not the name of an image; give one such as registry.example.com/busybox:1.37.0", options.Image)
	case path == "-":
		return errors.New("standard output has the report, so --out needs a file; give its name")
	case cmd.Flags().Changed("terraform-plan") || cmd.Flags().Changed("add-nodes"):
		return errors.New("packets cannot cross a cloud that does not exist yet; give --terraform-plan and --add-nodes to check")
	}
	return nil
}
