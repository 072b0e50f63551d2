package lib.facts

import data.lib.controller

# METADATA
# description: The cloud controller's --cluster-name, which it puts in the names of what it makes.
cluster_name := controller.cluster_name
