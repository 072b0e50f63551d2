package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"
)

func stubbed(t *testing.T, version string, platforms ...string) release {
	t.Helper()
	return release{
		root: "../..", out: t.TempDir(), version: version, platforms: platforms,
		compile: func(target platform, version string) ([]byte, error) { return fmt.Append(nil, target, version), nil },
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func written(t *testing.T, r release) (plugin manifest, read func(name string) []byte) {
	t.Helper()
	if err := r.write(); err != nil {
		t.Fatal(err)
	}
	read = func(name string) []byte { return must(os.ReadFile(filepath.Join(r.out, name))) }
	if err := yaml.UnmarshalStrict(read("openstack.yaml"), &plugin); err != nil {
		t.Fatal(err)
	}
	return plugin, read
}

func listing(name string, archive []byte) (lines []string) {
	if strings.HasSuffix(name, ".zip") {
		for _, file := range must(zip.NewReader(bytes.NewReader(archive), int64(len(archive)))).File {
			lines = append(lines, fmt.Sprintf("%s %o %d", file.Name, file.Mode(), file.Modified.Year()))
		}
		return lines
	}
	files := tar.NewReader(must(gzip.NewReader(bytes.NewReader(archive))))
	for {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return lines
		}
		lines = append(lines, fmt.Sprintf("%s %o %d", must(header, err).Name, header.Mode, header.ModTime.UTC().Year()))
	}
}

func TestEveryPlatformHasItsArchiveAndChecksum(t *testing.T) {
	plugin, read := written(t, stubbed(t, "v1.2.3"))

	got, checksums := map[string][]string{}, ""
	for _, target := range plugin.Spec.Platforms {
		archive := read(target.archive())
		got[target.String()+" "+target.archive()] = listing(target.archive(), archive)
		sum := fmt.Sprintf("%x", sha256.Sum256(archive))
		checksums += sum + "  " + target.archive() + "\n"
		if target.SHA256 != sum {
			t.Errorf("%s: the manifest has %s, the archive %s", target, target.SHA256, sum)
		}
	}
	unix := []string{"kubectl-openstack 755 2000", "LICENSE 644 2000", "kubectl_complete-openstack 755 2000"}
	want := map[string][]string{
		"linux/amd64 kubectl-openstack_v1.2.3_linux_amd64.tar.gz":   unix,
		"linux/arm64 kubectl-openstack_v1.2.3_linux_arm64.tar.gz":   unix,
		"darwin/amd64 kubectl-openstack_v1.2.3_darwin_amd64.tar.gz": unix,
		"darwin/arm64 kubectl-openstack_v1.2.3_darwin_arm64.tar.gz": unix,
		"windows/amd64 kubectl-openstack_v1.2.3_windows_amd64.zip":  {"kubectl-openstack.exe 755 2000", "LICENSE 644 2000"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(checksums, string(read("checksums.txt"))); diff != "" {
		t.Error(diff)
	}
}

func TestTheManifestNamesOnlyWhatWasBuilt(t *testing.T) {
	plugin, _ := written(t, stubbed(t, "v1.2.3-rc.1", "darwin/arm64"))
	if got := fmt.Sprint(plugin.Spec.Version, plugin.Spec.Platforms); got != "v1.2.3-rc.1[darwin/arm64]" {
		t.Errorf("got %s", got)
	}
}

func TestBadInputWritesNothing(t *testing.T) {
	for want, bad := range map[string]release{
		`not "1.2.3"`:             stubbed(t, "1.2.3"),
		`not "vnext"`:             stubbed(t, "vnext"),
		"choose from linux/amd64": stubbed(t, "v1.2.3", "plan9/386"),
	} {
		if err := bad.write(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if files := must(os.ReadDir(bad.out)); len(files) > 0 {
			t.Errorf("%s: wrote %v", want, files)
		}
	}
}
