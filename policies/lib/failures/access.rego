# Failures to reach an API and to log in. They come early, because the words around such an error only say what was being tried.
package lib.failures

_access := [
	{
		"name": "service-login", "class": "service",
		"signature": concat("|", [
			`(but got 50\d instead|Internal Server Error|reports error).*(requires authentication|Unauthorized)`,
			`Networking client is experiencing an unauth`,
		]),
		"cause": "An OpenStack service cannot log in to another one with its own account",
		"fix": "Give the cloud's operator the message. The controller's credentials are not at fault.",
	},
	{
		"name": "kubernetes-rbac", "class": "permission",
		"signature": `is forbidden: User \S+ cannot \w+ resource( \S+)?`,
		"cause": "Kubernetes' RBAC refuses the controller's service account",
		"fix": "Grant that verb on that resource to the account in the message, with the ClusterRole and binding of the controller's release.",
	},
	{
		"name": "account-locked", "class": "credentials",
		"signature": `The account is (locked|disabled) for user`,
		"cause": "Keystone has locked or disabled the controller's user",
		"fix": "Stop whatever uses an old password, then ask the cloud's operator to enable the user.",
	},
	{
		"name": "password-expired", "class": "credentials",
		"signature": `The password is expired`,
		"cause": "The controller's password has expired",
		"fix": "Change the password, put it in the controller's Secret, and restart the controller.",
	},
	{
		"name": "credential-scope", "class": "credentials",
		"signature": `Application credentials cannot request a scope`,
		"cause": "The controller's settings name a project or domain beside an application credential",
		"fix": "Remove the project, tenant and domain settings. An application credential has its own project.",
	},
	{
		"name": "application-credential", "class": "credentials",
		"signature": `(?i:could not find application credential|error authenticating with application credential)`,
		"cause": "The controller's application credential is deleted, has expired or is wrong",
		"fix": "Make a new application credential, put it in the controller's Secret, and restart the controller.",
		"command": ["openstack", "application", "credential", "list"],
	},
	{
		"name": "trust", "class": "credentials",
		"signature": concat("|", [
			`Could not find trust|No remaining uses for trust|Trustee has no delegated roles|Trust(or|ee) domain is disabled`,
			`Trustor is disabled`,
		]),
		"cause": "The trust that the controller logs in with is gone, or its maker has lost the roles",
		"fix": "Give the cluster a new trust. In Magnum, rotate the cluster's credentials as a current member of the project.",
	},
	{
		"name": "no-role", "class": "credentials",
		"signature": concat("|", [
			`User \S+ has no access to (project|domain)|Could not find (project|domain): |because (project|domain) \S+ is disabled`,
		]),
		"cause": "The controller's project does not exist, is disabled, or gives its user no role",
		"fix": "Correct the project and its domain in the controller's Secret, or ask the cloud's operator for a role there.",
	},
	{
		"name": "second-factor", "class": "credentials",
		"signature": `Insufficient auth methods received|Additional authentications steps required|authenticate with an unsupported method`,
		"cause": "Keystone does not accept the controller's way to log in",
		"fix": "Give the controller an application credential.",
	},
	{
		"name": "token-refused", "class": "credentials",
		"signature": `Successfully re-authenticated.*(but got 401 instead|Authentication failed)`,
		"cause": "Keystone accepts the controller's credentials, but a service refuses the new token",
		"fix": "If the application credential has access rules, make one without. Otherwise ask the cloud's operator.",
	},
	{
		"name": "login-refused", "class": "credentials",
		"signature": `but got 401 instead|Authentication failed|request you have made requires authentication`,
		"cause": "Keystone refuses the controller's credentials",
		"fix": "Put valid credentials in its Secret, with quotes around ; or #. Restart its pods, which read the Secret only at their start.",
		"cluster_api_fix": "Put valid credentials in the clouds.yaml of the identity's Secret.",
	},
	{
		"name": "credentials-incomplete", "class": "credentials",
		"signature": concat("|", [
			`You must provide (a password|an Application Credential|exactly one of Domain|at most one of Project|either a Project)`,
			`Exactly one of Username and UserID|must be supplied alone in a Scope|may not be provided when authenticating with`,
			`Missing input for argument \[(auth_url|authURL|Username|password)|Expecting to find (domain|id or name) in`,
		]),
		"cause": "The controller's credentials lack a setting, or have two that exclude each other",
		"fix": "Correct the setting in the message. A user's name needs its domain, and a project takes either an ID, or a name with a domain.",
	},
	{
		"name": "auth-url", "class": "credentials",
		"signature": concat("|", [
			`unsupported protocol scheme|No supported version available from endpoint|invalid character '<' looking for beginning of value`,
			`(but got 40[45] instead|Resource not found): \[POST \S+/tokens\]: *<|\[POST \S+/v2\.0/tokens\]`,
			`first path segment in URL cannot contain colon`,
		]),
		"cause": "The controller's auth-url, or an address in the catalog, is empty or does not lead to the API",
		"fix": "Set auth-url to Keystone's whole address with /v3, under [Global] in the file that the controller reads.",
		"cluster_api_fix": "Set auth_url to Keystone's whole address with /v3, in the clouds.yaml of the identity's Secret.",
	},
	{
		"name": "credentials-unreadable", "class": "credentials",
		"signature": concat("|", [
			`secret \S+ did not contain key|unmarshal clouds credentials|auth option failed for cloud|invalid OpenStack secrets`,
			`no cloud was specified|secrets cannot be nil or empty`,
		]),
		"cause": "The Secret with the credentials is not named, or lacks a key or a cloud that the controller needs",
		"fix": "Correct the Secret, or what refers to it. A Manila class names one for the provisioner, node-stage and node-publish.",
	},
	{
		"name": "identity-namespace", "class": "permission",
		"signature": `namespace \S+ not allowed to use cluster identity`,
		"cause": "The OpenStackClusterIdentity does not admit the cluster's namespace",
		"fix": "Label the namespace as the identity's namespaceSelector asks.",
	},
	{
		"name": "unknown-authority", "class": "connection",
		"signature": `x509: (certificate signed by unknown authority|failed to load system roots)`,
		"cause": "The controller does not trust the certificate authority of an API",
		"fix": "Mount the authority's certificate, and name it with ca-file in cloud.conf.",
		"cluster_api_fix": "Put the authority's certificate under the key cacert of the identity's Secret.",
	},
	{
		"name": "certificate-expired", "class": "connection",
		"signature": `x509: certificate has expired or is not yet valid`,
		"cause": "An API's certificate has expired, or the node's clock is wrong",
		"fix": "Compare the times in the message. Correct the clock, or have the certificate renewed.",
	},
	{
		"name": "certificate-name", "class": "connection",
		"signature": concat("|", [
			`x509: (certificate is valid for|cannot validate certificate for|certificate is not valid for any|certificate relies on legacy)`,
		]),
		"cause": "An API's certificate is for another name than the one that the controller calls",
		"fix": "Use the name in the certificate for auth-url, or choose the catalog's public endpoints.",
	},
	{
		"name": "wrong-scheme", "class": "connection",
		"signature": concat("|", [
			`server gave HTTP response to HTTPS client|does not look like a TLS handshake|malformed HTTP response`,
			`plain HTTP request was sent to HTTPS`,
		]),
		"cause": "The controller and an API disagree on http or https",
		"fix": "Correct the scheme in auth-url, or ask the cloud's operator to correct the catalog.",
	},
	{
		"name": "tls-refused", "class": "connection",
		"signature": `remote error: tls: `,
		"cause": "An API refuses the controller's TLS connection",
		"fix": "If the API wants a client certificate, set cert-file and key-file. Otherwise ask its operator for TLS 1.2.",
	},
	{
		"name": "tls-timeout", "class": "connection",
		"signature": `TLS handshake timeout`,
		"cause": "The controller connects to an API, but the TLS handshake gets no answer",
		"fix": "Large packets may be lost, so compare the pods' MTU with the network's. Also check any proxy on the way.",
	},
	{
		"name": "proxy", "class": "connection",
		"signature": `proxyconnect tcp|Proxy Authentication Required`,
		"cause": "The controller cannot use its HTTP proxy",
		"fix": "Correct HTTPS_PROXY in the controller's pod, or put the API's address in NO_PROXY.",
	},
	{
		"name": "name-unknown", "class": "connection",
		"signature": `dial tcp: lookup \S+( on \S+)? no such host`,
		"cause": "The controller's name server does not know the name of an API",
		"fix": "Correct the name, or give the pod a name server that knows it. On the host's network, that is the subnet's.",
	},
	{
		"name": "cluster-dns", "class": "connection",
		"signature": concat("|", [
			`dial tcp: lookup \S+ on (10\.96\.0\.10|10\.43\.0\.10|10\.233\.0\.3|10\.254\.0\.10|172\.30\.0\.10|169\.254\.2[05]\.10):53`,
		]),
		"cause": "The controller asks the cluster's DNS for the name of an API, and gets no answer",
		"fix": "Bring up CoreDNS and its upstream servers. CoreDNS waits for the cloud controller, so give that one dnsPolicy Default.",
	},
	{
		"name": "name-not-resolved", "class": "connection",
		"signature": `dial tcp: lookup \S+`,
		"cause": "The controller's name server does not answer for the name of an API",
		"fix": "Check the name servers of the controller's pod, and the way to them. On the host's network, these are the subnet's.",
	},
	{
		"name": "no-connection", "class": "connection",
		"signature": concat("|", [
			`dial tcp:? (\S+ )?(i/o timeout|connect: (connection refused|connection timed out|no route to host|network is unreachable))`,
		]),
		"cause": "The controller cannot connect to the address in the message",
		"fix": "Trace that address from the controller's node. An internal endpoint is often out of reach, so choose the public ones.",
	},
	{
		"name": "no-octavia", "class": "configuration",
		"signature": concat("|", [
			`(failed to find load-balancer v2|create load balancer service client).*No suitable endpoint`,
			`failed to find octavia endpoint.*No suitable endpoint`,
		]),
		"cause": "The catalog has no Octavia for the controller's region and interface",
		"fix": "Correct the region. If the cloud has no Octavia, set enabled=false under [LoadBalancer], or ask Cluster API for none.",
		"command": ["openstack", "catalog", "list"],
	},
	{
		"name": "no-cinder", "class": "configuration",
		"signature": concat("|", [
			`(unable to find cinder v3|create volume service client).*No suitable endpoint`,
			`[Uu]nable to initialize cinder (v\d )?client for region.*No suitable endpoint`,
		]),
		"cause": "The catalog has no Cinder under a type that the controller knows, for its region and interface",
		"fix": "Correct the region. If the catalog has only the type block-storage, upgrade the controller, or ask the operator for volumev3.",
		"command": ["openstack", "catalog", "list"],
	},
	{
		"name": "no-endpoint", "class": "connection",
		"signature": `No suitable endpoint could be found in the service catalog|Unexpected availability in endpoint query`,
		"cause": "The catalog has no such service for the controller's region and interface",
		"fix": "Correct the region or the endpoint type in the controller's settings. Without a project in them, the catalog is empty.",
		"command": ["openstack", "catalog", "list"],
	},
	{
		"name": "microversion", "class": "unsupported",
		"signature": concat("|", [
			`Version \S+ is not supported by the API|microversion \S+ (not supported|is (higher|lower) than)|no compatible server version`,
			`is not supported by the server: |only supported starting with compute API version`,
		]),
		"cause": "The cloud is too old for a version of the API that the controller asks for",
		"fix": "Use an older controller, or do without the feature. For Cinder, ignore-volume-microversion in cloud.conf avoids such calls.",
		"cluster_api_fix": "Use an older provider, or remove the field that needs the version.",
	},
]
