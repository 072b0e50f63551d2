package release_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// noisyRule has so many findings that watch omits some, which makes every metric appear.
const noisyRule = `# METADATA
# title: Noisy
# custom: {severity: warning}
package rules.release.noisy

findings contains {"subject": {"kind": "Thing", "name": $"thing-{n}"}, "message": "is noisy"} if some n in numbers.range(1, 60)
`

// metrics lists what watch serves, which includes the gauges of check. Each label has its own line, so that a metric can gain one.
func metrics(t *testing.T) (offered []string) {
	t.Helper()
	policy := filepath.Join(t.TempDir(), "noisy.rego")
	check(t, os.WriteFile(policy, []byte(noisyRule), 0o600))
	free, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	check(t, free.Close())

	world := scenario.Fake(t, testcloud.Options{})
	watch := world.Command("watch", "--apply", "--listen", free.Addr().String(), "--policy", policy, "--rule", "release/noisy")
	watch.Stderr = t.Output()
	check(t, watch.Start())
	t.Cleanup(func() { _ = watch.Wait() })
	world.Await("the first check of watch", func() bool {
		offered = scrape(t, "http://"+free.Addr().String()+"/metrics")
		return slices.Contains(offered, "metric kubectl_openstack_finding GAUGE") && slices.Contains(offered, "metric kubectl_openstack_findings GAUGE")
	})
	return offered
}

// scrape is empty until the server listens.
func scrape(t *testing.T, url string) (offered []string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(response.Body)
	check(t, err)
	for name, family := range families {
		if strings.HasPrefix(name, "kubectl_openstack_") {
			metric := fmt.Sprintf("metric %s %s", name, family.GetType())
			offered = append(offered, metric)
			for _, label := range family.GetMetric()[0].GetLabel() {
				offered = append(offered, metric+" "+label.GetName())
			}
		}
	}
	return offered
}

func chartValues(t *testing.T) []string {
	t.Helper()
	var values any
	check(t, yaml.Unmarshal(read(t, inRepository("docs/deploy/chart/values.yaml")), &values))
	return valuePaths("chart ", values)
}

func valuePaths(path string, value any) (offered []string) {
	children, _ := value.(map[string]any)
	for name, child := range children {
		offered = append(append(offered, path+"."+name), valuePaths(path+"."+name, child)...)
	}
	return offered
}

var alertName = regexp.MustCompile(`(?m)^ *- alert: (\w+)$`)

// alerts lists the names that users route and silence by.
func alerts(t *testing.T) (offered []string) {
	t.Helper()
	for _, alert := range alertName.FindAllSubmatch(read(t, inRepository("docs/deploy/chart/files/alerts.yaml")), -1) {
		offered = append(offered, "alert "+string(alert[1]))
	}
	return offered
}
