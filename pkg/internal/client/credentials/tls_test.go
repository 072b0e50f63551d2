package credentials_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

// tlsFront stands before Keystone and Neutron with a private CA. At mutualURL it wants a client certificate too.
type tlsFront struct {
	url, mutualURL string
	// files holds one certificate that serves as the CA's, the server's and the client's.
	files map[string]string
}

func startTLS(t *testing.T, cloud *testcloud.Cloud) tlsFront {
	t.Helper()
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
	}
	certificatePEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))})
	keyPEM := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})
	authority := x509.NewCertPool()
	authority.AppendCertsFromPEM(certificatePEM)

	start := func(clients tls.ClientAuthType) string {
		server := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
			service := testcloud.Network
			if strings.HasPrefix(r.In.URL.Path, "/v3") {
				service = testcloud.Identity
			}
			r.SetURL(must(url.Parse(cloud.URL(service))))
		}, Transport: &http.Transport{DisableKeepAlives: true}})
		// In TLS 1.3 the refusal of a client comes after the handshake, and may be lost in a reset.
		server.TLS = &tls.Config{
			Certificates: []tls.Certificate{must(tls.X509KeyPair(certificatePEM, keyPEM))},
			ClientAuth:   clients, ClientCAs: authority, MaxVersion: tls.VersionTLS12,
		}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		return server.URL
	}
	return tlsFront{
		url: start(tls.NoClientCert), mutualURL: start(tls.RequireAndVerifyClientCert),
		files: map[string]string{"ca.pem": string(certificatePEM), "key.pem": string(keyPEM), "both.pem": string(keyPEM) + string(certificatePEM)},
	}
}
