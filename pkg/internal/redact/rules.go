package redact

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

func split(path []string) (parent, key string) {
	if len(path) > 1 {
		parent = path[len(path)-2]
	}
	return parent, path[len(path)-1]
}

// maxEntry is the longest metadata value or annotation that is kept. A longer text, or one of several lines,
// is a script, a certificate or a configuration file. No rule reads those, and any of them could hold a secret.
const maxEntry = 512

// readInFull are parts of the annotation keys that rules read, whatever the length of their values.
var readInFull = []string{
	"k8s.ovn.org/", "cilium.io/", "io.cilium.", "projectcalico.org/", "flannel.alpha.coreos.com/", "kube-router.io/", "node.antrea.io/",
	"openstack.org/", "octavia.ingress.kubernetes.io/", "load-balancer-source-ranges", "metallb.", "kube-vip.io/", "csi.volume.kubernetes.io/",
}

// unsafeEntry judges an entry of a map in which people write what they like.
func unsafeEntry(key string, value jsontext.Value) bool {
	content := text(value)
	switch {
	// Installers put a cluster's name in the key, and that name may have a word such as "secret".
	case value.Kind() == '"' && slices.Contains([]string{"", "1", "true", "false", "owned", "shared"}, content):
		return false
	// A CNI publishes WireGuard's public keys there, which look as random as private ones.
	case slices.ContainsFunc(readInFull, func(part string) bool { return strings.Contains(key, part) }):
		return SecretName(key) || announcesSecret(content)
	}
	return len(content) > maxEntry || strings.Contains(strings.TrimSpace(content), "\n") || SecretName(key) || SecretText(content)
}

// unsafeOption judges an option of a storage driver. Only a plain word or path is of use to a rule.
func unsafeOption(key string, value jsontext.Value) bool {
	return unsafeEntry(key, value) || strings.HasSuffix(strings.ToLower(key), "key") || strings.ContainsAny(text(value), " =;?@{")
}

// OpenStack is the rule for every OpenStack object.
func OpenStack(path []string, value jsontext.Value) bool {
	switch parent, key := split(path); parent {
	case "metadata", "volume_image_metadata", "extra_specs":
		return unsafeEntry(key, value)
	case "fault":
		return key == "details"
	default:
		if key == "url_path" {
			return SecretText(text(value))
		}
		return key == "links" || key == "adminPass" || key == "OS-EXT-SRV-ATTR:user_data" || key == "connection_info"
	}
}

// copies are the ends of annotations that hold a whole object, a command line or a piece of configuration.
var copies = []string{
	"last-applied-configuration", "last-applied", "/applied", "/original", "/kubeadm-cluster-configuration",
	"/node-args", "/node-env", "-snippet", "-snippets", "/conversion-data",
}

// Kubernetes is the rule for the kinds that the plugin knows.
func Kubernetes(path []string, value jsontext.Value) bool {
	parent, key := split(path)
	switch parent {
	case "annotations":
		return unsafeEntry(key, value) || slices.ContainsFunc(copies, func(end string) bool { return strings.HasSuffix(key, end) })
	case "parameters":
		// The name of a volume type may have spaces.
		isSecret := SecretName(key) || strings.HasSuffix(strings.ToLower(key), "key")
		return isSecret && !referenceName.MatchString(key) || SecretText(text(value))
	case "volumeAttributes", "options", "attachmentMetadata":
		return unsafeOption(key, value)
	case "serverMetadata":
		// It is a map in OpenShift, and a list of {key, value} in Cluster API, which is judged as a whole below.
		return key != "key" && key != "value" && unsafeEntry(key, value)
	}
	switch key {
	case "managedFields", "userData":
		return true
	case "images":
		return parent == "status"
	case "variables":
		// A ClusterClass takes whole cloud.conf files this way.
		return slices.Contains(path, "topology")
	case "data":
		return parent == "bootstrap"
	case "mountOptions":
		return SecretText(text(value))
	case "serverMetadata":
		return secretPair(value)
	}
	return false
}

// secretPair judges {key, value} and {name, value}.
func secretPair(value jsontext.Value) bool {
	var pair struct {
		Key   string `json:"key"`
		Name  string `json:"name"`
		Value string `json:"value"`
	}
	return value.Kind() == '{' && shapes.Decode(value, &pair) == nil && pair.Value != "" &&
		(SecretName(pair.Key) || SecretName(pair.Name) || SecretText(pair.Value))
}

// Unfamiliar is the rule for a kind that the user adds, in which a secret could be anywhere.
func Unfamiliar(path []string, value jsontext.Value) bool {
	parent, key := split(path)
	switch {
	case Kubernetes(path, value), key == "env", key == "binaryData", key == "stringData", key == "encryptedData":
		return true
	case key == "args", key == "command":
		return strings.HasSuffix(strings.ToLower(parent), "containers") || parent == "exec"
	case slices.Contains([]string{"labels", "matchLabels", "selector", "nodeSelector"}, parent):
		return false
	case value.Kind() == '"':
		return underSecretName(path) || SecretText(text(value))
	case value.Kind() == '0':
		return passwordName.MatchString(key)
	}
	return len(path) > 1 && secretPair(value)
}

var (
	keyHolder = regexp.MustCompile(`(?i)^(?:auth|basic.?auth|login)$|[._-](?:key|pem|p12|pfx|jks)$`)
	// aboutSecret is a key beside a secret whose value says where the secret is, or of which sort.
	aboutSecret = regexp.MustCompile(`(?i)(?:name|namespace|ref|kind|apiVersion|type|mode|method|policy|algorithm|encoding)$`)
)

// underSecretName reports whether a value lies at any depth under a key that names a secret, and does not merely refer to one.
func underSecretName(path []string) bool {
	_, key := split(path)
	if strings.HasSuffix(key, "Name") || strings.HasSuffix(key, "Ref") {
		return false
	}
	namesSecret := func(part string) bool {
		return (SecretName(part) || keyHolder.MatchString(part)) && !strings.HasSuffix(part, "Ref")
	}
	return namesSecret(key) || !aboutSecret.MatchString(key) && slices.ContainsFunc(path, namesSecret)
}
