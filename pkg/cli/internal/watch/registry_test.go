package watch_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// startRegistry serves one repository. Publish moves its tag v1 to a rule with that many findings, and returns the digest.
func startRegistry(t *testing.T) (repository string, publish func(findings int) string) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	var stored sync.Map
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		value, _ := stored.Load(path.Base(r.URL.Path))
		body, _ := value.([]byte)
		w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
		w.Header().Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	}))
	t.Cleanup(server.Close)
	return "oci://" + server.Listener.Addr().String() + "/acme", func(findings int) string {
		directory := t.TempDir()
		write(t, filepath.Join(directory, "many.rego"), fmt.Sprintf(manyFindings, findings))
		bundle, err := policy.Build(&config.Config{}, directory, policy.Signing{})
		if err != nil {
			t.Fatal(err)
		}
		layer := content.NewDescriptorFromBytes(oci.MediaTypeImageLayerGzip, bundle.Archive)
		manifest, _ := json.Marshal(oci.Manifest{Layers: []oci.Descriptor{layer}})
		digest := content.NewDescriptorFromBytes("", manifest).Digest.String()
		stored.Store(layer.Digest.String(), bundle.Archive)
		stored.Store(digest, manifest)
		stored.Store("v1", manifest)
		return digest
	}
}

func TestAPushAloneDoesNotChangeThePolicies(t *testing.T) {
	r := newRig(t)
	repository, publish := startRegistry(t)
	reference := repository + ":v1"
	r.options.Repair.Plan.Rules = []string{"routes/many"}
	r.options.Load = func() (pipeline.Options, error) {
		return pipeline.Options{Config: &config.Config{Policies: []string{reference}}}, nil
	}
	publish(1)
	r.start()

	digest := publish(2)
	r.cycles(2)
	r.want(r.get("/metrics"), "reload_failed 0", `routes/many",severity="warning"\} 1\n`)

	reference = repository + "@" + digest
	r.cycles(1)
	r.want(r.get("/metrics"), "reload_failed 0", `routes/many",severity="warning"\} 2\n`)
}
