package snapshot_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/saved"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const small = `{"apiVersion": "kubectl-openstack/v1", "kind": "Snapshot", "takenAt": "2026-01-02T12:00:00Z",
"sources": {"openstack.ports": {"state": "complete"}, "kubernetes.nodes": {"state": "forbidden"}},
"openstack": {"ports": [{"id": "1", "name": "é"}]}}`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generic(text []byte) (value any) {
	_ = json.Unmarshal(text, &value)
	return value
}

func TestTheStoredSampleOpensWholeHoweverItIsSaved(t *testing.T) {
	stored := must(os.ReadFile("../../testdata/formats/v1/snapshot.json"))
	if err := must(jsonschema.NewCompiler().Compile("../../docs/schemas/snapshot.json")).Validate(generic(stored)); err != nil {
		t.Errorf("the schema refuses it: %v", err)
	}
	asYAML := string(must(yaml.JSONToYAML(stored)))
	bareDates := regexp.MustCompile(`"(\d{4}-\d\d-\d\dT[^"]*)"`).ReplaceAllString(asYAML, "$1")
	for format, text := range map[string]string{"JSON": string(stored), "YAML": asYAML, "YAML with bare dates": bareDates} {
		for name, form := range saved.Forms(text) {
			parsed, err := snapshot.Parse(must(textfile.Decode(form)))
			if err != nil {
				t.Errorf("%s, %s: %v", format, name, err)
			} else if !reflect.DeepEqual(generic(must(json.Marshal(parsed))), generic(stored)) {
				t.Errorf("%s, %s: the document changed", format, name)
			}
		}
	}
}

func TestNoPartOfASnapshotPassesForAWholeOne(t *testing.T) {
	for _, text := range []string{small, strings.TrimSpace(string(must(yaml.JSONToYAML([]byte(small)))))} {
		for length := range len(text) {
			if _, err := snapshot.Parse([]byte(text[:length])); err == nil || !strings.Contains(err.Error(), "snapshot --out") {
				t.Errorf("%q: %v", text[:length], err)
			}
		}
	}
}

func TestDamageIsNamed(t *testing.T) {
	for _, c := range [][3]string{
		{small, "", "empty"},
		{`]}}`, "", "cut short"},
		{`]}}`, "]}}{}", "not valid JSON"},
		{"/v1", "/v2", "upgrade"},
		{`/v1", "kind": "Snapshot", "takenAt": "2026-01-02T12:00:00Z"`, `/v2", "kind": "Snapshot", "takenAt": 5`, "upgrade"},
		{"Snapshot", "Plan", `kind is "Plan"`},
		{`"ports": [`, `"prots": [`, "openstack.ports is marked complete but its list is missing"},
		{`[{"id": "1", "name": "é"}]`, "null", "its list is missing"},
		{`[{"id": "1", "name": "é"}]`, "[null]", "not an object"},
		{`[{"id": "1", "name": "é"}]`, "{}", "/openstack/ports"},
		{"complete", "failed", "has a list but is marked failed"},
		{"forbidden", "fine", "unknown state"},
	} {
		if _, err := snapshot.Parse([]byte(strings.Replace(small, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%q in place of %q: error %v lacks %q", c[1], c[0], err, c[2])
		}
	}
}

func TestATimeMayHaveASpace(t *testing.T) {
	parsed, err := snapshot.Parse([]byte(strings.Replace(small, "T12:00:00Z", " 13:00:00+01:00", 1)))
	if err != nil || !parsed.TakenAt.Equal(time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)) {
		t.Errorf("%v, %v", parsed, err)
	}
}

func TestCopiesChangeApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	first := snapshot.New(time.Time{})
	first.Set("openstack.ports", nil)
	copies, models := []*snapshot.Snapshot{first}, []map[string]string{{}}
	for step := range 2000 {
		i, ref := random.IntN(len(copies)), snapshot.Ref{Kind: "Port", ID: fmt.Sprint(random.IntN(8))}
		switch choice := random.IntN(100); {
		case choice == 0:
			copies, models = append(copies, copies[i].Clone()), append(models, maps.Clone(models[i]))
		case choice < 40:
			copies[i].Remove(ref)
			delete(models[i], ref.ID)
		default:
			models[i][ref.ID] = fmt.Sprintf(`{"id":%q,"step":%d}`, ref.ID, step)
			if err := copies[i].Put(ref, json.RawMessage(models[i][ref.ID])); err != nil {
				t.Fatal(err)
			}
		}
		for i, model := range models {
			if got, _ := copies[i].Find(ref); string(got) != model[ref.ID] || len(copies[i].Items("openstack.ports")) != len(model) {
				t.Fatalf("step %d: copy %d has %s, want %s", step, i, got, model[ref.ID])
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(small))
	for _, form := range saved.Forms(string(must(yaml.JSONToYAML([]byte(small))))) {
		f.Add(form)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := textfile.Decode(data)
		if err != nil {
			return
		}
		parsed, err := snapshot.Parse(text)
		if err != nil {
			return
		}
		for name, source := range parsed.Sources {
			if (source.State == snapshot.Complete) != (parsed.Items(name) != nil) {
				t.Errorf("%s is %s with the list %v", name, source.State, parsed.Items(name))
			}
		}
	})
}
