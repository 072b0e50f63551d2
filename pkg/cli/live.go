package cli

import (
	"context"
	"errors"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// live is the connection to the APIs.
type live struct{}

func (s *session) openLive(context.Context, request, func(kubeContext string) (*policy.Engine, error)) error {
	return errors.New("this build reads only --snapshot and --demo")
}
