package policy_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

const everyParser = `package names

import data.lib.formats

parse(text) := {
	"name": [parsed | parsed := formats.name(text)],
	"description": [parsed | parsed := formats.description(text)],
	"others": [
		[parsed | parsed := formats.load_balancer({"name": text, "description": text})],
		[parsed | parsed := formats.group({"name": text, "description": text})],
		[parsed | parsed := formats.cluster_api(text)],
		[parsed | parsed := formats.service_name(text, text)],
		[parsed | parsed := data.lib.nodes.provider_server_id(text)],
		[parsed | parsed := data.lib.ip.address(text)],
		[parsed | parsed := data.lib.ip.cidr(text)],
	],
}`

// No text makes a parser fail, and what a controller writes gives back the cluster and the Service.
func FuzzResourceNames(f *testing.F) {
	f.Add("prod_eu", "default", "web")
	f.Add("", "kube-system", "a")
	f.Add("a from cluster b", "n", "s")
	f.Add(strings.Repeat("é", 130), "default", "web")
	f.Add("openstack://RegionOne/1", "::ffff:10.0.0.1/120", "lb-sg-\n")
	catalog, err := policy.Load(&config.Config{}, tree{"names.rego": everyParser}.write(f))
	if err != nil {
		f.Fatal(err)
	}
	chosen, err := catalog.Engine(policy.Options{})
	if err != nil {
		f.Fatal(err)
	}
	state, label := twoPorts(), regexp.MustCompile(`^[a-z0-9-]+$`)

	f.Fuzz(func(t *testing.T, cluster, namespace, service string) {
		type origin struct{ Cluster, Key string }
		parse := func(text string) (parsed struct{ Name, Description []origin }) {
			if err := chosen.Query(t.Context(), state, "data.names.parse", text, &parsed); err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			return parsed
		}
		for _, text := range []string{cluster, namespace, service} {
			parse(text)
		}
		if !utf8.ValidString(cluster) || strings.Contains(cluster, "\n") || !label.MatchString(namespace) || !label.MatchString(service) {
			return
		}
		want := origin{cluster, namespace + "/" + service}
		for _, got := range [][]origin{
			parse("kube_service_" + cluster + "_" + namespace + "_" + service).Name,
			parse("Kubernetes external service " + want.Key + " from cluster " + cluster).Description,
		} {
			if len(got) != 1 || got[0] != want {
				t.Errorf("parsed %+v, want %+v", got, want)
			}
		}
	})
}
