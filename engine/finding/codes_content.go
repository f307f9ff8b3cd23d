package finding

// Findings about what profiles deploy.
const (
	UnknownRootField     Code = "unknown-root-field"
	UndeclaredIdentifier Code = "undeclared-identifier"
	UnrenderedTemplate   Code = "unrendered-template"
	SecretNotRead        Code = "secret-not-read"
	InexactVersion       Code = "inexact-version"
	ValuesKept           Code = "values-kept"
	MissingCRD           Code = "missing-crd"
	InvalidResource      Code = "invalid-resource"
	UnusedPatch          Code = "unused-patch"
	HashedName           Code = "hashed-name"
	UnusedProfile        Code = "unused-profile"
)

var contentRules = []Rule{
	{
		Code: UnknownRootField, Severity: Warning,
		Cause: "A branch of a template reads a root field that does not exist. Sveltos fails once a cluster takes that branch.",
		Fix:   "Sveltos fails once a cluster takes this branch. Start at .Cluster, or use getResource.",
	},
	{
		Code: UndeclaredIdentifier, Severity: Warning,
		Cause: "A template names an object that templateResourceRefs does not declare.",
		Fix:   "Sveltos renders nothing in its place, with no error. Declare the identifier in templateResourceRefs, or correct it.",
	},
	{
		Code: UnrenderedTemplate, Severity: Warning,
		Cause: "A payload or values hold one of Sveltos' templates, and their ConfigMap, Secret or source is not marked as a template.",
		Fix:   "Sveltos deploys the braces as text. Annotate the object with `projectsveltos.io/template: \"true\"`.",
	},
	{
		Code: SecretNotRead, Severity: Warning,
		Cause: "An optional reference names a Secret of another type than Sveltos' own.",
		Fix:   "Sveltos takes the Secret for absent, with no error. Give it `type: addons.projectsveltos.io/cluster-profile`.",
	},
	{
		Code: InexactVersion, Severity: Error,
		Cause: "A chartVersion is a range or a word. " +
			"It is a warning if it only lacks a number, or is left out for a chart in a Flux source.",
		Fix: "Write one exact version, such as 1.2.3.",
	},
	{
		Code: ValuesKept, Severity: Warning,
		Cause: "Helm keeps a release's earlier values if an upgrade gives none at all, or has reuseValues or resetThenReuseValues.",
		Fix:   "The values stay in force on the cluster. To drop them, set options.upgradeOptions.resetValues.",
	},
	{
		Code: MissingCRD, Severity: Error,
		Cause: "A profile applies a resource ahead of its CRD, or, as a warning, a change deletes the CRD of a resource that stays.",
		Fix:   "Sveltos stops at the resource, and never gets to the CRD. Put the CRD first, or into a prerequisite.",
	},
	{
		Code: InvalidResource, Severity: Error,
		Cause: "A rendered resource has a field that its kind lacks, or a value of the wrong type.",
		Fix:   "The API server refuses the resource, and Sveltos stops there. Correct the field.",
	},
	{
		Code: UnusedPatch, Severity: Warning,
		Cause: "A patch's target selects nothing that its profile's charts and policyRefs deploy.",
		Fix:   "Sveltos passes over it, with no error. Correct the target, or take the patch out.",
	},
	{
		Code: HashedName, Severity: Error,
		Cause: "kustomize gives a generated ConfigMap or Secret a suffix, and a profile names it without. " +
			"In the function this is only info.",
		Fix: "Sveltos does not find it. Give the generator `options: {disableNameSuffixHash: true}`.",
	},
	{
		Code: UnusedProfile, Severity: Info,
		Cause: "A profile has no selector, clusterRefs or setRefs, and no profile in the input depends on it.",
		Fix:   "An empty clusterSelector matches no cluster. Give it one, unless a profile elsewhere depends on it.",
	},
}
