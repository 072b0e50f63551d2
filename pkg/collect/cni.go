package collect

import (
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect/internal/workload"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/kube"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

// Workloads and ConfigMaps are where people put secrets, so of these only what is listed here is kept.
var (
	cniFlags = map[string]workload.Kind{
		// kube-router
		"run-router": workload.Switch, "enable-overlay": workload.Switch, "enable-ibgp": workload.Switch,
		"enable-ipv4": workload.Switch, "enable-ipv6": workload.Switch, "auto-mtu": workload.Switch,
		"enable-cni": workload.Switch, "nodes-full-mesh": workload.Switch, "advertise-pod-cidr": workload.Switch,
		"overlay-type": workload.Text, "overlay-encap": workload.Text, "overlay-encap-port": workload.Text, "bgp-port": workload.Text,
		// Flannel
		"ip-masq": workload.Switch, "kube-subnet-mgr": workload.Switch, "iface": workload.List,
		// OVN-Kubernetes
		"mtu": workload.Text, "encap-port": workload.Text, "encap-type": workload.Text, "cluster-subnets": workload.Text, "transport": workload.Text,
		// Cinder CSI, and controllers that name the cluster
		"cluster": workload.Text, "cluster-name": workload.Text, "cluster-cidr": workload.Text,
	}

	cniVariables = regexp.MustCompile(`^(CALICO_IPV[46]POOL_(CIDR|IPIP|VXLAN|BLOCK_SIZE)|CALICO_NETWORKING_BACKEND|CLUSTER_TYPE|USE_POD_CIDR|IP6?|` +
		`FELIX_((IPINIP|VXLAN|WIREGUARD)(MTU|ENABLED|PORT|LISTENINGPORT)(V6)?|IPV6SUPPORT|TYPHAK8SSERVICENAME)|CNI_MTU|` +
		`OVN_(MTU|ENCAP_PORT|NET_CIDR|ENABLE_INTERCONNECT))$`)

	// kubeVIPVariables have names that other programs use too.
	kubeVIPVariables = strings.Fields("address vip_address cp_enable svc_enable vip_arp bgp_enable port")

	// cniConfigMaps may be in any namespace.
	cniConfigMaps = []string{
		"antrea-config", "calico-config", "canal-config", "cilium-config", "kube-flannel-cfg", "ovn-config", "ovnkube-config", "rke2-canal-config",
	}

	cniKeys = strings.Fields(`
		calico_backend typha_service_name veth_mtu canal_iface masquerade
		routing-mode tunnel tunnel-protocol tunnel-port ipam auto-direct-node-routes direct-routing-skip-unreachable
		enable-ipv4 enable-ipv6 enable-ipv4-masquerade enable-ipv6-masquerade ipv4-native-routing-cidr ipv6-native-routing-cidr
		native-routing-cidr cluster-pool-ipv4-cidr cluster-pool-ipv6-cidr enable-wireguard enable-ipsec encrypt-node
		enable-health-checking enable-endpoint-health-checking cluster-health-port enable-bgp-control-plane cni-chaining-mode
		underlay-protocol mtu MTU net_cidr svc_cidr`)

	ovnLines = regexp.MustCompile(`(?m)^[ \t]*(\[[\w-]+\]|(mtu|encap-port|encap-type|cluster-subnets|transport)[ \t]*=[^\r\n]*)`)

	// cniDocuments are keys that hold a whole file. Flannel's has the pre-shared key of its tunnel.
	cniDocuments = map[string]redact.Rule{
		"net-conf.json": redact.Keep("Network", "IPv6Network", "EnableIPv4", "EnableIPv6", "SubnetLen", "Backend",
			"Type", "Port", "VNI", "DirectRouting", "MTU", "ListenPort", "ListenPortV6", "Mode"),
		"cni_network_config": redact.Keep("name", "plugins", "type", "mtu", "ipam", "subnet", "ranges", "assign_ipv4", "assign_ipv6"),
		"antrea-agent.conf": redact.Keep("trafficEncapMode", "tunnelType", "tunnelPort", "trafficEncryptionMode", "enableIPSecTunnel",
			"defaultMTU", "noSNAT", "apiPort", "clusterPort", "wireGuard", "port"),
	}
)

func readWorkloads(_ context.Context, r *run, src source) (objects, error) {
	workloads, err := r.workloads[src.resource()]()
	if err != nil {
		return nil, err
	}
	return trimWorkloads(workloads, src.Kind)
}

// readManagementDeployments reads the controllers of Cluster API. A cluster that manages itself has them among its own Deployments.
func readManagementDeployments(ctx context.Context, r *run, _ source) (objects, error) {
	if r.Management == r.Kube {
		return nil, nil
	}
	list, err := r.Management.List(ctx, deployments, url.Values{"labelSelector": {shapes.ClusterAPIGroup + "/provider"}})
	if err != nil {
		return nil, err
	}
	return trimWorkloads(views[*workload.Workload](list), "Deployment")
}

// readStatefulSets leaves out those of applications.
func readStatefulSets(ctx context.Context, r *run, src source) (objects, error) {
	list, err := r.Kube.List(ctx, src.resource(), nil)
	if err != nil {
		return nil, err
	}
	return trimWorkloads(slices.DeleteFunc(views[*workload.Workload](list), func(w *workload.Workload) bool {
		return !slices.ContainsFunc(w.Spec.Template.Spec.Containers, func(c workload.Container) bool { return statefulImages.MatchString(c.Image) })
	}), src.Kind)
}

// statefulImages are those of the controllers that upstream runs as a StatefulSet.
var statefulImages = regexp.MustCompile(`(cinder|manila)-csi-plugin|octavia-ingress-controller`)

func trimWorkloads(workloads []*workload.Workload, kind string) (objects, error) {
	trimmed := make([]shapes.Workload, len(workloads))
	for i, w := range workloads {
		trimmed[i].APIVersion, trimmed[i].Kind, trimmed[i].Metadata = "apps/v1", kind, identityOf(w.Metadata)
		trimmed[i].Spec.Replicas, trimmed[i].Status = w.Spec.Replicas, w.Status
		containers := []shapes.Container{}
		for _, container := range w.Spec.Template.Spec.Containers {
			containers = append(containers, trimContainer(container))
		}
		trimmed[i].Spec.Template.Spec.Containers = containers
	}
	return marshalAll(trimmed)
}

func keepsVariable(image, name string) bool {
	return cniVariables.MatchString(name) || strings.Contains(image, "kube-vip") && slices.Contains(kubeVIPVariables, name)
}

func trimContainer(container workload.Container) shapes.Container {
	flags := workload.ParseFlags(slices.Concat(container.Commands()...), cniFlags).Values
	maps.DeleteFunc(flags, func(_, value string) bool { return redact.SecretText(value) })
	variables := container.Variables()
	maps.DeleteFunc(variables, func(name, _ string) bool { return !keepsVariable(container.Image, name) })
	return shapes.Container{Name: container.Name, Image: container.Image, Flags: flags, Settings: variables}
}

// readCNIConfigMaps asks for each by name, which a role can allow without opening every ConfigMap.
func readCNIConfigMaps(ctx context.Context, r *run, _ source) (objects, error) {
	lists, errs := make([]objects, len(cniConfigMaps)), make([]error, len(cniConfigMaps))
	inParallel(len(cniConfigMaps), func(i int) {
		lists[i], errs[i] = r.Kube.List(ctx, kube.ConfigMaps, url.Values{"fieldSelector": {"metadata.name=" + cniConfigMaps[i]}})
	})
	var trimmed []configMapView
	for i, name := range cniConfigMaps {
		if errs[i] != nil {
			return nil, errs[i]
		}
		for _, configMap := range views[configMapView](lists[i]) {
			if configMap.Metadata.Name == name {
				configMap.Metadata.Annotations = nil
				configMap.Data = trimCNIData(configMap.Data)
				trimmed = append(trimmed, configMap)
			}
		}
	}
	return marshalAll(trimmed)
}

func trimCNIData(data map[string]string) map[string]string {
	kept := map[string]string{}
	for key, value := range data {
		if slices.Contains(cniKeys, key) {
			kept[key] = value
		} else if key == "ovnkube.conf" {
			kept[key] = strings.Join(ovnLines.FindAllString(value, -1), "\n") + "\n"
		} else if rule, ok := cniDocuments[key]; ok {
			if document, err := trimDocument(value, rule); err == nil {
				kept[key] = string(document)
			}
		}
	}
	return kept
}

// trimDocument keeps JSON as JSON and YAML as YAML. Calico's template, with its bare __CNI_MTU__, parses only as YAML.
func trimDocument(text string, rule redact.Rule) ([]byte, error) {
	document := []byte(text)
	var err error
	if !json.Valid(document) {
		if document, err = yaml.YAMLToJSON(document); err != nil {
			return nil, err
		}
	}
	if document[0] != '{' && !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return []byte("{}"), nil
	}
	if document, err = redact.Apply(document, rule); err != nil || strings.HasPrefix(strings.TrimSpace(text), "{") {
		return document, err
	}
	return yaml.JSONToYAML(document)
}
