package testcloud

import (
	"encoding/pem"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"
)

// The lab's fixed, public credentials.
const (
	password                    = "lab-password"
	applicationCredentialID     = "6c61622d6170706372656400000000aa"
	applicationCredentialSecret = "lab-secret"
	viewerToken                 = "lab-viewer-token"
	adminToken                  = "lab-admin-token"
	region                      = "RegionOne"
)

func (c *Cloud) writeConfigs(credentialID string) {
	c.t.Helper()
	dir := c.t.TempDir()
	c.CloudsYAML, c.Kubeconfig = filepath.Join(dir, "clouds.yaml"), filepath.Join(dir, "kubeconfig")
	for path, document := range map[string]Object{c.CloudsYAML: c.cloudsYAML(credentialID), c.Kubeconfig: c.kubeconfig()} {
		text, err := yaml.Marshal(document)
		if err == nil {
			err = os.WriteFile(path, text, 0o600)
		}
		if err != nil {
			c.t.Fatal(err)
		}
	}
}

func (c *Cloud) cloudsYAML(credentialID string) Object {
	authURL := c.URL(Identity) + "/v3"
	clouds := Object{"lab-appcred": Object{
		"region_name": region, "identity_api_version": 3, "auth_type": "v3applicationcredential",
		"auth": Object{"auth_url": authURL, "application_credential_id": credentialID, "application_credential_secret": applicationCredentialSecret},
	}}
	for name, user := range users {
		clouds[name] = Object{"region_name": region, "identity_api_version": 3, "auth": Object{
			"auth_url": authURL, "username": name, "password": password, "project_name": user.project,
			"user_domain_name": "Default", "project_domain_name": "Default",
		}}
	}
	return Object{"clouds": clouds}
}

func (c *Cloud) kubeconfig() Object {
	var clusters []Object
	contexts := []Object{{"name": "alpha-viewer", "context": Object{"cluster": "alpha", "user": "viewer"}}}
	for _, name := range slices.Sorted(maps.Keys(c.servers)) {
		if certificate := c.servers[name].Certificate(); certificate != nil {
			authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})
			clusters = append(clusters, Object{"name": name, "cluster": Object{"server": c.URL(name), "certificate-authority-data": authority}})
			contexts = append(contexts, Object{"name": name, "context": Object{"cluster": name, "user": "admin"}})
		}
	}
	return Object{
		"apiVersion": "v1", "kind": "Config", "current-context": "alpha", "clusters": clusters, "contexts": contexts,
		"users": []Object{{"name": "admin", "user": Object{"token": adminToken}}, {"name": "viewer", "user": Object{"token": viewerToken}}},
	}
}
