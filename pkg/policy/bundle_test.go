package policy_test

import (
	"bytes"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/config"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func keyPair(t *testing.T) (private, public string) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	privateDER, privateErr := x509.MarshalECPrivateKey(key)
	publicDER, publicErr := x509.MarshalPKIXPublicKey(&key.PublicKey)
	if err := errors.Join(privateErr, publicErr); err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: privateDER})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER}))
}

func archive(t *testing.T, signingKey string, tamper bool) string {
	t.Helper()
	text := rule("r", `findings contains {"subject": {"kind": "Port", "id": "1"}, "message": data.acme.word}`)
	contents := bundle.Bundle{
		Data:    map[string]any{"acme": map[string]any{"word": "bundled"}},
		Modules: []bundle.ModuleFile{{URL: "r.rego", Path: "r.rego", Raw: []byte(text)}},
	}
	if signingKey != "" {
		if err := contents.GenerateSignature(bundle.NewSigningConfig(signingKey, "ES256", ""), "", false); err != nil {
			t.Fatal(err)
		}
	}
	if tamper {
		contents.Modules[0].Raw = []byte(text + "# changed\n")
	}
	var out bytes.Buffer
	if err := bundle.NewWriter(&out).DisableFormat(true).Write(contents); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestBundles(t *testing.T) {
	const verify = "signature: {key: key.pem, algorithm: ES256}"
	private, public := keyPair(t)
	stranger, _ := keyPair(t)

	for settings, contents := range map[string]string{"": archive(t, "", false), verify: archive(t, private, false)} {
		findings := evaluate(t, engine(t, settings, tree{"p": contents, "key.pem": public}, "acme"), twoPorts()).Findings
		if len(findings) != 1 || findings[0].Message != "bundled" {
			t.Errorf("%q: %v", settings, findings)
		}
	}
	for name, files := range map[string]tree{
		"unsigned":           {"p": archive(t, "", false)},
		"another key":        {"p": archive(t, stranger, false)},
		"changed":            {"p": archive(t, private, true)},
		"unsigned directory": {"p/r.rego": rule("r", everyPort)},
	} {
		t.Run(name, func(t *testing.T) {
			files["key.pem"] = public
			_, err := load(t, verify, files)
			wantError(t, err, "requires a valid signature")
		})
	}
	_, err := load(t, "", tree{"p": "not an archive"})
	wantError(t, err, "policy build")
}

func TestABuiltBundleLoadsAsItsDirectoryDoes(t *testing.T) {
	private, public := keyPair(t)
	dir := tree{
		"p/Rule.REGO":     "\ufeff" + strings.ReplaceAll(rule("r", `findings contains {"subject": {"kind": "Port", "id": "1"}, "message": $"{data.acme.a} {data.acme.b}"}`), "\n", "\r\n"),
		"p/r_test.rego":   "package rules.acme.r_test\ntest_it if data.lib.fixture.healthy",
		"p/acme/one.yaml": "a: 12345678901234567890", "p/acme/two.json": `{"b": "<two>"}`,
		"private.pem": private, "claims.json": `{"scope": "prod"}`,
	}.write(t)
	build := func(signing policy.Signing) string {
		built, err := policy.Build(nil, filepath.Join(dir, "p"), signing)
		if err != nil {
			t.Fatal(err)
		}
		return string(built.Archive)
	}
	if first, second := build(policy.Signing{}), build(policy.Signing{}); first != second {
		t.Error("two builds differ")
	}
	signing := policy.Signing{Key: filepath.Join(dir, "private.pem"), Algorithm: "ES256", Claims: filepath.Join(dir, "claims.json")}
	files := tree{"p": build(signing), "key.pem": public}
	findings := evaluate(t, engine(t, "signature: {key: key.pem, algorithm: ES256, scope: prod}", files, "acme"), twoPorts()).Findings
	if len(findings) != 1 || findings[0].Message != "12345678901234567890 <two>" {
		t.Errorf("%v", findings)
	}
	_, err := load(t, "signature: {key: key.pem, algorithm: ES256, scope: test}", files)
	wantError(t, err, "scope")
	_, err = policy.Build(nil, filepath.Join(dir, "p"), policy.Signing{Key: signing.Key})
	wantError(t, err, "--signing-alg ES256")
	_, err = policy.Build(nil, tree{"r.rego": rule("r", "findings contains 1 if input.openstack.prots")}.write(t), policy.Signing{})
	wantError(t, err, `"ports"`)
}

func TestABundleDeclaresTheListsThatItReads(t *testing.T) {
	certificates, unread := config.Resource{Group: "cert-manager.io", Resource: "certificates"}, config.Resource{Resource: "pods"}
	private, public := keyPair(t)
	dir := tree{"r.rego": rule("r", "findings contains 1 if some _ in input.kubernetes.certificates"), "key.pem": private}.write(t)
	built, err := policy.Build(&config.Config{Collect: []config.Resource{unread, certificates}}, dir, policy.Signing{Key: filepath.Join(dir, "key.pem"), Algorithm: "ES256"})
	if err != nil {
		t.Fatal(err)
	}
	for _, settings := range []string{"", "signature: {key: key.pem, algorithm: ES256}", "collect: [{group: cert-manager.io, resource: certificates}]"} {
		catalog, err := load(t, settings, tree{"p": string(built.Archive), "key.pem": public})
		if err != nil || !slices.Equal(catalog.Collect(), []config.Resource{certificates}) {
			t.Fatalf("with the config %q: %v", settings, err)
		}
	}
	_, err = load(t, "collect: [{group: other.io, resource: certificates}]", tree{"p": string(built.Archive)})
	wantError(t, err, "something else as kubernetes.certificates")
	for entry, want := range map[string]string{
		`{"resource": "secrets"}`: "never collects Secrets", `{"service": "key-manager", "path": "secrets", "key": "secrets"}`: "key-manager", `"pods"`: "manifest",
	} {
		_, err = load(t, "", tree{"p": tree{"a.rego": "package a", ".manifest": `{"metadata": {"kubectl-openstack": {"collect": [` + entry + `]}}}`}.pack(t)})
		wantError(t, err, want)
	}
}
