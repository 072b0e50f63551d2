# kubenet has no objects of its own. The cloud controller's route condition on the Nodes is the only sign of it.
package lib.cni

_built_in_signs contains {
	"name": "kubenet",
	"condition_reasons": ["RouteCreated", "NoRouteCreated"],
}

_built_in("kubenet") := {"path": "routed"}
