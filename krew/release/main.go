// Command release builds the archives that .krew.yaml names, their checksums
// and the krew manifest, or the container image, without any download.
// Run it from the repository's root.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/yaml"
)

const (
	templateFile    = ".krew.yaml"
	shimFile        = "krew/kubectl_complete-openstack"
	mainPackage     = "./cmd/kubectl-openstack"
	versionVariable = "github.com/kubectl-openstack/kubectl-openstack/pkg/cli.version"
)

type release struct {
	root, out, version string
	// authorities, if set, names a file of CA certificates. The container image is then built in place of the archives.
	authorities string
	// platforms holds OS/ARCH names; none means all.
	platforms []string
	compile   func(target platform, version string) ([]byte, error)
}

func main() {
	tag := flag.String("version", "", "the release's tag, such as v1.2.3")
	out := flag.String("out", "dist", "the directory to write")
	authorities := flag.String("image-with", "", "build the container image, with the CA certificates in this file")
	flag.Parse()
	if err := (release{root: ".", out: *out, version: *tag, authorities: *authorities, platforms: flag.Args(), compile: compile}).write(); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func (r release) write() error {
	if _, err := version.ParseSemantic(r.version); err != nil || !strings.HasPrefix(r.version, "v") {
		return fmt.Errorf("krew needs a version such as v1.2.3, not %q", r.version)
	}
	text, err := os.ReadFile(filepath.Join(r.root, templateFile))
	if err != nil {
		return err
	}
	plugin, err := render(string(text), r.version)
	if err != nil {
		return fmt.Errorf("%s: %w", templateFile, err)
	}
	if plugin.Spec.Platforms, err = choose(plugin.Spec.Platforms, r.platforms); err != nil {
		return err
	}

	if r.authorities != "" {
		image, err := r.image(plugin.Spec.Platforms)
		if err != nil {
			return err
		}
		return r.save(imageFile, image)
	}

	var checksums []byte
	for i := range plugin.Spec.Platforms {
		target := &plugin.Spec.Platforms[i]
		archive, err := r.archive(*target)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		if err := r.save(target.archive(), archive); err != nil {
			return err
		}
		target.SHA256 = fmt.Sprintf("%x", sha256.Sum256(archive))
		checksums = fmt.Appendf(checksums, "%s  %s\n", target.SHA256, target.archive())
	}
	if err := r.save("checksums.txt", checksums); err != nil {
		return err
	}
	rendered, err := yaml.Marshal(plugin)
	if err != nil {
		return err
	}
	return r.save(plugin.Metadata.Name+".yaml", rendered)
}

func (r release) archive(target platform) ([]byte, error) {
	program, err := r.compile(target, r.version)
	if err != nil {
		return nil, err
	}
	extras := []member{{name: "LICENSE", mode: 0o644}}
	if target.os() != "windows" {
		extras = append(extras, member{name: shimFile, mode: 0o755})
	}
	members := []member{{target.Bin, 0o755, program}}
	for _, extra := range extras {
		content, err := os.ReadFile(filepath.Join(r.root, extra.name))
		if err != nil {
			return nil, err
		}
		members = append(members, member{filepath.Base(extra.name), extra.mode, content})
	}
	return pack(target.archive(), members)
}

func (r release) save(name string, content []byte) error {
	if err := os.MkdirAll(r.out, 0o755); err != nil {
		return err
	}
	path := filepath.Join(r.out, name)
	fmt.Println(path)
	return os.WriteFile(path, content, 0o644)
}

// compile builds a static program whose bytes depend only on the source, the version and the Go release.
func compile(target platform, version string) ([]byte, error) {
	scratch, err := os.MkdirTemp("", "release")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	program := filepath.Join(scratch, target.Bin)
	build := exec.CommandContext(context.Background(), "go", "build", "-trimpath", "-buildvcs=false",
		"-ldflags", fmt.Sprintf("-s -w -buildid= -X %s=%s", versionVariable, version), "-o", program, mainPackage)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+target.os(), "GOARCH="+target.arch(),
		"GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
	build.Stdout, build.Stderr = os.Stderr, os.Stderr
	if err := build.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return os.ReadFile(program)
}
