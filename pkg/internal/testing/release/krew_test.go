package release_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestTheKrewTemplateSaysWhatGoReleaserBuilds(t *testing.T) {
	read := func(name string, out any) {
		text, err := os.ReadFile(filepath.Join(testcloud.Root, name))
		if err == nil {
			text = regexp.MustCompile(`{{ addURIAndSha (".*") .TagName }}`).ReplaceAll(text, []byte("uri: $1"))
			err = yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "{{ .TagName }}", "v1")), out)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	var template struct {
		Spec struct {
			Homepage, Description, Caveats string
			Short                          string `yaml:"shortDescription"`
			Platforms                      []struct{ URI string }
		}
	}
	var settings struct {
		Builds []struct{ ID string }
		Krews  []struct {
			Homepage, Description, Caveats string
			Short                          string `yaml:"short_description"`
		}
	}
	read(".krew.yaml", &template)
	read("krew/goreleaser.yaml", &settings)
	spec, krew := template.Spec, settings.Krews[0]
	got, want := []string{spec.Homepage, spec.Short, spec.Description, spec.Caveats}, []string{krew.Homepage, krew.Short, krew.Description, krew.Caveats}
	for _, platform := range spec.Platforms {
		got = append(got, strings.TrimSuffix(strings.TrimSuffix(platform.URI, ".zip"), ".tar.gz"))
	}
	for _, build := range settings.Builds {
		want = append(want, krew.Homepage+"/releases/download/v1/kubectl-openstack_v1_"+build.ID)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
