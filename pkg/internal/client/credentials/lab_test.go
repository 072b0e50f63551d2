//go:build e2e

package credentials_test

import (
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
)

func TestLabForms(t *testing.T) { runForms(t, scenario.Lab(t).Cloud) }
