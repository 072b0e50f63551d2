// Command kubectl-openstack finds and repairs drift between Kubernetes and OpenStack.
package main

import (
	"os"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli"
)

func main() {
	paceHeap()
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
