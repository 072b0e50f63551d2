package plan_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type object = map[string]any

var catalog = sync.OnceValues(func() (*policy.Catalog, error) {
	rules := map[string]config.Rule{"*": {Enabled: new(false)}, "scripted/*": {Enabled: new(true)}}
	return policy.Load(&config.Config{Rules: rules}, "testdata/policy")
})

// fault is a finding for testdata/policy/script.rego.
type fault struct {
	name, rule, severity string
	// cause is the name of the fault that explains this one.
	cause         string
	with, without []string
	actions       []object
}

func raw(objects ...object) []json.RawMessage {
	items := []json.RawMessage{}
	for _, o := range objects {
		text, _ := json.Marshal(o)
		items = append(items, text)
	}
	return items
}

func port(id string, fields object) object {
	o := object{"id": id, "name": id, "mac_address": "fa:16:3e:00:00:01", "security_groups": []string{"nodes"}, "allowed_address_pairs": []object{}, "tags": []string{}}
	for key, value := range fields {
		o[key] = value
	}
	return o
}

func group(id string, rules ...object) object {
	return object{"id": id, "name": id, "description": "ours", "tags": []string{}, "security_group_rules": append([]object{}, rules...)}
}

func world(faults ...fault) *snapshot.Snapshot {
	s := snapshot.New(time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC))
	s.Cluster, s.Cloud = snapshot.Cluster{UID: "uid", Context: "test"}, snapshot.Cloud{ProjectID: "project", Region: "one"}
	s.Set("openstack.routers", raw(object{"id": "r", "name": "r", "tags": []string{}, "routes": []object{{"destination": "10.9.0.0/24", "nexthop": "10.0.0.9"}}}))
	s.Set("openstack.ports", raw(
		port("a", nil),
		port("b", object{"security_groups": []string{"nodes", "old"}, "allowed_address_pairs": []object{{"ip_address": "10.9.0.0/24", "mac_address": "fa:16:3e:00:00:01"}}}),
		port("frozen", object{"tags": []string{"frozen"}}),
		port("open", object{"port_security_enabled": false}),
		port("shy", object{"security_groups": []string{"nodes", "hidden"}}),
	))
	s.Set("openstack.security_groups", raw(
		group("nodes", object{"id": "rule", "direction": "ingress", "ethertype": "IPv4", "remote_group_id": "named"}),
		group("old"), group("spare"), group("named"),
	))
	s.Set("kubernetes.nodes", raw(object{"metadata": object{"name": "node"}, "spec": object{"providerID": "openstack:///server"}}))
	s.Set("openstack.servers", raw(object{"id": "server", "name": "node", "status": "ACTIVE"}))
	s.Set("kubernetes.services", raw())
	var holders []object
	for _, f := range faults {
		spec := raw(object{
			"rule": cmp.Or(f.rule, "first"), "cause": f.cause, "severity": cmp.Or(f.severity, "error"), "actions": append([]object{}, f.actions...),
			"with": append([]string{}, f.with...), "without": append([]string{}, f.without...),
		})[0]
		holders = append(holders, object{"metadata": object{"name": f.name}, "data": object{"spec": string(spec)}})
	}
	s.Set("kubernetes.cni_configmaps", raw(holders...))
	return s
}

// act is an action whose params are given as key, value, key, value.
func act(verb, target string, params ...any) object {
	resource, _, _ := strings.Cut(verb, ".")
	kind := map[string]string{"router": "Router", "port": "Port", "security-group": "SecurityGroup"}[resource]
	fields := object{}
	for i := 0; i < len(params); i += 2 {
		fields[params[i].(string)] = params[i+1]
	}
	return object{"verb": verb, "target": object{"kind": kind, "id": target, "name": strings.TrimPrefix(target, "new:")}, "params": fields}
}

func gated(action object) object {
	action["needs"] = []string{"disruptive"}
	return action
}

func addRoute(destination, nexthop string) object {
	return act("router.add-route", "r", "destination", destination, "nexthop", nexthop)
}

func addPair(port, address string) object {
	return act("port.add-address-pair", port, "ip_address", address)
}

func lacksPair(port, address string) fault {
	return fault{name: "pair-" + port + "-" + address, without: []string{"pair " + port + " " + address}, actions: []object{addPair(port, address)}}
}

func named(name string, f fault) fault {
	f.name = name
	return f
}

func subjects(name string) []snapshot.Ref { return []snapshot.Ref{{Kind: "Node", Name: name}} }

func lacksRoute(destination, nexthop string) fault {
	return fault{name: "route-" + destination + nexthop, without: []string{"route " + destination + " " + nexthop}, actions: []object{addRoute(destination, nexthop)}}
}

func lacksGroup(port string, rules ...object) fault {
	actions := []object{act("port.add-security-group", port, "id", "new:ours"), act("security-group.create", "new:ours", "description", "ours")}
	return fault{name: "group-" + port, without: []string{"member " + port + " new:ours"}, actions: append(actions, rules...)}
}

func rule(group, direction string) object {
	return act("security-group.add-rule", group, "direction", direction, "remote_ip_prefix", "10.1.0.0/16")
}

func tryBuild(t testing.TB, state *snapshot.Snapshot, options plan.Options) (*plan.Plan, error) {
	t.Helper()
	compiled, err := catalog()
	if err != nil {
		t.Fatal(err)
	}
	engine, err := compiled.Engine(policy.Options{Rules: options.Rules})
	if err != nil {
		t.Fatal(err)
	}
	options.Command, options.MaxDeletes = "reconcile", cmp.Or(options.MaxDeletes, 10)
	return plan.Build(t.Context(), engine, state, options.Unjudged())
}

func build(t testing.TB, state *snapshot.Snapshot, options plan.Options) *plan.Plan {
	t.Helper()
	p, err := tryBuild(t, state, options)
	if err != nil {
		t.Fatal(err)
	}
	if len(p.Skipped) > 0 {
		t.Fatal(p.Skipped)
	}
	return p
}

// outline numbers the actions from 1, and shows what each comes after.
func outline(p *plan.Plan) []string {
	var lines []string
	for i, step := range p.Actions {
		line := fmt.Sprintf("%d %s", i+1, step)
		found := 0
		for j, earlier := range p.Actions[:i] {
			if strings.Contains(strings.Join(step.After, " "), earlier.ID) {
				line, found = line+fmt.Sprintf(" <%d", j+1), found+1
			}
		}
		if found != len(step.After) {
			line += " <missing"
		}
		if step.Round > 1 {
			line += fmt.Sprintf(" (round %d)", step.Round)
		}
		lines = append(lines, line)
	}
	for _, held := range p.Held {
		lines = append(lines, fmt.Sprintf("held %s: %s", held.Step, held.Reason))
	}
	for _, step := range p.Done {
		lines = append(lines, fmt.Sprintf("done %s", step))
	}
	for _, dropped := range p.Dropped {
		lines = append(lines, fmt.Sprintf("dropped %s", dropped.Step))
	}
	lines = append(lines, p.Warnings...)
	return append(lines, fmt.Sprintf("fixes %d, leaves %d", p.Summary.Fixes, p.Summary.Leaves))
}

func wantOutline(t *testing.T, p *plan.Plan, want string) {
	t.Helper()
	var lines []string
	for line := range strings.Lines(strings.TrimSpace(want)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	if diff := gocmp.Diff(lines, outline(p)); diff != "" {
		t.Errorf("plan (-want +got):\n%s\n%s", diff, strings.Join(outline(p), "\n"))
	}
}
