# What a controller says before it works, and the noise among it. These come first, because each wraps a more general error.
package lib.failures

_start := [
	{
		"name": "no-key-manager", "class": "harmless",
		"signature": `Failed to create an OpenStack Secret client`,
		"cause": "The cloud has no Barbican, which only TLS termination needs",
		"fix": "Nothing needs to be done.",
	},
	{
		"name": "kubernetes-lease", "class": "start",
		"signature": `(User \S+ )?cannot \w+ resource \W*(leases|endpoints)\b`,
		"cause": "Kubernetes' RBAC does not let the controller take its lease, so it never starts to work",
		"fix": "Apply the roles and bindings of the controller's release, for the service account in the message.",
	},
	{
		"name": "kubernetes-lists", "class": "start",
		"signature": concat("|", [
			`(User \S+ )?cannot (list|watch) resource \W*(nodes|services|pods|persistentvolume|volumeat|storageclasses|csinodes|ingress)\w*`,
		]),
		"cause": "Kubernetes' RBAC does not let the controller list what it works on",
		"fix": "Apply the ClusterRole and binding of the controller's release, for the service account in the message.",
	},
	{
		"name": "kubernetes-kind-missing", "class": "start",
		"signature": concat("|", [
			`no matches for kind \S+ in (version|group)|failed to list \*v1\w*\.(VolumeAt|CSINode|Ingress)\w*: the server could not find`,
		]),
		"cause": "The cluster does not serve a kind or version that the controller needs",
		"fix": "Install the CustomResourceDefinitions of the controller's release, or use a release that fits this version of Kubernetes.",
	},
	{
		"name": "kubernetes-unreachable", "class": "start",
		"signature": `(resource lock|lease lock|extension-apiserver-authentication|/api/v1/|/apis/[\w.]+k8s\.io/).*dial tcp`,
		"cause": "The controller cannot reach the Kubernetes API",
		"fix": "Run the controller on the host's network, and check kube-proxy and the way to the address in the message.",
		"cluster_api_fix": "Check the way from the provider's pod to the address in the message.",
	},
	{
		"name": "kubernetes-certificate", "class": "start",
		"signature": `(resource lock|/api/v1/|/apis/[\w.]+k8s\.io/).*x509: `,
		"cause": "The controller does not accept the certificate of the Kubernetes API",
		"fix": "Give the controller a kubeconfig with the cluster's authority, and with an address that the certificate names.",
	},
	{
		"name": "webhook-down", "class": "connection",
		"signature": `failed calling webhook|conversion webhook for .* failed`,
		"cause": "A webhook that Kubernetes must call does not answer",
		"fix": "Bring up the pod behind the webhook in the message, and check its certificate and the way to it from the API server.",
	},
	{
		"name": "metadata-unreachable", "class": "start",
		"signature": concat("|", [
			`error fetching http://169\.254\.169\.254|when reading metadata from|169\.254\.169\.254.*(dial tcp|deadline exceeded|EOF)`,
			`error mounting configdrive|unable to run blkid|unable to retrieve instance id of node|invalid OpenStack metadata`,
		]),
		"cause": "The driver or controller gets no metadata of its server, neither from a config drive nor from the metadata service",
		"fix": "Let the pod reach 169.254.169.254, as from the host's network, or give the servers a config drive. Check search-order.",
	},
	{
		"name": "unknown-flag", "class": "start",
		"signature": concat("|", [
			`unknown (shorthand )?flag: \S+|flag provided but not defined: \S+|required flag\(s\) \S+|unrecognized feature gate: \S+`,
			`is not in the list of known controllers|invalid argument ".*" for "-[^"]+" flag|invalid (boolean )?value ".*" for (flag )?-\S+`,
		]),
		"cause": "The controller's flags do not fit its release",
		"fix": "Use the manifests or chart of the image's release, or correct the flag in the message.",
	},
	{
		"name": "search-order", "class": "start",
		"signature": `in section \[Metadata\] with key .search-order|is not a valid metadata search order`,
		"cause": "search-order in cloud.conf is not valid",
		"fix": "Set search-order to configDrive, metadataService, or both.",
	},
	{
		"name": "cloud-conf-missing", "class": "start",
		"signature": concat("|", [
			`Couldn't open cloud provider configuration|Failed to open OpenStack configuration file|no OpenStack cloud provider config`,
			`GetConfigFromFiles .* no such file`,
		]),
		"cause": "The controller finds no cloud.conf at the path in --cloud-config",
		"fix": "Make the Secret's key, the mount and --cloud-config agree on the file's name.",
	},
	{
		"name": "cloud-conf-syntax", "class": "start",
		"signature": concat("|", [
			`\d+:\d+: (expected (section|subsection|right bracket|EOL|value|'=')|illegal character|unquoted '|unknown escape)`,
			`string not terminated|failed to parse (bool|"[^"]*" as int)|time: (missing unit in|invalid|unknown unit \S+ in) duration`,
		]),
		"cause": "cloud.conf does not parse",
		"fix": "Correct the line or value in the message. The file is INI, a value with ; or # needs quotes, and a duration needs a unit.",
	},
	{
		"name": "cloud-conf-key", "class": "start",
		"signature": concat("|", [
			`(Failed to read OpenStack configuration file:|could not init cloud provider \S+) warnings?:(\s+can.t store data at [\w", -]+)?`,
		]),
		"cause": "cloud.conf has a section or key that this release of the controller does not know",
		"fix": "Remove the key in the message, or move it to its section.",
	},
	{
		"name": "clouds-yaml", "class": "start",
		"signature": concat("|", [
			`(failed to read|unable to load) clouds\.yaml|no clouds\.ya?ml file found|cloud \S+ does not exist in clouds\.yaml`,
			`Could not find cloud\b|cloud name \S+ not found in configuration files`,
		]),
		"cause": "The controller does not find its cloud in clouds.yaml or cloud.conf",
		"fix": "Mount the file where clouds-file says, and make the cloud's name the same on both sides.",
		"cluster_api_fix": "Make cloudName in the identityRef the name of a cloud in the Secret's clouds.yaml.",
	},
	{
		"name": "ca-file", "class": "start",
		"signature": concat("|", [
			`failed to read and parse \S+ certificate|failed to parse os-certAuthority|error loading TLS key pair|Error reading CA Cert`,
		]),
		"cause": "The controller cannot read the certificate file that its settings name",
		"fix": "Mount the file in PEM form at the path of ca-file, cert-file or key-file, or remove the setting.",
		"cluster_api_fix": "Put the authority's certificate in PEM form under the key cacert of the identity's Secret.",
	},
	{
		"name": "wrong-provider", "class": "start",
		"signature": `unknown cloud provider|Cloud provider is nil|--cloud-provider cannot be empty`,
		"cause": "The controller's flag --cloud-provider is not openstack",
		"fix": "Give the cloud controller --cloud-provider=openstack. Only the kubelet takes external.",
	},
	{
		"name": "port-taken", "class": "start",
		"signature": `bind: address already in use`,
		"cause": "Another program on the node has the port that the controller listens on",
		"fix": "Stop the other program, such as the installer's own cloud controller, or choose another port.",
	},
	{
		"name": "cluster-cidr", "class": "start",
		"signature": `Must specify clusterCIDR|not configured as dual stack|length of clusterCIDRs is`,
		"cause": "The route controller has no usable --cluster-cidr",
		"fix": "Set --cluster-cidr to the pod range, with at most one range of each IP family, or set --configure-cloud-routes=false.",
	},
	{
		"name": "monitor-settings", "class": "start",
		"signature": concat("|", [
			`monitor-(delay|timeout|max-retries) not set in cloud provider config|node-security-group not set in cloud provider config`,
		]),
		"cause": "cloud.conf lacks a key that another of its settings needs",
		"fix": "Add the key in the message under [LoadBalancer].",
	},
	{
		"name": "lb-version", "class": "start",
		"signature": `currently only support LBaaS v2`,
		"cause": "lb-version in cloud.conf is not v2",
		"fix": "Remove lb-version.",
	},
	{
		"name": "forward-driver", "class": "start",
		"signature": `failed to initialize proxied CSI driver|connecting to \S+ endpoint failed|Still connecting to unix://\S*(nfs|ceph)`,
		"cause": "The Manila driver cannot reach the NFS or CephFS driver that it mounts through",
		"fix": "Install that driver's node plugin on every Node, and point --fwdendpoint at its socket.",
	},
	{
		"name": "driver-socket", "class": "start",
		"signature": `dial unix \S*(csi|/plugins)\S* connect: (connection refused|no such file or directory)`,
		"cause": "Nothing listens on the CSI driver's socket",
		"fix": "Bring up the driver's plugin container on that Node, and check that it uses the kubelet's real root directory.",
	},
	{
		"name": "image-pull", "class": "start",
		"signature": `ErrImagePull|ImagePullBackOff|InvalidImageName|ErrImageNeverPull`,
		"cause": "The node cannot pull a container's image",
		"fix": "Check the image's name and tag, and that the node can resolve and reach the registry.",
	},
	{
		"name": "wrong-architecture", "class": "start",
		"signature": `exec format error`,
		"cause": "The controller's image is for another processor than the node has",
		"fix": "Use an image that is built for the node's architecture.",
	},
	{
		"name": "out-of-memory", "class": "start",
		"signature": `\bOOMKilled\b`,
		"cause": "A container is killed for lack of memory",
		"fix": "Raise the container's memory limit. If it has none, free memory on the node.",
	},
	{
		"name": "secret-missing", "class": "reference",
		"signature": concat("|", [
			`\b([Ss]ecrets?|configmaps?) \\?"[^"]+" not found|references non-existent (secret|config) key`,
			`couldn't find key \S+ in (Secret|ConfigMap)`,
		]),
		"cause": "A Secret or ConfigMap that is needed does not exist, or lacks a key",
		"fix": "Make the object in the message, in the namespace where it is looked for, or correct the name that refers to it.",
	},
	{
		"name": "host-path", "class": "start",
		"signature": `hostPath type check failed|is not a shared (or slave )?mount`,
		"cause": "The node lacks a directory that the pod mounts, or does not share it",
		"fix": "Set the kubelet's real root directory and the node's real paths in the chart or manifest, and make that mount shared.",
	},
	{
		"name": "pod-refused", "class": "start",
		"signature": `violates PodSecurity|unable to validate against any (pod security policy|security context constraint)`,
		"cause": "The namespace's security policy refuses the controller's pod",
		"fix": "Run the controller in a namespace that admits privileged pods, such as kube-system.",
	},
	{
		"name": "service-account", "class": "start",
		"signature": `error looking up service account`,
		"cause": "The controller's service account does not exist",
		"fix": "Apply the service account, roles and bindings of the controller's release.",
	},
	{
		"name": "waits-for-itself", "class": "start",
		"signature": `nodes are available: .*taint.{0,20}node\.cloudprovider\.kubernetes\.io/uninitialized`,
		"cause": "The pod does not tolerate the taint of Nodes that the cloud controller has not initialized",
		"fix": "Bring up the cloud controller first. Its own pod must tolerate node.cloudprovider.kubernetes.io/uninitialized.",
	},
	{
		"name": "unschedulable", "class": "start",
		"signature": concat("|", [
			`nodes are available: .*(untolerated taint|node affinity/selector|Insufficient (cpu|memory)|free ports|anti-affinity rules)`,
		]),
		"cause": "No Node fits the pod, for the reasons in the message",
		"fix": "Compare the pod's tolerations, node selector and requests with the Nodes.",
	},
]
