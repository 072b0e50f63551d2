package terraform

import (
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestARuleCoversOnlyWhatItSurelyAdmits(t *testing.T) {
	type rule = ruleAttributes
	c := newCloud(&snapshot.Snapshot{})
	for _, test := range []struct {
		wide, narrow rule
		want         bool
	}{
		{rule{}, rule{Protocol: "tcp", PortRangeMin: 22, PortRangeMax: 22, RemoteGroup: "a"}, true},
		{rule{RemoteIPPrefix: "0.0.0.0/0"}, rule{}, true},
		{rule{RemoteIPPrefix: "10.0.0.0/8"}, rule{RemoteIPPrefix: "10.0.0.0/9"}, true},
		{rule{Protocol: "tcp", PortRangeMin: 1, PortRangeMax: 80}, rule{Protocol: "tcp", PortRangeMin: 22, PortRangeMax: 22}, true},
		{rule{RemoteIPPrefix: "10.0.0.0/9"}, rule{RemoteIPPrefix: "10.0.0.0/8"}, false},
		{rule{RemoteIPPrefix: "10.0.0.0/8"}, rule{}, false},
		{rule{RemoteGroup: "a"}, rule{RemoteGroup: "b"}, false},
		{rule{RemoteAddressGroup: "a"}, rule{}, false},
		{rule{Protocol: "tcp"}, rule{}, false},
		{rule{Protocol: "tcp", PortRangeMin: 1, PortRangeMax: 80}, rule{Protocol: "tcp"}, false},
		{rule{Protocol: "icmp", PortRangeMin: 3, PortRangeMax: 9}, rule{Protocol: "icmp", PortRangeMin: 8, PortRangeMax: 8}, false},
		{rule{Direction: "egress"}, rule{Direction: "ingress"}, false},
		{rule{Ethertype: "IPv6"}, rule{Ethertype: "IPv4"}, false},
	} {
		if got := covers(test.wide.rule(c, "wide"), test.narrow.rule(c, "narrow")); got != test.want {
			t.Errorf("%+v covers %+v: got %t", test.wide, test.narrow, got)
		}
	}
}
