package trace_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
	"github.com/kubectl-openstack/kubectl-openstack/policies"
)

var flipSeeds = flag.Uint64("flip-seeds", 1, "how many sets of random values the flip test tries")

// clusters are healthy, with a public Service and a Cluster API load balancer in front of the API server.
var clusters = map[string]string{
	"routed pods": `fixture.with_api_endpoint(fixture.with_api_load_balancer(fixture.published), "203.0.113.6")`,
	"a tunnel between two subnets": `fixture.with_api_endpoint(fixture.with_api_load_balancer(fixture.with_second_subnet(
		fixture.replace_all(fixture.published, "openstack.members", [fixture.member("web", "subnet-4", "10.0.1.11"),
		fixture.member("web", "far-4", "10.0.2.12"), fixture.member("web", "far-4", "10.0.2.13")]))), "203.0.113.6")`,
}

// flip gives one field of one object another value.
type flip struct {
	kind, source, field string
	values              []any
}

type route struct {
	Destination string `json:"destination"`
	NextHop     string `json:"nexthop"`
}

type gateway struct {
	NetworkID  string `json:"network_id"`
	EnableSNAT bool   `json:"enable_snat"`
}

// flips has every field that trace reads, apart from security groups and pairs, which have an oracle of their own.
func flips(random *rand.Rand) []flip {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	var hostRoutes []any
	for _, destination := range []string{
		"0.0.0.0/0", "10.244.0.0/16", pick("10.244.1.0/24", "10.244.2.0/25", "10.244.3.0/24"),
		pick("10.0.1.11/32", "10.0.1.12/31", "10.0.2.13/32", "10.0.2.0/24"), "203.0.113.0/24",
	} {
		hostRoutes = append(hostRoutes, []route{{destination, pick("10.0.1.250", "10.0.1.250", "10.0.1.11", "10.0.2.250")}})
	}
	off := []any{false}
	return []flip{
		{"Server", "servers", "status", []any{pick("SHUTOFF", "PAUSED", "SUSPENDED", "SHELVED_OFFLOADED")}},
		{"Port", "ports", "admin_state_up", off},
		{"Router", "routers", "admin_state_up", off},
		{"Router", "routers", "external_gateway_info", []any{nil, gateway{"public", false}}},
		{"Router", "routers", "routes", []any{[]route{{"0.0.0.0/0", "10.0.1.250"}}, []route{{"10.0.2.12/32", "10.0.1.250"}}}},
		{"Subnet", "subnets", "gateway_ip", []any{nil, pick("10.0.1.254", "10.0.1.12")}},
		{"Subnet", "subnets", "host_routes", hostRoutes},
		{"FloatingIP", "floatingips", "port_id", []any{nil, pick("port-1", "port-2")}},
		{"FloatingIP", "floatingips", "status", []any{"ERROR"}},
		{"LoadBalancer", "loadbalancers", "admin_state_up", off},
		{"LoadBalancer", "loadbalancers", "vip_sg_ids", []any{[]string{"nodes"}}},
		{"Listener", "listeners", "admin_state_up", off},
		{"Listener", "listeners", "allowed_cidrs", []any{[]string{pick("10.0.0.0/8", "198.51.100.0/24")}}},
		{"Listener", "listeners", "default_pool_id", []any{nil}},
		{"Pool", "pools", "admin_state_up", off},
		{"Member", "members", "admin_state_up", off},
		{"Member", "members", "weight", []any{0}},
		{"Member", "members", "operating_status", []any{"ERROR"}},
		{"Member", "members", "protocol_port", []any{1 + random.IntN(1000)}},
	}
}

// neededPaths are FROM, TO and a port.
func neededPaths() [][3]string {
	paths := [][3]string{{"internet", "service/default/web", "80"}}
	for n := 1; n <= 3; n++ {
		node, next := fmt.Sprint("node/node-", n), n%3+1
		paths = append(paths,
			[3]string{node, "203.0.113.6", "6443"},
			[3]string{node, "internet", "443"},
			[3]string{node, fmt.Sprint("node/node-", next), "10250"},
			[3]string{fmt.Sprintf("10.244.%d.5", n), fmt.Sprintf("10.244.%d.5", next), "80"},
		)
	}
	return paths
}

func TestCheckIsNotCleanWhereTraceFindsANeededPathBlocked(t *testing.T) {
	engine := must(must(policy.Load(must(config.Load("")))).Engine(policy.Options{}))
	for name, expression := range clusters {
		healthy := fixture(t, expression)
		if errors, blocked := errorsIn(t, engine, healthy), blockedIn(t, engine, healthy); len(errors)+len(blocked) > 0 {
			t.Fatalf("%s is not healthy: %q, %q", name, errors, blocked)
		}
		var tried, reported int
		for seed := range *flipSeeds {
			for description, state := range flipped(healthy, flips(rand.New(rand.NewPCG(seed, 0)))) {
				if tried++; len(errorsIn(t, engine, state)) > 0 {
					reported++
				} else if blocked := blockedIn(t, engine, state); len(blocked) > 0 {
					t.Errorf("%s, seed %d, %s: check finds no error, and trace finds %q", name, seed, description, blocked)
				}
			}
		}
		t.Logf("%s: %d of %d changes give an error", name, reported, tried)
		if reported < tried/2 || reported == tried {
			t.Errorf("%s: the changes are too one-sided to prove much", name)
		}
	}
}

// flipped yields a copy of the snapshot for each flip, object and value.
func flipped(healthy *snapshot.Snapshot, flips []flip) func(func(string, *snapshot.Snapshot) bool) {
	return func(yield func(string, *snapshot.Snapshot) bool) {
		for _, f := range flips {
			source := "openstack." + f.source
			for i, item := range healthy.Items(source) {
				for _, value := range f.values {
					var fields map[string]json.RawMessage
					must(0, json.Unmarshal(item, &fields))
					if string(fields["ip_version"]) == "6" && f.field == "host_routes" {
						continue
					}
					fields[f.field] = must(json.Marshal(value))
					state, items := healthy.Clone(), slices.Clone(healthy.Items(source))
					items[i] = must(json.Marshal(fields))
					state.Set(source, items)
					if !yield(fmt.Sprintf("%s %s with %s %s", f.kind, fields["id"], f.field, fields[f.field]), state) {
						return
					}
				}
			}
		}
	}
}

func errorsIn(t *testing.T, engine *policy.Engine, state *snapshot.Snapshot) (found []string) {
	result := must(engine.Evaluate(t.Context(), state))
	for _, finding := range result.Findings {
		if strings.Contains(finding.Message+finding.Advice, "<undefined>") {
			t.Errorf("%s has an undefined value: %s %s", finding.Rule, finding.Message, finding.Advice)
		}
		if finding.Severity == policy.Error {
			found = append(found, finding.Rule+": "+finding.Message)
		}
	}
	return found
}

func blockedIn(t *testing.T, engine *policy.Engine, state *snapshot.Snapshot) (found []string) {
	for _, path := range neededPaths() {
		answer := must(trace.Ask(t.Context(), engine, state, must(trace.Parse(path[0], path[1], "", path[2]))))
		for _, hop := range slices.Concat(answer.Hops, answer.Reply) {
			if hop.Verdict == trace.Blocked {
				found = append(found, fmt.Sprint(path, " ", hop.Detail))
			}
		}
	}
	return found
}

// fixture evaluates an expression of lib.fixture.
func fixture(t *testing.T, expression string) *snapshot.Snapshot {
	options := []func(*rego.Rego){rego.Query(expression), rego.Imports([]string{"data.lib.fixture"})}
	for _, name := range must(fs.Glob(policies.Files, "lib/fixture/*.rego")) {
		options = append(options, rego.Module(name, string(must(fs.ReadFile(policies.Files, name)))))
	}
	results := must(rego.New(options...).Eval(t.Context()))
	return must(snapshot.Parse(must(json.Marshal(results[0].Expressions[0].Value))))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
