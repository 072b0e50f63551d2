package views

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/names"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// ObjectName is how the user names an object, as for `describe`.
type ObjectName struct {
	// Kind is empty for a bare name, ID or address.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Namespace is set only without a Kind, and rules out the objects of other namespaces.
	Namespace string `json:"-"`
}

// PodKind is the one kind that is read from the cluster, and not from the snapshot.
const PodKind = "Pod"

// NameForms says how to write an ObjectName.
const NameForms = "write node/NAME, service/NAMESPACE/NAME, pvc/NAMESPACE/NAME, pv/NAME, machine/NAMESPACE/NAME, pod/NAMESPACE/NAME, " +
	"or a name, ID or IP address"

// shortNames holds those of each kind. The kind's own name in lower case, and its plural, work too.
var shortNames = map[string][]string{
	"Node": {"no"}, "Service": {"svc"}, "Ingress": {"ing", "ingresses"}, PodKind: {"po"}, "Machine": {"ma"}, "OpenStackMachine": {"osm"},
	"PersistentVolumeClaim": {"pvc"}, "PersistentVolume": {"pv"}, "VolumeAttachment": nil, "StorageClass": {"sc", "storageclasses"},
	"CertificateSigningRequest": {"csr"},
	"Server":                    nil, "Port": nil, "Network": nil, "Subnet": nil, "Router": nil, "SecurityGroup": {"sg"}, "FloatingIP": {"fip"},
	"LoadBalancer": {"lb"}, "Listener": nil, "Pool": nil, "HealthMonitor": nil, "Volume": nil, "VolumeSnapshot": nil,
}

var namespacedKinds = []string{"Service", "Ingress", PodKind, "Machine", "OpenStackMachine", "PersistentVolumeClaim"}

// apiGroup is what `kubectl get -o name` adds to a kind.
var apiGroup = regexp.MustCompile(`\.(v1\.?|.*k8s\.io|.*openshift\.io)$`)

func kindNamed(word string) (kind string, ok bool) {
	word = apiGroup.ReplaceAllString(strings.ToLower(word), "")
	for kind, short := range shortNames {
		if long := strings.ToLower(kind); word == long || word == long+"s" || slices.Contains(short, word) {
			return kind, true
		}
	}
	return "", false
}

// UnknownKind is the error for a word that stands where a kind belongs, and nil for a kind.
func UnknownKind(word string) error {
	if _, ok := kindNamed(word); ok {
		return nil
	}
	var known []string
	for kind := range maps.Keys(shortNames) {
		known = append(known, strings.ToLower(kind))
	}
	return fmt.Errorf("%q is not a kind of object; %s", word, names.Suggest(word, known, NameForms))
}

// ParseObjectNames reads kubectl's two forms, KIND NAME... and KIND/NAME..., and bare words. The namespace is that of -n.
func ParseObjectNames(arguments []string, namespace string) ([]ObjectName, error) {
	prefix := ""
	if len(arguments) > 1 && UnknownKind(arguments[0]) == nil {
		prefix, arguments = arguments[0]+"/", arguments[1:]
	}
	parsed := make([]ObjectName, len(arguments))
	for i, argument := range arguments {
		text := prefix + strings.TrimSpace(argument)
		first, name, hasSlash := strings.Cut(text, "/")
		kind, isKind := kindNamed(first)
		own, _, hasNamespace := strings.Cut(name, "/")
		switch {
		case text == "" || hasSlash && isKind && name == "":
			return nil, errors.New("the name is empty; " + NameForms)
		case !hasSlash || !isKind:
			parsed[i] = ObjectName{Name: text, Namespace: namespace}
		case namespace == "" || !slices.Contains(namespacedKinds, kind) || hasNamespace && own == namespace:
			parsed[i] = ObjectName{Kind: kind, Name: name}
		case hasNamespace:
			return nil, fmt.Errorf("%s is not in the namespace %s; leave out -n", text, namespace)
		default:
			parsed[i] = ObjectName{Kind: kind, Name: namespace + "/" + name}
		}
	}
	return parsed, nil
}

// IsAddress reports whether the name is an IP address.
func (n ObjectName) IsAddress() bool {
	_, err := netip.ParseAddr(n.Name)
	return err == nil
}

// Allows reports whether -n leaves the object in question.
func (n ObjectName) Allows(ref snapshot.Ref) bool {
	return n.Namespace == "" || ref.Namespace == "" || ref.Namespace == n.Namespace
}

// Spells reports whether the name is a reference in full, as a finding prints it or as Typed does.
func (n ObjectName) Spells(ref snapshot.Ref) bool {
	kind, name := n.Kind, n.Name
	if kind == "" {
		kind, name, _ = strings.Cut(n.Name, "/")
	}
	_, printed, _ := strings.Cut(ref.String(), "/")
	return strings.EqualFold(kind, ref.Kind) && name != "" && (name == printed || name == ref.ID) && n.Allows(ref)
}

// Typed returns what a user types to describe exactly this object.
func Typed(ref snapshot.Ref) string {
	if ref.ID != "" {
		ref.Name = ref.ID
	}
	ref.Kind = strings.ToLower(ref.Kind)
	return ref.String()
}
