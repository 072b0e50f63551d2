package cli

import (
	"slices"

	"github.com/spf13/pflag"
)

// sameFlags returns, ready for a shell, the flags that make a suggested command read and judge what this one did.
func (a *app) sameFlags(except ...string) []string {
	// A token is a secret, and so may be the address of a server or proxy.
	except = append(except, "token", "server", "proxy-url", "verbose")
	var words []string
	a.command.Flags().Visit(func(flag *pflag.Flag) {
		isShared := a.command.Root().PersistentFlags().Lookup(flag.Name) == flag
		if slices.Contains(except, flag.Name) || (!isShared && flag.Name != "rule" && !slices.Contains(fleetFlagNames, flag.Name)) {
			return
		}
		list, isList := flag.Value.(pflag.SliceValue)
		switch value := flag.Value.String(); {
		case isList:
			for _, item := range list.GetSlice() {
				words = append(words, "--"+flag.Name, shellWord(item))
			}
		case flag.NoOptDefVal == "":
			words = append(words, "--"+flag.Name, shellWord(value))
		case flag.NoOptDefVal == value:
			words = append(words, "--"+flag.Name)
		}
	})
	return words
}
