package redact

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestRules(t *testing.T) {
	for name, tt := range map[string]struct {
		rule         Rule
		object, want string
	}{
		"server": {OpenStack,
			`{"links": [], "id": "a", "adminPass": "x", "OS-EXT-SRV-ATTR:user_data": "x", "image": {"links": []}, "fault": {"code": 500, "details": "x"},
			  "metadata": {"hostname": "h", "admin_pass": "x", "JOIN_TOKEN": "x", "db": "mysql://u:x@h/", "note": "password: x", "bypass": "yes", "ssh": "-----BEGIN RSA PRIVATE KEY-----"}}`,
			`{"id":"a","image":{},"fault":{"code":500},"metadata":{"hostname":"h","bypass":"yes"}}`},
		"volume named after a secret store": {OpenStack,
			`{"name": "secret", "metadata": {"csi.storage.k8s.io/pvc/name": "token-store", "cinder.csi.openstack.org/cluster": "secrets"}}`,
			`{"name":"secret","metadata":{"csi.storage.k8s.io/pvc/name":"token-store","cinder.csi.openstack.org/cluster":"secrets"}}`},
		"spelling": {OpenStack, `{"b": 1.50, "a": null, "c": "\u00e9", "d": [0, [], {}]}`, `{"b":1.50,"a":null,"c":"\u00e9","d":[0,[],{}]}`},
		"node": {Kubernetes,
			`{"metadata": {"managedFields": [{}], "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "x", "rke2.io/node-args": "x",
			  "k8s.ovn.org/node-subnets": "{\"default\": [\"10.0.0.0/24\"]}"}}, "status": {"images": [{}], "volumesAttached": []}}`,
			`{"metadata":{"annotations":{"k8s.ovn.org/node-subnets":"{\"default\": [\"10.0.0.0/24\"]}"}},"status":{"volumesAttached":[]}}`},
		"persistent volume": {Kubernetes,
			`{"spec": {"mountOptions": ["password=x", "ro"], "csi": {"volumeHandle": "h", "volumeAttributes": {"accessKey": "x", "size": "1"}}}}`,
			`{"spec":{"mountOptions":["ro"],"csi":{"volumeHandle":"h","volumeAttributes":{"size":"1"}}}}`},
		"Cluster API": {Kubernetes,
			`{"spec": {"serverMetadata": [{"key": "token", "value": "x"}, {"key": "a", "value": "b"}], "bootstrap": {"data": "x", "dataSecretName": "n"},
			  "topology": {"class": "c", "variables": [{"value": "x"}]}}}`,
			`{"spec":{"serverMetadata":[{"key":"a","value":"b"}],"bootstrap":{"dataSecretName":"n"},"topology":{"class":"c"}}}`},
		"OpenShift": {Kubernetes, `{"value": {"serverMetadata": {"Name": "n", "password": "x"}}}`, `{"value":{"serverMetadata":{"Name":"n"}}}`},
		"pod": {Unfamiliar,
			`{"metadata": {"labels": {"secret": "yes"}}, "spec": {"automountServiceAccountToken": false, "volumes": [{"secret": {"secretName": "n"}}],
			  "containers": [{"name": "c", "env": [{}], "args": ["--password", "x"], "httpHeaders": [{"name": "Authorization", "value": "x"}]}]}}`,
			`{"metadata":{"labels":{"secret":"yes"}},"spec":{"automountServiceAccountToken":false,"volumes":[{"secret":{"secretName":"n"}}],` +
				`"containers":[{"name":"c","httpHeaders":[]}]}}`},
		"ConfigMap": {Unfamiliar, `{"data": {"cloud.conf": "[Global]\npassword = x", "API_KEY": "x", "mode": "a"}}`, `{"data":{"mode":"a"}}`},
		"kubeconfig and registry login": {Unfamiliar,
			`{"data": {"a": "users:\n- user:\n    client-key-data: eA==", "b": "{\"auths\": {\"r\": {\"auth\": \"dTp4\"}}}", "mode": "auth: none"}}`,
			`{"data":{"mode":"auth: none"}}`},
		"a name with dashes": {Kubernetes, `{"annotations": {"a": "secret-key=x"}}`, `{"annotations":{}}`},
		"JSON inside JSON":   {Kubernetes, `{"annotations": {"a": "{\"init\": \"{\\\"password\\\": 1}\"}"}}`, `{"annotations":{}}`},
		"free text": {OpenStack,
			`{"description": "db password=x", "tags": ["token=x", "a"], "metadata": {"join": "kubeadm join h --token x", "url": "https://h/?sig=x",
			  "script": "#!/bin/sh\necho", "kubernetes.io-cluster-secrets": "1", "groups": "etcd, kube_node"}}`,
			`{"description":"db password=[redacted]","tags":["token=[redacted]","a"],"metadata":{"kubernetes.io-cluster-secrets":"1","groups":"etcd, kube_node"}}`},
		"another driver's volume": {Kubernetes,
			`{"csi": {"volumeHandle": "redis://:x@h", "volumeAttributes": {"storageAccountKey": "x", "c": "Name=a;Other=x", "share": "h:/a"}}}`,
			`{"csi":{"volumeHandle":"redis://:[redacted]@h","volumeAttributes":{"share":"h:/a"}}}`},
		"storage class": {Kubernetes,
			`{"parameters": {"availability": "nova", "restuserkey": "x", "csi.storage.k8s.io/provisioner-secret-name": "n"}}`,
			`{"parameters":{"availability":"nova","csi.storage.k8s.io/provisioner-secret-name":"n"}}`},
		"annotations": {Kubernetes,
			`{"annotations": {"a": "Basic dTp4", "b": "x\ny", "service.beta.kubernetes.io/load-balancer-source-ranges": "10.0.0.0/8,\n::/0"}}`,
			`{"annotations":{"service.beta.kubernetes.io/load-balancer-source-ranges":"10.0.0.0/8,\n::/0"}}`},
		"a secret under its name": {Unfamiliar,
			`{"credentials": {"value": "x"}, "secrets": {"db": "x"}, "auth": {"key": "x", "type": "basic"}, "tls.key": "eA==", "password": 1234,
			  "privateKey": {"algorithm": "RSA", "size": 2048}, "secretKeyRef": {"name": "n", "key": "k"}, "blob": "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0t"}`,
			`{"credentials":{},"secrets":{},"auth":{"type":"basic"},"privateKey":{"algorithm":"RSA","size":2048},"secretKeyRef":{"name":"n","key":"k"}}`},
		"a sentence in any field": {OpenStack, `{"locked_reason": "until password=x", "name": "a password=x"}`, `{"locked_reason":"until password=[redacted]","name":"a password=x"}`},
		"health monitor":          {OpenStack, `{"id": "a", "url_path": "/health?token=x"}`, `{"id":"a"}`},
		"allow-list":              {Keep("Backend", "Type"), `{"x": 1, "Backend": {"PSK": "x", "Type": "wireguard"}}`, `{"Backend":{"Type":"wireguard"}}`},
	} {
		if got, err := Apply([]byte(tt.object), tt.rule); string(got) != tt.want {
			t.Errorf("%s: got %s, %v\nwant %s", name, got, err, tt.want)
		}
	}
}

func FuzzApply(f *testing.F) {
	f.Add([]byte(`{"links": [1, {"a": "\n"}], "metadata": {"token": "x", "b": [[]]}}`))
	f.Add([]byte(`{"a": [`))
	f.Fuzz(func(t *testing.T, value []byte) {
		whole, err := Apply(value, func([]string, jsontext.Value) bool { return false })
		var compact bytes.Buffer
		if json.Compact(&compact, value) != nil || bytes.Count(value, []byte("["))+bytes.Count(value, []byte("{")) > maxDepth {
			return
		}
		if !bytes.Equal(whole, compact.Bytes()) && !bytes.Contains(whole, []byte(Hidden)) {
			t.Errorf("with nothing dropped: %s, %v", whole, err)
		}
		if got, err := Apply(value, Unfamiliar); !json.Valid(got) {
			t.Errorf("got %s, %v", got, err)
		}
	})
}
