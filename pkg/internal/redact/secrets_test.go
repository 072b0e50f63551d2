package redact

import (
	"strings"
	"testing"
)

// Each text hides the secret Hunter2x.
var textsWithASecret = map[string]string{
	"password=Hunter2x":                                  "password=[redacted]",
	"db password: Hunter2x, port 5":                      "db password: [redacted]",
	"DB_PASS = 'a Hunter2x' ok":                          "DB_PASS = '[redacted]' ok",
	"kubeadm join 10.0.0.1:6443 --token Hunter2x --v 2":  "kubeadm join 10.0.0.1:6443 --token [redacted] --v 2",
	"https://h/c?sv=1&sig=Hunter2x&se=2":                 "https://h/c?sv=1&sig=[redacted]&se=2",
	"https://h/c?temp_url_sig=Hunter2x":                  "https://h/c?temp_url_sig=[redacted]",
	"AccountName=a;AccountKey=Hunter2x;Suffix=b":         "AccountName=a;AccountKey=[redacted]",
	"redis://:Hunter2x@h":                                "redis://:[redacted]@h",
	"mysql://u:a@Hunter2x@h/db":                          "mysql://u:[redacted]@h/db",
	"Basic Hunter2x":                                     "Basic [redacted]",
	"sent Authorization: Bearer Hunter2x, got 401":       "sent Authorization: Bearer [redacted], got 401",
	"X-Auth-Token: gAAAAHunter2x was refused":            "X-Auth-Token: [redacted] was refused",
	`{"user": "u", "password": "a \" Hunter2x"} got 400`: `{"user": "u", "password": "[redacted]"} got 400`,
	`"{\"secret\":\"Hunter2x\",\"a\":1}"`:                `"{\"secret\":\"[redacted]\",\"a\":1}"`,
	"{'adminPass': 'Hunter2x', 'name': 'n'}":             "{'adminPass': '[redacted]', 'name': 'n'}",
	"password=ab;Hunter2x":                               "password=[redacted]",
	"password: two Hunter2x\nnext":                       "password: [redacted]\nnext",
	"secret: correct Hunter2x":                           "secret: [redacted]",
	"token=a,Hunter2x failed":                            "token=[redacted] failed",
	"password => Hunter2x":                               "password => [redacted]",
	`password="a Hunter2x`:                               "password=[redacted]",
	"the password is Hunter2x now":                       "the password is [redacted] now",
	"curl -u admin:Hunter2x h":                           "curl -u admin:[redacted] h",
	"curl --user 'admin:a Hunter2x' h":                   "curl --user 'admin:[redacted]' h",
	"mysql -u root -pHunter2x db":                        "mysql -u root -p[redacted] db",
	"http://svc:ab/Hunter2x@proxy":                       "http://svc:[redacted]@proxy",
	"https://Hunter2x@git/r":                             "https://[redacted]@git/r",
	"dsn user:Hunter2x@tcp(db)/d":                        "dsn user:[redacted]@tcp(db)/d",
	"run --key=Hunter2x now":                             "run --key=[redacted] now",
	"<password>a Hunter2x</password>":                    "<password>[redacted]</password>",
	"token abcdef.Hunter2x expired":                      "token [redacted] expired",
	"sent gAAAAAHunter2x once":                           "sent [redacted] once",
	"{'password': u'Hunter2x'}":                          "{'password': u'[redacted]'}",
	"https://hooks.slack.com/services/T0/B0/Hunter2x":    "https://hooks.slack.com/[redacted]",
	"used wJ4rXU9nF/K7MD3NGHunter2xbPxRf1CY here":        "used [redacted] here",
	"secretName: a, password: Hunter2x":                  "secretName: a, password: [redacted]",
	"key -----BEGIN RSA PRIVATE KEY-----\nHunter2x":      "key [redacted]",
}

func TestMaskHidesOnlyTheSecret(t *testing.T) {
	for text, want := range textsWithASecret {
		if got := Mask(text); got != want || !SecretText(text) {
			t.Errorf("%q: got %q and SecretText %v, want %q", text, got, SecretText(text), want)
		}
	}
}

func TestMaskKeepsWhatRulesReadAndQuote(t *testing.T) {
	for _, text := range []string{
		"Kubernetes external service secrets/token from cluster basic",
		"Floating IP for Kubernetes external service default/basic from cluster kubernetes",
		"Security Group for default/password-reset Service LoadBalancer in cluster prod",
		"Created by cluster-api-provider-openstack cluster default-secret",
		`MountVolume.SetUp failed for volume "a" : secret "cloud-config" not found`,
		"failed to get token: connection refused",
		"Unauthorized: The request you have made requires authentication.",
		`{"type": "PolicyNotAuthorized", "message": "rule:create_port is disallowed by policy"}`,
		`Get "http://127.0.0.1:9876/v2.0/lbaas/loadbalancers?name=a": context deadline exceeded`,
		"pulling registry:5000/csi@sha256:0123456789abcdef0123456789abcdef and csi:v1.2@sha256:0123456789abcdef",
		"Quota exceeded in project 4DA1CF2C60F048CEA15356E494EAB304: OpenStackMachineV1Beta1Template, HTTPSConnectionPool, ExternalIpAddressExhausted",
		"0/3 nodes have the taint {key: value}; the token has expired, ask admin@example.org",
		"kubectl-openstack-quarantine-0123abcd=20270102T125430Z", "kube_service_Eu1PrdK8sV2xQ7zA9_a_b", "Kubernetes external service a/b from cluster Eu1PrdK8sV2xQ7zA9",
		"Basic network", "the flag --token is required",
		"secretName: cloud-config, bypass=yes, basic authentication is off",
	} {
		if got := Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func FuzzMask(f *testing.F) {
	for text := range textsWithASecret {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := Mask(text); got != text && (!strings.Contains(got, Hidden) || !SecretText(text)) {
			t.Errorf("%q became %q", text, got)
		}
	})
}
