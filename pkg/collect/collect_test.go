package collect

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

type object = testcloud.Object

const unknownID = "00000000-0000-4000-8000-000000000000"

func start(t *testing.T, options testcloud.Options) *testcloud.Cloud {
	t.Helper()
	cloud := testcloud.Start(t, options)
	cloud.Setenv()
	return cloud
}

func inContext(name string) *genericclioptions.ConfigFlags {
	flags := genericclioptions.NewConfigFlags(false)
	flags.Context = &name
	return flags
}

func connect(t *testing.T, options Options) (*Connection, error) {
	t.Helper()
	options.Limits = httpapi.Limits{Pause: time.Microsecond}
	return Connect(t.Context(), options)
}

// take collects the named sources, or all. What it returns has been through the snapshot's own validation.
func take(t *testing.T, options Options, wanted ...string) *snapshot.Snapshot {
	t.Helper()
	connection, err := connect(t, options)
	if err != nil {
		t.Fatal(err)
	}
	taken, err := connection.Snapshot(t.Context(), func() ([]string, error) { return wanted, nil })
	if err != nil {
		t.Fatal(err)
	}
	if taken, err = snapshot.Parse([]byte(encode(t, taken))); err != nil {
		t.Fatal(err)
	}
	return taken
}

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func documents(t *testing.T, stream string) (all []object) {
	t.Helper()
	for document := range strings.SplitSeq(stream, "\n---\n") {
		var o object
		if err := yaml.Unmarshal([]byte(document), &o); err != nil {
			t.Fatal(err)
		}
		all = append(all, o)
	}
	return all
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// put stores each document of a YAML stream in a cluster.
func put(t *testing.T, cloud *testcloud.Cloud, context, stream string) {
	t.Helper()
	for _, o := range documents(t, cloud.Expand(stream)) {
		cloud.PutKubernetes(context, o)
	}
}

// column gives one field of each object of a source, sorted.
func column(s *snapshot.Snapshot, source, path string) string {
	var values []string
	for _, o := range views[object](s.Items(source)) {
		values = append(values, o.Text(path))
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

// inState gives the names of the sources in a state.
func inState(s *snapshot.Snapshot, state snapshot.State) string {
	var names []string
	for name, source := range s.Sources {
		if source.State == state {
			_, short, _ := strings.Cut(name, ".")
			names = append(names, short)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func lookupOf(s *snapshot.Snapshot, kind, id string) string {
	for _, l := range s.Lookups {
		if l.Kind == kind && l.ID == id {
			return l.Result
		}
	}
	return "not-tried"
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func contains(t *testing.T, what string, got any, want string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("%s:\n got %v\nwant %s in it", what, got, want)
	}
}

func requestsTo(cloud *testcloud.Cloud, part string) int {
	return len(slices.DeleteFunc(cloud.Requests(), func(r testcloud.Request) bool { return !strings.Contains(r.String(), part) }))
}

// reply is a fault that answers with a body of its own.
func reply(status int, body string) testcloud.Fault {
	return func(e testcloud.Exchange) {
		e.Writer.WriteHeader(status)
		fmt.Fprint(e.Writer, body)
	}
}
