package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	orasoci "oras.land/oras-go/v2/content/oci"
)

// The image is read back by ORAS, which verifies every digest and size.
func TestTheImageHoldsAProgramForEachLinuxPlatform(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	unzip := func(data []byte) []byte {
		reader, err := gzip.NewReader(bytes.NewReader(data))
		must(err)
		data, err = io.ReadAll(reader)
		must(err)
		return data
	}
	l := &layout{}
	var images []oci.Descriptor
	for _, architecture := range []string{"amd64", "arm64"} {
		images = append(images, l.image("v1.2.3", architecture, []member{{"kubectl-openstack", 0o755, []byte("program for " + architecture)}}))
	}
	archive, path := l.archive("v1.2.3", images), filepath.Join(t.TempDir(), "image.tar")
	if l.architecture(os.Args[0]) != runtime.GOARCH {
		t.Error("this test's own architecture was not recognised")
	}
	must(l.err)
	must(os.WriteFile(path, unzip(archive), 0o600))
	store, err := orasoci.NewFromTar(t.Context(), path)
	must(err)
	fetch := func(descriptor oci.Descriptor) []byte {
		data, err := content.FetchAll(t.Context(), store, descriptor)
		must(err)
		return data
	}
	tagged, err := store.Resolve(t.Context(), "v1.2.3")
	must(err)
	var index oci.Index
	must(json.Unmarshal(fetch(tagged), &index))
	var platforms []string
	for _, entry := range index.Manifests {
		var manifest oci.Manifest
		var config oci.Image
		must(json.Unmarshal(fetch(entry), &manifest))
		must(json.Unmarshal(fetch(manifest.Config), &config))
		platforms = append(platforms, config.OS+"/"+config.Architecture)
		layer := unzip(fetch(manifest.Layers[0]))
		if !bytes.Contains(layer, []byte("program for "+entry.Platform.Architecture)) || config.RootFS.DiffIDs[0] != digest.FromBytes(layer) || config.Config.User != "65532:65532" {
			t.Errorf("%v: %+v", entry.Platform, config)
		}
	}
	if got := strings.Join(platforms, " "); got != "linux/amd64 linux/arm64" {
		t.Error(got)
	}
}
