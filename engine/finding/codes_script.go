package finding

// Findings about scripts.
const (
	ScriptSyntax  Code = "script-syntax"
	NoEvaluate    Code = "no-evaluate"
	ObjNotSet     Code = "obj-not-set"
	UnknownMetric Code = "unknown-metric"
	CELSpelling   Code = "cel-spelling"
)

var scriptRules = []Rule{
	{
		Code: ScriptSyntax, Severity: Error,
		Cause: "A Lua script or CEL rule does not compile.",
		Fix:   "Correct the script at the line given.",
	},
	{
		Code: NoEvaluate, Severity: Error,
		Cause: "A Lua script defines no global function `evaluate`.",
		Fix:   "Define `function evaluate(...)`, without `local`.",
	},
	{
		Code: ObjNotSet, Severity: Error,
		Cause: "A script reads the global `obj` where Sveltos does not set it.",
		Fix:   "Take the input as the argument of evaluate.",
	},
	{
		Code: UnknownMetric, Severity: Error,
		Cause: "A script reads a key of `metrics` that no query defines.",
		Fix:   "Use the name of one of the check's metricQueries.",
	},
	{
		Code: CELSpelling, Severity: Warning,
		Cause: "A CEL filter is written with `expression` and `object`, as in one example of Sveltos' docs. " +
			"It is evaluated here, but the CRD refuses it.",
		Fix: "Write `name` and `rule`, and call the variable `resource`.",
	},
}
