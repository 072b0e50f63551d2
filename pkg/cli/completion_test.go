package cli

import (
	"slices"
	"testing"
)

func TestTheCompletersNameTurnsArgumentsIntoARequest(t *testing.T) {
	for _, c := range []struct{ args, want []string }{
		{[]string{"/bin/kubectl-openstack", "check"}, []string{"check"}},
		{[]string{"/bin/kubectl_complete-openstack", "reconcile", "--apply"}, []string{"__complete", "reconcile", "--apply"}},
		{[]string{"kubectl_complete-openstack.exe"}, []string{"__complete", ""}},
	} {
		if got := commandLine(c.args); !slices.Equal(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.args, got, c.want)
		}
	}
}
