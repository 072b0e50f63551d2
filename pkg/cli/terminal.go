package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// terminal returns the descriptor of a stream that is a terminal.
func terminal(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok {
		return 0, false
	}
	descriptor := int(file.Fd())
	return descriptor, term.IsTerminal(descriptor)
}

// passwordPrompt is nil unless a person is there to answer. The clouds.yaml that Horizon gives out has no password.
func (a *app) passwordPrompt() func(string) (string, error) {
	keyboard, typing := terminal(a.in)
	if _, watching := terminal(a.errOut); !typing || !watching {
		return nil
	}
	return func(prompt string) (string, error) {
		// In raw mode Ctrl-C is a key, so it cannot end the program with the echo still off.
		before, err := term.MakeRaw(keyboard)
		if err != nil {
			return "", err
		}
		defer func() { _ = term.Restore(keyboard, before) }()
		password, err := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{a.in, a.errOut}, "").ReadPassword(report.Escape(prompt))
		if errors.Is(err, io.EOF) {
			_, _ = fmt.Fprint(a.errOut, "\r\n")
			return "", nil
		}
		return password, err
	}
}
