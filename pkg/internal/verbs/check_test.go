package verbs

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func oneOfEach() *snapshot.Snapshot {
	state := snapshot.New(time.Time{})
	for _, source := range []string{"openstack.routers", "openstack.ports", groupSource} {
		state.Set(source, []json.RawMessage{json.RawMessage(`{"id": "x"}`)})
	}
	return state
}

func onX(verb, params string) Action {
	kind := "Port"
	if known := byName[verb]; known != nil {
		kind, _ = known.target()
	}
	return Action{Verb: verb, Target: snapshot.Ref{Kind: kind, ID: "x"}, Params: json.RawMessage(params)}
}

func TestGatesFollowFromVerbAndParams(t *testing.T) {
	for _, c := range [][3]string{
		{"router.add-route", `{"destination": "10.1.0.0/24", "nexthop": "10.0.0.1"}`, ""},
		{"router.add-route", `{"destination": "::/0", "nexthop": "fd00::1"}`, Disruptive},
		{"router.remove-route", `{"destination": "0.0.0.0/0", "nexthop": "10.0.0.1"}`, Disruptive},
		{"port.add-address-pair", `{"ip_address": "10.0.1.200"}`, ""},
		{"port.add-address-pair", `{"ip_address": "128.0.0.0/1"}`, Disruptive},
		{"port.remove-address-pair", `{"ip_address": "10.0.1.200"}`, Disruptive},
		{"port.add-security-group", `{"id": "x"}`, ""},
		{"port.remove-security-group", `{"id": "x"}`, Disruptive},
		{"security-group.add-rule", `{"direction": "ingress", "remote_ip_prefix": "10.0.0.0/8", "protocol": 6}`, ""},
		{"security-group.add-rule", `{"direction": "ingress", "remote_group_id": "x", "protocol": null}`, ""},
		{"security-group.add-rule", `{"direction": "ingress"}`, Disruptive},
		{"security-group.add-rule", `{"direction": "ingress", "remote_ip_prefix": "1.2.3.4/0"}`, Disruptive},
		{"security-group.add-rule", `{"direction": "ingress", "remote_address_group_id": "x"}`, Disruptive},
		{"security-group.add-rule", `{"direction": "egress", "remote_ip_prefix": "10.0.0.0/8"}`, Disruptive},
		{"security-group.remove-rule", `{"id": "y"}`, Disruptive},
		{"security-group.remove-rule", `{"id": "y", "unattached": true}`, ""},
		{"security-group.delete", ``, Delete},
	} {
		checked, err := Check([]Action{onX(c[0], c[1])}, oneOfEach())
		if err != nil || strings.Join(checked[0].Needs, ",") != c[2] {
			t.Errorf("%s %s: %v, %v; want gates %q", c[0], c[1], checked, err, c[2])
		}
	}
}

func TestCheckNamesTheMistake(t *testing.T) {
	with := func(action Action, change func(*Action)) Action { change(&action); return action }
	pair := onX("port.add-address-pair", `{"ip_address": "10.0.1.200"}`)
	for want, action := range map[string]Action{
		"is not a verb":                onX("server.delete", `{}`),
		`no parameter "ip"`:            onX("port.add-address-pair", `{"ip": "10.0.1.200"}`),
		`"ip_address" has the wrong`:   onX("port.add-address-pair", `{"ip_address": 10}`),
		"not an object":                onX("port.add-address-pair", `[]`),
		"not an IP address or a CIDR":  onX("port.add-address-pair", `{"ip_address": "10.0.1.300"}`),
		"not a MAC":                    onX("port.add-address-pair", `{"ip_address": "10.0.1.3", "mac_address": "x"}`),
		`nexthop ""`:                   onX("router.add-route", `{"destination": "10.1.0.0/24"}`),
		"ingress or egress":            onX("security-group.add-rule", `{}`),
		"leave it out for every":       onX("security-group.add-rule", `{"direction": "ingress", "protocol": "any"}`),
		"not of its ethertype":         onX("security-group.add-rule", `{"direction": "ingress", "remote_ip_prefix": "fd00::/8"}`),
		"it has ports":                 onX("security-group.add-rule", `{"direction": "ingress", "port_range_min": 1, "port_range_max": 2}`),
		"needs both":                   onX("security-group.add-rule", `{"direction": "ingress", "protocol": "tcp", "port_range_min": 80}`),
		"only one of":                  onX("security-group.add-rule", `{"direction": "ingress", "remote_ip_prefix": "10.0.0.0/8", "remote_group_id": "x"}`),
		"and not both":                 onX("security-group.remove-rule", `{}`),
		"must be new:<name>":           onX("security-group.create", `{"description": "d"}`),
		"the finding does not create":  onX("port.add-security-group", `{"id": "new:g"}`),
		"Port/y of port.add-address":   with(pair, func(a *Action) { a.Target.ID = "y" }),
		`must be a Port, not "Router"`: with(pair, func(a *Action) { a.Target.Kind = "Router" }),
		`"dangerous" is not a gate`:    with(pair, func(a *Action) { a.Needs = []string{"dangerous"} }),
	} {
		if _, err := Check([]Action{action}, oneOfEach()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAdditionsAreRespelledAndRemovalsAreNot(t *testing.T) {
	const route = `{"destination":"FD00:0::/64","nexthop":"fd00:0::1"}`
	checked, err := Check([]Action{onX("router.add-route", route), onX("router.remove-route", route)}, oneOfEach())
	if err != nil || string(checked[0].Params) != `{"destination":"fd00::/64","nexthop":"fd00::1"}` || string(checked[1].Params) != route {
		t.Errorf("%s, %v", checked, err)
	}
}

func TestRulesAreDuplicatesAsNeutronSeesThem(t *testing.T) {
	meaning := func(fields string) string {
		var rule shapes.SecurityGroupRule
		if err := json.Unmarshal([]byte("{"+fields+"}"), &rule); err != nil {
			t.Fatal(err)
		}
		return paramsOfRule(&rule).meaning()
	}
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{`"protocol": "tcp"`, `"protocol": "6", "description": "d"`, true},
		{`"protocol": "tcp"`, `"protocol": "TCP", "port_range_min": 1, "port_range_max": 65535`, true},
		{`"remote_ip_prefix": null`, `"remote_ip_prefix": "0.0.0.0/0"`, true},
		{`"remote_ip_prefix": "10.8.0.1"`, `"remote_ip_prefix": "10.8.0.1/32"`, true},
		{`"ethertype": "IPv6", "protocol": "icmp"`, `"ethertype": "IPv6", "protocol": "58"`, true},
		{`"remote_ip_prefix": "10.9.1.5/16"`, `"remote_ip_prefix": "10.9.0.0/16"`, false},
		{`"protocol": "icmp"`, `"protocol": "icmp", "port_range_min": 0`, false},
		{`"protocol": null`, `"protocol": "0"`, false},
	} {
		if (meaning(c.a) == meaning(c.b)) != c.same {
			t.Errorf("%s and %s: want same = %t", c.a, c.b, c.same)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("security-group.add-rule", `{"direction": "ingress", "protocol": 6, "port_range_min": 1, "port_range_max": 65535}`)
	f.Add("security-group.remove-rule", `{"id": "y", "unattached": true}`)
	f.Add("router.add-route", `{"destination": "FD00:0::/64", "nexthop": "fd00::1"}`)
	f.Add("port.add-address-pair", `{"ip_address": "10.0.1.3", "mac_address": "FA:16:3E:00:00:01"}`)
	f.Fuzz(func(t *testing.T, verb, params string) {
		first, err := parse(onX(verb, params), true)
		if err != nil {
			return
		}
		if second, err := Parse(first.Action); err != nil || second.ID() != first.ID() {
			t.Errorf("%s changes when it is saved and read: %s, %v", first.Params, second.Params, err)
		}
	})
}
