# Failures to reach an API, to log in, and to be allowed. They come last, because any message may end in one.
package lib.failures

_access := [
	{
		"name": "kubernetes-rbac", "class": "permission",
		"signature": `is forbidden: User \S+ cannot \w+ resource`,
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
		"name": "application-credential", "class": "credentials",
		"signature": `(?i)could not find application credential|error authenticating with application credential`,
		"cause": "The controller's application credential is deleted or has expired",
		"fix": "Make a new application credential, put it in the controller's Secret, and restart the controller.",
		"command": ["openstack", "application", "credential", "list"],
	},
	{
		"name": "login-refused", "class": "credentials",
		"signature": `but got 401 instead|Authentication failed|request you have made requires authentication`,
		"cause": "Keystone refuses the controller's credentials",
		"fix": "Put valid credentials in the controller's Secret, and restart the controller.",
	},
	{
		"name": "credentials-unreadable", "class": "credentials",
		"signature": `secret \S+ did not contain key|unmarshal clouds credentials|auth option failed for cloud|invalid OpenStack secrets`,
		"cause": "The Secret with the credentials lacks a key or a cloud that the controller needs",
		"fix": "Correct the Secret, or the name of the Secret or cloud that refers to it.",
	},
	{
		"name": "policy-refuses", "class": "permission",
		"signature": `Policy does(n't| not) allow|is disallowed by policy|PolicyNotAuthorized`,
		"cause": "The controller's user lacks a role that OpenStack's policy asks for",
		"fix": "Ask the cloud's operator for the role. An application credential keeps the roles that it was made with, so make a new one.",
	},
	{
		"name": "unknown-authority", "class": "connection",
		"signature": `x509: certificate signed by unknown authority`,
		"cause": "The controller does not trust the certificate authority of an API",
		"fix": "Mount the authority's certificate, and name it with ca-file in cloud.conf or cacert in the Secret.",
	},
	{
		"name": "certificate-expired", "class": "connection",
		"signature": `x509: certificate has expired or is not yet valid`,
		"cause": "An API's certificate has expired, or the node's clock is wrong",
		"fix": "Compare the times in the message. Correct the clock, or have the certificate renewed.",
	},
	{
		"name": "certificate-name", "class": "connection",
		"signature": `x509: (certificate is valid for|cannot validate certificate for)`,
		"cause": "An API's certificate is for another name than the one that the controller calls",
		"fix": "Use the name in the certificate for auth-url, or choose the catalog's public endpoints.",
	},
	{
		"name": "no-endpoint", "class": "configuration",
		"signature": `No suitable endpoint could be found in the service catalog`,
		"cause": "The catalog has no such service for the controller's region and interface",
		"fix": "Correct the region or the endpoint type in the controller's settings.",
		"command": ["openstack", "catalog", "list"],
	},
	{
		"name": "name-not-resolved", "class": "connection",
		"signature": `dial tcp: lookup \S+`,
		"cause": "The controller cannot resolve the name of an API",
		"fix": "Check the name, and the name servers of the controller's pod. On the host's network, these are the subnet's.",
	},
	{
		"name": "no-connection", "class": "connection",
		"signature": `dial tcp \S+ (i/o timeout|connect: (connection refused|connection timed out|no route to host|network is unreachable))`,
		"cause": "The controller cannot connect to the address in the message",
		"fix": "Trace that address from the controller's node. An internal endpoint is often out of reach, so choose the public ones.",
	},
	{
		"name": "rate-limited", "class": "service",
		"signature": `but got 429 instead`,
		"cause": "OpenStack limits the rate of the controller's requests",
		"fix": "Ask the cloud's operator for a higher limit, or stop another busy client that has the same user.",
	},
	{
		"name": "service-down", "class": "service",
		"signature": `but got 50[234] instead`,
		"cause": "An OpenStack service does not answer behind its proxy",
		"fix": "Give the cloud's operator the address in the message. The controller tries again by itself.",
	},
]
