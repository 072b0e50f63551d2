# METADATA
# title: What the report's header shows
# description: |
#   Every fact is an object {value, origin}, and is undefined where it is not known. `origin` is text that says where the
#   value came from, such as "--firewall". Compare the `value`, because the object itself never equals a string:
#
#       facts.firewall.value == "ovn"   # right
#       facts.firewall == "ovn"         # never true
package lib.facts

import data.lib.controller

# METADATA
# description: |
#   The cloud controller's --cluster-name, which it puts in the names of what it makes, as {value, origin}.
#   The value is text, such as "kubernetes".
cluster_name := controller.cluster_name
