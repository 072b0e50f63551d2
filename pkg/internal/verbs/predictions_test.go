package verbs

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func holding(sources map[string][]string) *snapshot.Snapshot {
	state := snapshot.New(time.Time{})
	for source, objects := range sources {
		items := []json.RawMessage{}
		for _, object := range objects {
			items = append(items, json.RawMessage(object))
		}
		state.Set(source, items)
	}
	return state
}

func TestAProvidersPortsGoWithTheirLoadBalancer(t *testing.T) {
	state := holding(map[string][]string{
		"openstack.loadbalancers": {
			`{"id": "one", "vip_port_id": "f5-vip", "vip_subnet_id": "subnet"}`, `{"id": "two", "vip_port_id": "users", "vip_subnet_id": "subnet"}`,
		},
		portSource: {
			`{"id": "additional", "name": "ovn-lb-vip-additional-1-two"}`, `{"id": "users", "name": "for two"}`,
			`{"id": "f5-vip", "device_owner": "network:f5listener"}`,
			`{"id": "self", "device_owner": "network:f5selfip", "fixed_ips": [{"subnet_id": "subnet"}]}`,
		},
	})
	for _, step := range [][2]string{{"one", "additional self users"}, {"two", "users"}} {
		change, _ := Parse(Action{Verb: "loadbalancer.delete", Target: snapshot.Ref{Kind: "LoadBalancer", ID: step[0]}})
		target, _ := change.Find(state)
		if err := Predict(state, target, []Change{change}); err != nil {
			t.Fatal(err)
		}
		var left []string
		for _, port := range state.Items(portSource) {
			left = append(left, shapes.ID(port))
		}
		if slices.Sort(left); strings.Join(left, " ") != step[1] {
			t.Errorf("after %s: %v, want %s", step[0], left, step[1])
		}
	}
}

func TestTheRouteQuotaReplacesTheDefaultLimit(t *testing.T) {
	full := &router{Routes: make([]shapes.Route, 40)}
	for quota, want := range map[string]string{
		`{"id": "port", "limit": 1}`: "Neutron takes 30", `{"id": "router_route", "limit": 35}`: "quota is 35",
		`{"id": "router_route", "limit": 500}`: "", `{"id": "router_route", "limit": -1}`: "",
	} {
		if got := routeLimit(holding(map[string][]string{"openstack.network_quotas": {quota}}), full); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: %q, want %q", quota, got, want)
		}
	}
}

func TestRulesCannotAskForReservedVerbs(t *testing.T) {
	for _, verb := range []string{"port.disable", "port.quarantine"} {
		if _, err := Check([]Action{onX(verb, `{}`)}, oneOfEach()); err == nil || !strings.Contains(err.Error(), "is not a verb") {
			t.Errorf("%s: %v", verb, err)
		}
	}
}

func TestEveryDeletionCanBeQuarantined(t *testing.T) {
	for _, verb := range table {
		if kind, _ := verb.target(); verb.traits().deletes {
			if _, err := Parse(Marker("cluster").Mark(snapshot.Ref{Kind: kind, ID: "x"})); err != nil {
				t.Errorf("a %s cannot be marked; add it to markables: %v", kind, err)
			}
		}
	}
}
