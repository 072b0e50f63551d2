package credentials_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
)

// Load only reads files, so no vendor is contacted.
func TestAVendorsProfileSuppliesTheAddress(t *testing.T) {
	dir := t.TempDir()
	text := "clouds: {c: {profile: otc, auth: {username: u, password: p, project_id: i, user_domain_name: d}}}"
	if err := os.WriteFile(filepath.Join(dir, "clouds.yaml"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for asked, region := range map[string]string{"": "eu-de", "eu-nl": "eu-nl"} {
		config, err := credentials.Load(credentials.Options{Cloud: "c", Region: asked, Folders: []string{dir}})
		if err != nil || config.Region != region || config.Auth.IdentityEndpoint != "https://iam."+region+".otc.t-systems.com/v3" {
			t.Errorf("region %q: %s in %s, %v", asked, config.Auth.IdentityEndpoint, config.Region, err)
		}
	}
}
