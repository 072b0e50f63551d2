package scenario

import (
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli"
)

func TestMain(m *testing.M) { Main(m, cli.Main) }
