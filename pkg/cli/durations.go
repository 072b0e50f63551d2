package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
)

// acceptDays lets every duration flag of a command and its subcommands take days.
func acceptDays(cmd *cobra.Command) {
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), cmd.PersistentFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if flag.Value.Type() == "duration" {
				flag.Value = withDays{flag.Value}
				if flag.DefValue == "0s" {
					// The help leaves out this default.
					flag.DefValue = "0"
				}
			}
		})
	}
	for _, sub := range cmd.Commands() {
		acceptDays(sub)
	}
}

type withDays struct{ pflag.Value }

func (d withDays) Set(text string) error {
	duration, err := config.ParseDuration(text)
	if err != nil {
		return err
	}
	return d.Value.Set(duration.String())
}
