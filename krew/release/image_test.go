package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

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
	r := release{root: "../..", out: t.TempDir(), version: "v1.2.3", authorities: "../../LICENSE", compile: func(target platform, _ string) ([]byte, error) {
		return []byte("program for " + target.arch()), nil
	}}
	must(r.write())
	archive, err := os.ReadFile(filepath.Join(r.out, imageFile))
	must(err)
	path := filepath.Join(r.out, "image.tar")
	must(os.WriteFile(path, unzip(archive), 0o600))
	store, err := orasoci.NewFromTar(t.Context(), path)
	must(err)
	fetch := func(descriptor oci.Descriptor) []byte {
		data, err := content.FetchAll(t.Context(), store, descriptor)
		must(err)
		return data
	}
	tagged, err := store.Resolve(t.Context(), r.version)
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
		if !bytes.Contains(unzip(fetch(manifest.Layers[0])), []byte("program for "+entry.Platform.Architecture)) || config.Config.User != "65532:65532" {
			t.Errorf("%v: %+v", entry.Platform, config)
		}
	}
	if got := strings.Join(platforms, " "); got != "linux/amd64 linux/arm64" {
		t.Error(got)
	}
}
