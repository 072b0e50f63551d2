# METADATA
# title: What the report's header shows
# description: |
#   Every fact is an object {value, origin}, and is undefined where it is not known. `origin` is text that says where the
#   value came from, such as "--firewall". Compare the `value`, as in `facts.firewall.value == "ovn"`.
package lib.facts

import data.lib.internal.cluster_names

# METADATA
# description: |
#   The cloud controller's --cluster-name, which it puts in the names of what it makes, as {value, origin}.
#   The value is text, such as "kubernetes".
cluster_name := cluster_names.chosen
