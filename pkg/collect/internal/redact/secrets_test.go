package redact

import (
	"strings"
	"testing"
)

// Each text hides the secret Hunter2x.
var textsWithASecret = map[string]string{
	"password=Hunter2x":                                  "password=[redacted]",
	"db password: Hunter2x, port 5":                      "db password: [redacted], port 5",
	"DB_PASS = 'a Hunter2x' ok":                          "DB_PASS = '[redacted]' ok",
	"kubeadm join 10.0.0.1:6443 --token Hunter2x --v 2":  "kubeadm join 10.0.0.1:6443 --token [redacted] --v 2",
	"https://h/c?sv=1&sig=Hunter2x&se=2":                 "https://h/c?sv=1&sig=[redacted]&se=2",
	"https://h/c?temp_url_sig=Hunter2x":                  "https://h/c?temp_url_sig=[redacted]",
	"AccountName=a;AccountKey=Hunter2x;Suffix=b":         "AccountName=a;AccountKey=[redacted];Suffix=b",
	"redis://:Hunter2x@h":                                "redis://:[redacted]@h",
	"mysql://u:a@Hunter2x@h/db":                          "mysql://u:[redacted]@h/db",
	"Basic Hunter2x":                                     "Basic [redacted]",
	"sent Authorization: Bearer Hunter2x, got 401":       "sent Authorization: Bearer [redacted], got 401",
	"X-Auth-Token: gAAAAHunter2x was refused":            "X-Auth-Token: [redacted] was refused",
	`{"user": "u", "password": "a \" Hunter2x"} got 400`: `{"user": "u", "password": "[redacted]"} got 400`,
	`"{\"secret\":\"Hunter2x\",\"a\":1}"`:                `"{\"secret\":\"[redacted]\",\"a\":1}"`,
	"{'adminPass': 'Hunter2x', 'name': 'n'}":             "{'adminPass': '[redacted]', 'name': 'n'}",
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
