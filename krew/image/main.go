// Command image packs built programs into an OCI archive, with one image for each. It needs no Docker daemon.
// Run it from the repository's root.
package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	_ "crypto/sha256" // The digests need it.
	"debug/buildinfo"
	"encoding/json"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path"
	"time"

	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the image's tag")
	authorities := flag.String("authorities", "", "the file of CA certificates")
	out := flag.String("out", "", "the file to write")
	flag.Parse()
	l := &layout{}
	shared := []member{{"LICENSE", 0o644, l.read("LICENSE")}, {"etc/ssl/certs/ca-certificates.crt", 0o644, l.read(*authorities)}}
	var images []oci.Descriptor
	for _, program := range flag.Args() {
		images = append(images, l.image(*version, l.architecture(program), append([]member{{"kubectl-openstack", 0o755, l.read(program)}}, shared...)))
	}
	archive := l.archive(*version, images)
	if l.err != nil {
		log.Fatal(l.err)
	}
	if err := os.WriteFile(*out, archive, 0o644); err != nil {
		log.Fatal(err)
	}
}

// member is a file in an archive. Nothing in it comes from the building machine but its content.
type member struct {
	name    string
	mode    int64
	content []byte
}

var (
	modified = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	schema   = specs.Versioned{SchemaVersion: 2}
)

// layout collects the files of an OCI archive. Its errors are kept for the end.
type layout struct {
	members []member
	err     error
}

func (l *layout) note(errs ...error) { l.err = errors.Join(l.err, errors.Join(errs...)) }

func (l *layout) read(file string) []byte {
	content, err := os.ReadFile(file)
	l.note(err)
	return content
}

func (l *layout) encode(value any) []byte {
	text, err := json.Marshal(value)
	l.note(err)
	return text
}

func (l *layout) architecture(program string) string {
	info, err := buildinfo.ReadFile(program)
	if l.note(err); err == nil {
		for _, setting := range info.Settings {
			if setting.Key == "GOARCH" {
				return setting.Value
			}
		}
	}
	return ""
}

func (l *layout) blob(mediaType string, content []byte) oci.Descriptor {
	sum := digest.FromBytes(content)
	l.members = append(l.members, member{path.Join(oci.ImageBlobsDir, sum.Algorithm().String(), sum.Encoded()), 0o644, content})
	return oci.Descriptor{MediaType: mediaType, Digest: sum, Size: int64(len(content))}
}

func (l *layout) image(version, architecture string, files []member) oci.Descriptor {
	layer, diffID := l.pack(files)
	config := oci.Image{
		Created: &modified, Platform: oci.Platform{OS: "linux", Architecture: architecture},
		Config: oci.ImageConfig{User: "65532:65532", Entrypoint: []string{"/kubectl-openstack"}, Labels: map[string]string{oci.AnnotationVersion: version}},
		RootFS: oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{diffID}},
	}
	manifest := l.blob(oci.MediaTypeImageManifest, l.encode(oci.Manifest{
		Versioned: schema, MediaType: oci.MediaTypeImageManifest,
		Config: l.blob(oci.MediaTypeImageConfig, l.encode(config)), Layers: []oci.Descriptor{l.blob(oci.MediaTypeImageLayerGzip, layer)},
	}))
	manifest.Platform = &config.Platform
	return manifest
}

func (l *layout) archive(version string, images []oci.Descriptor) []byte {
	index := oci.Index{Versioned: schema, MediaType: oci.MediaTypeImageIndex, Manifests: images}
	tagged := l.blob(oci.MediaTypeImageIndex, l.encode(index))
	tagged.Annotations = map[string]string{oci.AnnotationRefName: version}
	index.Manifests = []oci.Descriptor{tagged}
	packed, _ := l.pack(append(l.members,
		member{oci.ImageIndexFile, 0o644, l.encode(index)},
		member{oci.ImageLayoutFile, 0o644, l.encode(oci.ImageLayout{Version: oci.ImageLayoutVersion})}))
	return packed
}

// pack returns a gzipped tar file, and its digest before compression, by which an image's config names a layer.
func (l *layout) pack(files []member) ([]byte, digest.Digest) {
	var out bytes.Buffer
	compressed, plain := gzip.NewWriter(&out), digest.Canonical.Digester()
	archive := tar.NewWriter(io.MultiWriter(compressed, plain.Hash()))
	for _, file := range files {
		l.note(archive.WriteHeader(&tar.Header{Name: file.name, Mode: file.mode, Size: int64(len(file.content)), ModTime: modified}))
		_, err := archive.Write(file.content)
		l.note(err)
	}
	l.note(archive.Close(), compressed.Close())
	return out.Bytes(), plain.Digest()
}
