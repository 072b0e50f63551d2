package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/registry"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func newPolicyBuildCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "build DIR --out FILE",
		Short: "Check the policies in a directory and pack them as a bundle",
		Long: `Check the policies in a directory and pack them as an OPA bundle, without their tests.
With --signing-key, the bundle is signed. --policy and the config's "policies:" accept the file.`,
		Example: "  kubectl openstack policy build acme --out acme.tar.gz\n  kubectl openstack policy build acme --out acme.tar.gz --signing-key private.pem",
		Args:    takes(1, 1),
	}
	out := cmd.Flags().String("out", "", "the `FILE` to write")
	signing := addSigningFlags(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if *out == "" {
			return errors.New("the bundle needs a file; add --out FILE, such as --out bundle.tar.gz")
		}
		archive, err := app.buildBundle(args[0], *signing)
		if err != nil {
			return err
		}
		err = textfile.Write(*out, func(file io.Writer) error {
			_, err := file.Write(archive)
			return err
		})
		if err != nil {
			return fmt.Errorf("cannot write the bundle %s: %w; check --out", *out, err)
		}
		app.note("Wrote %s. To use it: %s check --policy %s", *out, commandName, shellWord(*out))
		return nil
	}
	return cmd
}

func newPolicyPushCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "push DIR oci://HOST/REPOSITORY:TAG",
		Short: "Build a bundle and store it in an OCI registry",
		Long: `Build a bundle as "policy build" does, and store it in an OCI registry with the credentials from "docker login".
In place of DIR you can give a bundle that is already built.

The command prints a reference with the bundle's digest. Give that reference to --policy to always get this exact bundle.`,
		Example: "  kubectl openstack policy push acme oci://localhost:5000/acme/policies:v1",
		Args:    takes(2, 2),
	}
	signing := addSigningFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !strings.HasPrefix(args[1], "oci://") {
			return fmt.Errorf("%s does not start with oci://; write oci://HOST/REPOSITORY:TAG", args[1])
		}
		archive, err := app.buildBundle(args[0], *signing)
		if err != nil {
			return err
		}
		ctx, cancel := app.withTimeout(cmd.Context())
		defer cancel()
		pinned, err := registry.Push(ctx, args[1], archive)
		if err != nil {
			return fmt.Errorf("cannot push to %s: %w", args[1], err)
		}
		app.note("Pushed %s. This reference always gives the same bundle:", args[1])
		_, err = fmt.Fprintln(app.out, pinned)
		return err
	}
	return cmd
}

func addSigningFlags(cmd *cobra.Command) *policy.Signing {
	var signing policy.Signing
	cmd.Flags().StringVar(&signing.Key, "signing-key", "", "sign the bundle with the private key in this PEM `FILE`")
	cmd.Flags().StringVar(&signing.Algorithm, "signing-alg", "", "the signature's `ALGORITHM`, such as ES256 (default RS256)")
	cmd.Flags().StringVar(&signing.Claims, "claims-file", "", "a JSON `FILE` with more claims for the signature, such as its scope")
	return &signing
}

func (a *app) buildBundle(path string, signing policy.Signing) ([]byte, error) {
	cfg, err := config.Load(a.flags.config)
	if err != nil {
		return nil, err
	}
	built, err := policy.Build(cfg, path, signing)
	if err != nil {
		return nil, err
	}
	for _, warning := range built.Warnings {
		a.note("Warning: %s", warning)
	}
	return built.Archive, nil
}

// withTimeout applies --timeout, for which zero means no limit.
func (a *app) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	if a.flags.timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, a.flags.timeout, fmt.Errorf("gave up after %s; raise --timeout", a.flags.timeout))
}
