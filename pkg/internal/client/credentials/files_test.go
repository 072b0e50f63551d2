package credentials_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/credentials"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
)

func unchanged(text string) string { return text }

func load(t *testing.T, text string) (openstack.Config, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, dir, map[string]string{"clouds.yaml": text}, unchanged)
	return credentials.Load(credentials.Options{Folders: []string{dir}})
}

func withPassword(value string) string {
	return "clouds:\n  c:\n    auth:\n      auth_url: https://keystone.invalid\n      username: u\n      password: " + value + "\n"
}

func TestPasswordsStayAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"0123": "0123", "1e3": "1e3", "yes": "yes", "12:30": "12:30", "2020-01-02": "2020-01-02", "1_000": "1_000",
		`" a b "`: " a b ", "a#b # note": "a#b", "pässwörd": "pässwörd", "|\n        block": "block",
	} {
		if config, err := load(t, withPassword(typed)); config.Auth.Password != want {
			t.Errorf("%s: got %q, %v", typed, config.Auth.Password, err)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := withPassword("pässwörd")
	for name, text := range map[string]string{
		"CRLF and a mark": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)),
		"markers":         "# saved\n---\n" + clean + "...\n---\n",
		"repeated key":    withPassword("old") + "      password: pässwörd",
		"JSON with tabs":  "{\n\t\"clouds\": {\"c\": {\n\t\t\"auth\": {\"auth_url\": \"https://keystone.invalid\", \"username\": \"u\", \"password\": \"p\\u00e4sswörd\"}}}}",
	} {
		if config, err := load(t, text); config.Auth.Password != "pässwörd" {
			t.Errorf("%s: got %q, %v", name, config.Auth.Password, err)
		}
	}
	if _, err := load(t, clean+"---\n"+clean); err == nil {
		t.Error("a second document was ignored")
	}
}

func TestPastedFileNamesWhatIsWrong(t *testing.T) {
	clean := withPassword("p")
	for want, text := range map[string]string{
		"nothing around": "```yaml\n" + clean + "```\n",
		"plain spaces":   strings.Replace(clean, "auth_url: ", "auth_url:\u00a0", 1),
		"not tabs":       strings.ReplaceAll(clean, "  ", "\t"),
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestPasscodesAndTrustsReachKeystone(t *testing.T) {
	for extra, want := range map[string]string{
		"passcode: 012345\n    auth_type: v3totp":        `"methods":["totp"],"totp":{"user":{"domain":{"id":"default"},"name":"u","passcode":"012345"`,
		"passcode: 012345\n    auth_type: v3multifactor": `"methods":["password","totp"]`,
		"trust_id: t\n      project_id: ignored":         `"scope":{"OS-TRUST:trust":{"id":"t"}}`,
	} {
		auth := must(load(t, withPassword("p")+"      "+extra)).Auth
		body := must(json.Marshal(must(auth.ToTokenV3CreateMap(must(auth.ToTokenV3ScopeMap())))))
		if !strings.Contains(string(body), want) {
			t.Errorf("got %s, want %s", body, want)
		}
	}
}

func TestClusterNeverNamesALocalFileOrBorrowsAPassword(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, map[string]string{"local.pem": "reading this would be an error"}, unchanged)
	local := filepath.Join(dir, "local.pem")
	var asked []string
	found := credentials.InCluster{
		Origin:     "the Secret",
		CloudsYAML: []byte(withPassword("p") + "    cacert: " + local + "\n    verify: " + local + "\n    cert: " + local),
		Settings:   map[string]string{"key": local},
		Mounted: func(path string) ([]byte, error) {
			asked = append(asked, path)
			return nil, errors.New("not in the cluster")
		},
	}
	config, err := credentials.FromCluster(found, credentials.Options{})
	if err != nil || config.TLS.RootCAs != nil || config.TLS.Certificates != nil || config.TLS.InsecureSkipVerify || len(asked) != 3 {
		t.Errorf("got %+v, %v after asking the cluster for %q", config.TLS, err, asked)
	}

	found.CloudsYAML = []byte(withPassword(""))
	_, err = credentials.FromCluster(found, credentials.Options{Environ: []string{"OS_PASSWORD=mine"}, AskPassword: answer("mine")})
	if err == nil || !strings.Contains(err.Error(), "the Secret: the password is missing") {
		t.Errorf("got %v", err)
	}
}

func FuzzCloudsYAML(f *testing.F) {
	f.Add(withPassword("p") + "    regions: [a, {name: b, values: {verify: no}}]")
	f.Add("clouds: &a {c: *a}")
	f.Fuzz(func(t *testing.T, text string) {
		config, err := credentials.FromCluster(credentials.InCluster{CloudsYAML: []byte(text)}, credentials.Options{})
		if (err == nil) != (config.Auth.IdentityEndpoint != "") {
			t.Errorf("got %+v, %v", config, err)
		}
	})
}
