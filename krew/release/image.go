package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// imageFile is an OCI archive with one image for each Linux platform.
const imageFile = "image.tar.gz"

// layout collects the files of an OCI archive. Its first error is kept for the end.
type layout struct {
	members []member
	err     error
}

func (l *layout) encode(value any) []byte {
	text, err := json.Marshal(value)
	if l.err == nil {
		l.err = err
	}
	return text
}

func (l *layout) blob(mediaType string, content []byte) oci.Descriptor {
	sum := digest.FromBytes(content)
	l.members = append(l.members, member{path.Join(oci.ImageBlobsDir, sum.Algorithm().String(), sum.Encoded()), 0o644, content})
	return oci.Descriptor{MediaType: mediaType, Digest: sum, Size: int64(len(content))}
}

// image builds the container image with no Docker daemon. It holds the program, the licence and the certificate authorities.
func (r release) image(targets []platform) ([]byte, error) {
	authorities, err := os.ReadFile(r.authorities)
	if err != nil {
		return nil, fmt.Errorf("the image needs certificate authorities: %w", err)
	}
	licence, err := os.ReadFile(path.Join(r.root, "LICENSE"))
	if err != nil {
		return nil, err
	}
	l, version := &layout{}, specs.Versioned{SchemaVersion: 2}
	index := oci.Index{Versioned: version, MediaType: oci.MediaTypeImageIndex}
	for _, target := range targets {
		if target.os() != "linux" {
			continue
		}
		program, err := r.compile(target, r.version)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", target, err)
		}
		layer, diffID, err := packLayer([]member{
			{"kubectl-openstack", 0o755, program}, {"LICENSE", 0o644, licence}, {"etc/ssl/certs/ca-certificates.crt", 0o644, authorities},
		})
		if err != nil {
			return nil, err
		}
		config := oci.Image{
			Created: &modified, Platform: oci.Platform{OS: target.os(), Architecture: target.arch()},
			Config: oci.ImageConfig{User: "65532:65532", Entrypoint: []string{"/kubectl-openstack"}, Labels: map[string]string{oci.AnnotationVersion: r.version}},
			RootFS: oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{diffID}},
		}
		manifest := l.blob(oci.MediaTypeImageManifest, l.encode(oci.Manifest{
			Versioned: version, MediaType: oci.MediaTypeImageManifest,
			Config: l.blob(oci.MediaTypeImageConfig, l.encode(config)), Layers: []oci.Descriptor{l.blob(oci.MediaTypeImageLayerGzip, layer)},
		}))
		manifest.Platform = &config.Platform
		index.Manifests = append(index.Manifests, manifest)
	}
	if len(index.Manifests) == 0 {
		return nil, fmt.Errorf("an image needs a Linux platform, and %v has none", targets)
	}
	tagged := l.blob(oci.MediaTypeImageIndex, l.encode(index))
	tagged.Annotations = map[string]string{oci.AnnotationRefName: r.version}
	index.Manifests = []oci.Descriptor{tagged}
	l.members = append(l.members,
		member{oci.ImageIndexFile, 0o644, l.encode(index)},
		member{oci.ImageLayoutFile, 0o644, l.encode(oci.ImageLayout{Version: oci.ImageLayoutVersion})})
	if l.err != nil {
		return nil, l.err
	}
	return pack(imageFile, l.members)
}

// packLayer also returns the digest of the layer before compression, by which an image's config names it.
func packLayer(files []member) (layer []byte, diffID digest.Digest, err error) {
	if layer, err = pack("layer.tar.gz", files); err != nil {
		return nil, "", err
	}
	var plain io.Reader
	if plain, err = gzip.NewReader(bytes.NewReader(layer)); err == nil {
		diffID, err = digest.FromReader(plain)
	}
	return layer, diffID, err
}
