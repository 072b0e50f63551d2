package guards.frozen

vetoes contains {"action": action.id, "reason": "it is frozen"} if {
	some action in input.plan.actions
	"frozen" in action.resource.tags
}
