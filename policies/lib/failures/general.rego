# What is left: errors that say little, such as a status code, and lines that name no cause but are worth quoting.
package lib.failures

_general := [
	{
		"name": "hosts-failed", "class": "service",
		"signature": `Exceeded maximum number of retries`,
		"cause": "The server failed to start on each host that Nova tried",
		"fix": "Give the cloud's operator the server's ID. Only Nova's log has the hosts' reasons.",
	},
	{
		"name": "policy-refuses", "class": "permission",
		"signature": concat("|", [
			`Policy does(n't| not) allow( \S+)?|is disallowed by policy|PolicyNotAuthorized`,
			`You are not authorized to perform the requested action`,
		]),
		"cause": "The controller's user lacks a role that OpenStack's policy asks for",
		"fix": "Ask the cloud's operator for the role. An application credential keeps the roles that it was made with, so make a new one.",
	},
	{
		"name": "request-forbidden", "class": "permission",
		"signature": `but got 403 instead|Request forbidden|Request Forbidden`,
		"cause": "OpenStack forbids the controller's user the request in the message",
		"fix": "Send the cloud's operator the request's address, which -o json has whole. Ask for the role that it needs, or for its quota.",
	},
	{
		"name": "rate-limited", "class": "connection",
		"signature": `but got 429 instead|Too many requests have been sent`,
		"cause": "OpenStack limits the rate of the controller's requests",
		"fix": "Ask the cloud's operator for a higher limit, or stop another busy client that has the same user.",
	},
	{
		"name": "service-down", "class": "connection",
		"signature": `but got 50[234] instead|currently unable to handle the request|: (Bad Gateway|Gateway Timeout)`,
		"cause": "An OpenStack service is unavailable, or does not answer behind its proxy",
		"fix": "Give the cloud's operator the address in the message. The controller tries again by itself.",
	},
	{
		"name": "api-timeout", "class": "connection",
		"signature": `Client\.Timeout exceeded|"https?://[^"]+": (EOF|.*connection reset by peer)`,
		"cause": "An API does not answer the controller in time, or drops the connection",
		"fix": "Check the pods' MTU and any proxy on the way. For a slow cloud, raise request-timeout under [Metadata] in cloud.conf.",
		"cluster_api_fix": "Check the MTU of the provider's pod, and any proxy on the way.",
	},
	{
		"name": "fatal", "class": "unknown",
		"signature": concat("|", [
			`Cloud provider could not be initialized|Failed to GetOpenStackProvider|Driver .*initialization failed|^panic: `,
			`unable to start manager`,
		]),
		"cause": "The controller gave up",
		"fix": "Read its log.",
	},
	{
		"name": "failed-attempt", "class": "unknown",
		"signature": `error processing service|error syncing |GRPC error: |Reconciler error|Could not create route`,
		"cause": "An attempt of the controller failed",
		"fix": "Read its log.",
	},
]
