package pipeline_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericclioptions"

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
			try(t, pipeline.Target{Snapshot: state})
		})
	}
	recorded, _ := filepath.Glob(filepath.Join(testcloud.Root, "testdata/recorded/*/alpha"))
	for _, path := range recorded {
		name := filepath.Base(strings.TrimSuffix(path, "/alpha"))
		t.Run(name, func(t *testing.T) {
			testcloud.Start(t, testcloud.Options{Recorded: name}).Setenv()
			try(t, pipeline.Target{Connect: collect.Options{Kube: genericclioptions.NewConfigFlags(true)}})
		})
	}
}
