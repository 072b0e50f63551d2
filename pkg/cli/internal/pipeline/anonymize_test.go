package pipeline_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/anonymize"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// identifying finds the IDs, MAC addresses, public addresses and names of the stored snapshots.
var identifying = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{32}|(?:[0-9a-f]{2}:){5}[0-9a-f]{2}|203\.0\.113\.\d+|\b(?:alpha|beta|lab|web|RegionOne)\b`)

func storedSnapshots() []string {
	stored, _ := filepath.Glob(filepath.Join(testcloud.Root, "testdata/formats/*/snapshot*.json"))
	withEvents, _ := filepath.Glob(filepath.Join(testcloud.Root, "testdata/recorded/occm-snapshots/*.json"))
	return append(append(stored, withEvents...), filepath.Join(testcloud.Root, "pkg/cli/demo.json"))
}

func TestAnAnonymousCopyGivesTheSameFindings(t *testing.T) {
	runner := pipeline.NewRunner(pipeline.Options{RulesOnly: true})
	try := func(t *testing.T, target pipeline.Target) {
		s, err := runner.Open(t.Context(), target, pipeline.Request{Sources: pipeline.Everything})
		if err != nil {
			t.Fatal(err)
		}
		anonymous, err := s.Anonymize(t.Context())
		if err != nil || len(anonymous.Differing) > 0 {
			t.Fatalf("the copy is judged differently: %+v, %v", anonymous, err)
		}
		original, _ := json.Marshal(s.State)
		copied, _ := json.Marshal(anonymous.State)
		// Kubernetes' own keys have the word that is also the name of a cluster here.
		copied = bytes.ReplaceAll(copied, []byte(".beta.kubernetes.io/"), []byte(".kubernetes.io/"))
		for _, text := range slices.Compact(slices.Sorted(slices.Values(identifying.FindAllString(string(original), -1)))) {
			if bytes.Contains(copied, []byte(text)) && regexp.MustCompile(`\b`+regexp.QuoteMeta(text)+`\b`).Match(copied) {
				t.Fatalf("the copy still holds %s", text)
			}
		}
		if _, err := snapshot.Parse(copied); err != nil {
			t.Error(err)
		}
	}

	for _, path := range storedSnapshots() {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, _ := os.ReadFile(path)
			state, err := snapshot.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			try(t, pipeline.Target{Snapshot: state, NoGrace: true})
		})
	}
	recorded, _ := filepath.Glob(filepath.Join(testcloud.Root, "testdata/recorded/*/alpha"))
	for _, path := range recorded {
		name := filepath.Base(strings.TrimSuffix(path, "/alpha"))
		t.Run(name, func(t *testing.T) {
			testcloud.Start(t, testcloud.Options{Recorded: name}).Setenv()
			try(t, pipeline.Target{NoGrace: true, Connect: collect.Options{Kube: genericclioptions.NewConfigFlags(true)}})
		})
	}
}

// plant puts the marker in each string under a value: as the whole, as a word, or as a part of a word.
func plant(value any, marker string, random *rand.Rand) any {
	switch value := value.(type) {
	case string:
		return []string{marker, value + marker, marker + value, value + " " + marker, value + "-" + marker, marker + "/" + value}[random.IntN(6)]
	case []any:
		for i := range value {
			value[i] = plant(value[i], marker, random)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			value[key] = plant(value[key], marker, random)
			if _, isText := value[key].(string); isText {
				value[key+"/"+marker] = marker
			}
		}
	}
	return value
}

func TestNoMarkerInAnyStringSurvivesAnonymizing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range storedSnapshots() {
		for marker, telling := range map[string]string{"AcmeBank": "acmebank", "jana@acme.example": "jana@|@acme", "+49 30 40312 77215": "40312.77215", "198.51.100.77": `51\.100\.77`} {
			text, _ := os.ReadFile(path)
			var document map[string]any
			if err := json.Unmarshal(text, &document); err != nil {
				t.Fatal(err)
			}
			document["clockOffsets"] = map[string]int{marker: 1}
			document["lookups"] = []any{map[string]any{"kind": "Server", "id": "a", "result": "other-project", "detail": "b"}}
			document["peers"] = []any{map[string]any{"cluster": map[string]any{"context": "a", "created_at": "b", "unreachable": "c"}}}
			for _, part := range []string{"cluster", "cloud", "lookups", "peers", "kubernetes", "openstack"} {
				plant(document[part], marker, random)
			}
			text, _ = json.Marshal(document)
			state, err := snapshot.Parse(text)
			if err != nil {
				t.Fatal(err)
			}
			anonymous, _, err := anonymize.Snapshot(state)
			if err != nil {
				t.Fatal(err)
			}
			copied, _ := json.Marshal(anonymous)
			if found := regexp.MustCompile(telling).FindIndex(bytes.ToLower(copied)); found != nil {
				t.Errorf("%s: the copy has %s", filepath.Base(path), copied[max(found[0]-80, 0):found[1]])
			}
		}
	}
}
