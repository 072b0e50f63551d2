package registry

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
)

func TestFetchTakesOnlyWhatTheDigestsName(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	layer := content.NewDescriptorFromBytes(oci.MediaTypeImageLayerGzip, []byte("bundle"))
	manifestOf := func(layers ...oci.Descriptor) string {
		text, _ := json.Marshal(oci.Manifest{Layers: layers})
		return string(text)
	}
	pin := "@" + content.NewDescriptorFromBytes("", []byte(manifestOf(layer))).Digest.String()
	for name, c := range map[string]struct {
		suffix, manifest, blob string
		limit                  int64
		want                   string
	}{
		"a tag":              {":v1", manifestOf(layer), "bundle", 6, ""},
		"a digest":           {pin, manifestOf(layer), "bundle", 6, ""},
		"a changed layer":    {":v1", manifestOf(layer), "bungle", 6, "digest"},
		"a changed manifest": {pin, manifestOf(layer) + " ", "bundle", 6, "digest"},
		"too large":          {":v1", manifestOf(layer), "bundle", 5, "larger than the limit"},
		"an image":           {":v1", manifestOf(layer, layer), "bundle", 6, "2 layers"},
		"a bad name":         {":v 1", "", "", 6, "write oci://"},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := c.blob
			if strings.Contains(r.URL.Path, "/manifests/") {
				body = c.manifest
			}
			w.Header().Set("Content-Type", oci.MediaTypeImageManifest)
			w.Header().Set("Content-Length", strconv.Itoa(len(body)))
			_, _ = w.Write([]byte(body))
		}))
		got, err := Fetch(t.Context(), "oci://"+server.Listener.Addr().String()+"/acme"+c.suffix, c.limit)
		server.Close()
		if c.want == "" && (err != nil || string(got) != "bundle") || c.want != "" && (err == nil || !strings.Contains(strings.ToLower(err.Error()), c.want)) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestOnlyThisMachineMayAnswerWithoutTLS(t *testing.T) {
	for host, want := range map[string]bool{
		"localhost:5000": true, "127.0.0.1": true, "[::1]:5000": true, "localhost.example.com": false, "192.0.2.1:5000": false,
	} {
		if isLoopback(host) != want {
			t.Errorf("%s: want %t", host, want)
		}
	}
}
