package collect

import (
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"strings"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

const withSecrets = `
apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: kube-system, name: cni, labels: {k8s-app: kube-router}}
spec:
  template:
    spec:
      containers:
      - name: c
        image: i
        args: [--run-router, --overlay-type, full, --peer-router-passwords=hunter2]
        env: [{name: FELIX_VXLANMTU, value: "1400"}, {name: ETCD_KEY, value: hunter2}]
---
apiVersion: v1
kind: ConfigMap
metadata: {namespace: flannel, name: kube-flannel-cfg, annotations: {note: hunter2}}
data:
  net-conf.json: '{"Network": "10.0.0.0/8", "Backend": {"Type": "wireguard", "PSK": "hunter2", "Directrouting": true}}'
  cni_network_config: '{"plugins": [{"mtu": __CNI_MTU__, "etcd_key": "hunter2", "ipam": {"type": "host-local"}}]}'
  antrea-agent.conf: "trafficEncapMode: noEncap # hunter2\nother: hunter2\n"
  ovnkube.conf: "[default]\nmtu=\"1400\"\n[kubernetes]\ntoken=hunter2\n"
  etcd-config: hunter2
---
{apiVersion: v1, kind: ConfigMap, metadata: {namespace: a, name: app}, data: {a: hunter2}}
---
{apiVersion: v1, kind: Service, metadata: {namespace: a, name: a, annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}}
---
{apiVersion: v1, kind: Pod, metadata: {namespace: a, name: p}, spec: {containers: [{name: c, args: [hunter2], env: [{name: A, value: hunter2}]}]}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: a, name: a}, spec: {topology: {variables: [{name: conf, value: hunter2}]}}}
---
`

func TestSettingsAreKeptAndSecretsAreNot(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	conf := "[Global]\npassword = hunter2\n[LoadBalancer]\nfloating-subnet = a*\nmax-shared-lb = 3\n[LoadBalancerClass \"Inner\"]\nsubnet-id = " + unknownID +
		"\n[Route]\nrouter-id = " + unknownID
	put(t, cloud, "alpha", withSecrets+controller+secret("cloud", "settings", map[string]string{"cloud.conf": conf}))
	put(t, cloud, "beta", withSecrets+capiMachine)
	cloud.Edit("servers", "alpha-1", func(server object) {
		server["metadata"], server["OS-EXT-SRV-ATTR:user_data"] = object{"admin_pass": "hunter2", "hostname": "h"}, "hunter2"
	})

	s := take(t, Options{Kinds: []Kind{{Resource: "pods"}, {Resource: "nodes"}}, PeerContexts: []string{"beta"}})
	for _, unwanted := range []string{"hunter2", "lab-password", "gAAAA", "managedFields", `"links"`} {
		if strings.Contains(encode(t, s), unwanted) {
			t.Errorf("the snapshot holds %s", unwanted)
		}
	}
	equal(t, "pods", column(s, "kubernetes.pods", "spec"), `{"containers":[{"name":"c"}]}`)
	contains(t, "servers", column(s, servers, "metadata"), `{"hostname":"h"}`)
	contains(t, "daemonsets", encode(t, s.Items("kubernetes.daemonsets")),
		`{"name":"c","image":"i","flags":{"overlay-type":"full","run-router":"true"},"settings":{"FELIX_VXLANMTU":"1400"}}`)
	equal(t, "ConfigMap", view[configMapView](s.Items("kubernetes.cni_configmaps")[0]).Data, map[string]string{
		"net-conf.json":      `{"Network":"10.0.0.0/8","Backend":{"Type":"wireguard","Directrouting":true}}`,
		"cni_network_config": `{"plugins":[{"ipam":{"type":"host-local"},"mtu":"__CNI_MTU__"}]}`,
		"antrea-agent.conf":  "trafficEncapMode: noEncap\n",
		"ovnkube.conf":       "[default]\nmtu=\"1400\"\n[kubernetes]\n",
	})
	contains(t, "controller", encode(t, s.Items(cloudControllers)),
		`"flags":{"cloud-config":"/etc/config/cloud.conf","cluster-name":"prod"},"unresolved":["cluster-cidr"],"config":{"global":{},"route":{"router-id":"`+unknownID)
	equal(t, "[LoadBalancer]", column(s, cloudControllers, "config.loadbalancer"), `{"floating-subnet":"a*","max-shared-lb":3}`)
	equal(t, "the subnet of a class", lookupOf(s, "Subnet", column(s, cloudControllers, "config.loadbalancerclass.Inner.subnet-id")), "not-found")
	equal(t, "its router", lookupOf(s, "Router", unknownID), "not-found")

	cloud.Intercept(testcloud.On("/secrets/", 0, testcloud.Forbidden))
	s = take(t, Options{}, cloudControllers)
	equal(t, "without the Secret", column(s, cloudControllers, "flags.cluster-name")+column(s, cloudControllers, "config"), "prod")
	contains(t, "the reason", column(s, cloudControllers, "config_detail"), "forbidden")
}

func TestCSRsAreDecoded(t *testing.T) {
	cloud := start(t, testcloud.Options{})
	request, err := x509.CreateCertificateRequest(nil, &x509.CertificateRequest{
		Subject:     pkix.Name{CommonName: "system:node:a", Organization: []string{"system:nodes"}},
		IPAddresses: []net.IP{net.ParseIP("10.0.0.1"), net.ParseIP("fd00:0::1")},
	}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string][]byte{"good": pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: request}), "bad": []byte("x")} {
		cloud.PutKubernetes("alpha", object{
			"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest", "metadata": object{"name": name}, "spec": object{"request": text},
		})
	}
	const source = "kubernetes.certificatesigningrequests"
	equal(t, "decoded", column(take(t, Options{}, source), source, "decoded"),
		` {"common_name":"system:node:a","dns_names":[],"ip_addresses":["10.0.0.1","fd00::1"],"organizations":["system:nodes"]}`)
}
