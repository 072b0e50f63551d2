package views

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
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
}

// PodKind is the one kind that is read from the cluster, and not from the snapshot.
const PodKind = "Pod"

// NameForms says how to write an ObjectName.
const NameForms = "write node/NAME, service/NAMESPACE/NAME, pvc/NAMESPACE/NAME, pv/NAME, machine/NAMESPACE/NAME, pod/NAMESPACE/NAME, " +
	"or a name, ID or IP address"

// kindNames holds the short names of each kind. The kind's own name in lower case, and its plural, work too.
var kindNames = map[string][]string{
	"Node": {"no"}, "Service": {"svc"}, "Ingress": {"ing", "ingresses"}, PodKind: {"po"}, "Machine": nil,
	"PersistentVolumeClaim": {"pvc"}, "PersistentVolume": {"pv"},
	"Server": nil, "Port": nil, "Network": nil, "Subnet": nil, "Router": nil, "SecurityGroup": {"sg"}, "FloatingIP": {"fip"},
	"LoadBalancer": {"lb"}, "Listener": nil, "Pool": nil, "HealthMonitor": nil, "Volume": nil, "VolumeSnapshot": nil,
}

func kindNamed(word string) (kind string, ok bool) {
	word = strings.ToLower(word)
	for kind, short := range kindNames {
		if long := strings.ToLower(kind); word == long || word == long+"s" || slices.Contains(short, word) {
			return kind, true
		}
	}
	return "", false
}

func unknownKind(word string) error {
	var known []string
	for kind := range maps.Keys(kindNames) {
		known = append(known, strings.ToLower(kind))
	}
	return fmt.Errorf("cannot describe a %q; %s", word, names.Suggest(word, known, NameForms))
}

// ParseObjectName reads KIND/NAME, a bare word, or the two arguments KIND NAME.
func ParseObjectName(arguments []string) (ObjectName, error) {
	text := strings.TrimSpace(strings.Join(arguments, "/"))
	first, rest, hasSlash := strings.Cut(text, "/")
	kind, isKind := kindNamed(first)
	switch {
	case text == "" || hasSlash && isKind && rest == "":
		return ObjectName{}, errors.New("the name is empty; " + NameForms)
	case hasSlash && isKind:
		return ObjectName{Kind: kind, Name: rest}, nil
	case len(arguments) > 1 || strings.Contains(rest, "/"):
		return ObjectName{}, unknownKind(first)
	}
	return ObjectName{Name: text}, nil
}

// IsAddress reports whether the name is an IP address.
func (n ObjectName) IsAddress() bool {
	_, err := netip.ParseAddr(n.Name)
	return err == nil
}

// Typed returns what a user types to describe exactly this object.
func Typed(ref snapshot.Ref) string {
	if ref.ID != "" {
		ref.Name = ref.ID
	}
	ref.Kind = strings.ToLower(ref.Kind)
	return ref.String()
}
