# METADATA
# title: Suggested commands
# description: |
#   A sentence with the commands that it leads to. Use one as a finding's advice, as a step in a list of advice,
#   as a skip or as a notice. A command is a list of arguments, which the plugin quotes and completes.
package lib.suggest

# METADATA
# description: The sentence, and then one command.
command(sentence, arguments) := commands(sentence, [arguments])

# METADATA
# description: The sentence, and then an array of commands.
commands(sentence, list) := {"text": sentence, "commands": list}

# METADATA
# description: The command that describes a Kubernetes object, given its resource and anything with its name and namespace.
describe(resource, ref) := array.flatten(["kubectl", "describe", resource, [["-n", ref.namespace] | ref.namespace != ""], "--", ref.name])
