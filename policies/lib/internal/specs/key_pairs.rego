# A key pair belongs to a user, and Nova lists only the caller's. So our list counts only if the provider logs in as we do.
package lib.internal.specs

import data.lib.cloud
import data.lib.internal.spelling
import data.lib.machines

_key_problem(holder) := {
	"cause": "The key pair belongs to another user",
	"text": $"the key pair {name} is your own user's, but the provider logs in as user {min(_provider_users)}",
	"advice": "Create a key pair of that name as the provider's user.",
} if {
	name := _key_name(holder.spec)
	_refuses_key(holder)
	name in _our_keys
	count(_provider_users) > 0
	not _is_our_user
} else := {
	"text": $"the provider's user has no key pair named {name}{spelling.hint(name, _likely_keys - {name})}",
	"advice": $"A key pair belongs to one user. Create it as the provider's user, or name another {holder.place}.",
} if {
	name := _key_name(holder.spec)
	not name in _our_keys
	_lacks_key(holder)
}

_key_name(spec) := [spec[field] | some field in ["sshKeyName", "keyName"]; spec[field] != ""][0]

_refuses_key(holder) if regex.match(`Invalid key_name provided|Keypair \S+ not found`, holder.said)

_lacks_key(holder) if _refuses_key(holder)

_lacks_key(holder) if {
	holder.look_ahead
	_is_our_user
}

_our_keys := {pair.name | some pair in input.openstack.nova_keypairs}

_built := [cloud.servers[id] | some id, _ in machines.server_keys]

_provider_users := {server.user_id | some server in _built}

_is_our_user if {
	count(_provider_users) == 1
	_provider_users == {pair.user_id | some pair in input.openstack.nova_keypairs}
}

_likely_keys := {server.key_name | some server in _built; is_string(server.key_name)} | {pair.name |
	some pair in input.openstack.nova_keypairs
	_provider_users - {pair.user_id} == set()
}
