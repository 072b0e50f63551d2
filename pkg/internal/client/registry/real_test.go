//go:build e2e

package registry_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// The registry's one user, with the bcrypt hash of the password.
const login, htpasswd = "author:test-password", "author:$2b$04$abcdefghijklmnopqrstuuobFaEJANklW4I6zZpcLRbXjrME4Qa2m"

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

// startRegistry runs Debian's docker-registry on loopback, and returns its address.
func startRegistry(t *testing.T, dir string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()
	write(t, filepath.Join(dir, "htpasswd"), htpasswd)
	write(t, filepath.Join(dir, "registry.yaml"), fmt.Sprintf(`version: 0.1
storage: {filesystem: {rootdirectory: %[1]s/storage}}
auth: {htpasswd: {realm: test, path: %[1]s/htpasswd}}
http: {addr: %[2]q}`, dir, address))
	server := exec.CommandContext(t.Context(), "docker-registry", "serve", filepath.Join(dir, "registry.yaml"))
	if err := server.Start(); err != nil {
		t.Fatalf("%v; install Debian's docker-registry", err)
	}
	t.Cleanup(func() { _ = server.Wait() })
	for range 600 {
		if connection, err := net.Dial("tcp", address); err == nil {
			_ = connection.Close()
			return address
		}
		time.Sleep(100 * time.Millisecond)
	}
	t.Fatal("the registry does not listen")
	return ""
}

func TestBundlesInARealRegistry(t *testing.T) {
	dir := t.TempDir()
	address := startRegistry(t, dir)
	tagged := "oci://" + address + "/acme/policies:v1"
	run := func(code int, want string, args ...string) string {
		t.Helper()
		var stdout, stderr strings.Builder
		command := exec.CommandContext(t.Context(), scenario.Binary(t), args...)
		command.Dir, command.Env, command.Stdout, command.Stderr = dir, []string{"HOME=" + dir, "DOCKER_CONFIG=" + dir}, &stdout, &stderr
		if _ = command.Run(); command.ProcessState.ExitCode() != code || !strings.Contains(stdout.String()+stderr.String(), want) {
			t.Fatalf("%v: %v, want exit %d and %q:\n%s%s", args, command.ProcessState, code, want, &stdout, &stderr)
		}
		return strings.TrimSpace(stdout.String())
	}
	example := filepath.Join(testcloud.Root, "docs", "example", "acme")
	run(1, "docker login "+address, "policy", "push", example, tagged)
	write(t, filepath.Join(dir, "config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, address, base64.StdEncoding.EncodeToString([]byte(login))))
	run(1, "does not have it", "check", "--demo", "--policy", tagged)

	unsigned := run(0, "@sha256:", "policy", "push", example, tagged)
	run(0, "Wrote", "policy", "build", example, "--out", "acme.tar.gz")
	run(0, unsigned, "policy", "push", "acme.tar.gz", tagged)
	run(3, "acme/vip-pair", "check", "--demo", "--policy", tagged)

	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	public, _ := x509.MarshalPKIXPublicKey(&key.PublicKey)
	write(t, filepath.Join(dir, "private.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	write(t, filepath.Join(dir, "public.pem"), string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: public})))
	write(t, filepath.Join(dir, "signed.yaml"), fmt.Sprintf("signature: {key: public.pem}\npolicies: [%q]", tagged))
	run(1, "requires a valid signature", "policy", "list", "--config", "signed.yaml")

	// The tag moves, and the digest does not.
	run(0, "Wrote", "policy", "new", "other/rule", "--dir", "other")
	run(0, "@sha256:", "policy", "push", "other", tagged, "--signing-key", "private.pem")
	run(0, "other/rule", "policy", "list", "--config", "signed.yaml")
	run(0, "acme/anti-affinity", "policy", "list", "--policy", unsigned)
}
