package views

import (
	"fmt"
	"strings"
	"testing"
)

func TestKubectlsSpellings(t *testing.T) {
	for typed, want := range map[string]string{
		"svc/checkout -n shop":                "[{Service shop/checkout }]",
		"service checkout cart -n shop":       "[{Service shop/checkout } {Service shop/cart }]",
		"Services/shop/checkout -n shop":      "[{Service shop/checkout }]",
		"no/worker-1 pvc/data -n shop":        "[{Node worker-1 } {PersistentVolumeClaim shop/data }]",
		"ingress.networking.k8s.io/web -n a":  "[{Ingress a/web }]",
		"checkout -n shop":                    "[{ checkout shop}]",
		"node.example.com server.example.com": "[{ node.example.com } { server.example.com }]",
		"node":                                "[{ node }]",
		"svc/shop/checkout -n sandbox":        "is not in the namespace sandbox",
		"svc/":                                "the name is empty",
	} {
		words, namespace, _ := strings.Cut(typed, " -n ")
		parsed, err := ParseObjectNames(strings.Fields(words), namespace)
		if got := fmt.Sprint(parsed, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}
