package finding

// Findings about the kinds that generate profiles.
const (
	GeneratedNameClash Code = "generated-name-clash"
	EventFieldUnset    Code = "event-field-unset"
	NotInstantiated    Code = "not-instantiated"
	IgnoredByTrigger   Code = "ignored-by-trigger"
)

var generatedRules = []Rule{
	{
		Code: GeneratedNameClash, Severity: Error,
		Cause: "An EventTrigger's profileNameFormat gives a name that another profile has. " +
			"Each overwrites the other, and withdraws its content.",
		Fix: "Put the trigger, the cluster and the event's object into profileNameFormat, or leave it out.",
	},
	{
		Code: EventFieldUnset, Severity: Error,
		Cause: "An EventTrigger's template reads a field that its events do not have, such as .Resource without oneForEvent.",
		Fix:   "oneForEvent gives .Resource and .MatchingResource; without it they are lists, .Resources and .MatchingResources.",
	},
	{
		Code: NotInstantiated, Severity: Error,
		Cause: "A ConfigMap or Secret that an EventTrigger names reads the event, and is not annotated projectsveltos.io/instantiate.",
		Fix:   "Annotate it projectsveltos.io/instantiate. With projectsveltos.io/template it is run later, without the event.",
	},
	{
		Code: IgnoredByTrigger, Severity: Warning,
		Cause: "An EventTrigger has a field that the event-manager does not pass on to its profiles.",
		Fix:   "Take the field out, so that nobody relies on it.",
	},
}
