package finding

// Findings about input.
const (
	BadInput             Code = "bad-input"
	DuplicateObject      Code = "duplicate-object"
	KustomizationIgnored Code = "kustomization-ignored"
	UnknownField         Code = "unknown-field"
	InvalidField         Code = "invalid-field"
	OldAPIVersion        Code = "old-api-version"
	UnquotedLabel        Code = "unquoted-label"
	NewPath              Code = "new-path"
	NotRendered          Code = "not-rendered"
	NotPruned            Code = "not-pruned"
	CopyNotApplied       Code = "copy-not-applied"
	DeletedWith          Code = "deleted-with"
	NotLabelled          Code = "not-labelled"
	SettingsChanged      Code = "settings-changed"
)

var inputRules = []Rule{
	{
		Code: BadInput, Severity: Error,
		Cause: "A file does not parse, or only stands for manifests, as a dangling link does; or a document in it is not a whole object.",
		Fix:   "Fix the file, or pass over it with --exclude GLOB.",
	},
	{
		Code: DuplicateObject, Severity: Error,
		Cause: "Two documents describe the same object differently.",
		Fix:   "Remove or rename one. If one patches the other, list it as a patch in a kustomization, and build that with -k.",
	},
	{
		Code: KustomizationIgnored, Severity: Warning,
		Cause: "A kustomization or chart that matters cannot be built here, or a kustomization does not list a file of Sveltos' objects.",
		Fix:   "Build it yourself and pipe it in with -f -, or name the file with -f.",
	},
	{
		Code: UnknownField, Severity: Error,
		Cause: "A field is misspelt or at the wrong depth. An API server refuses or drops it.",
		Fix:   "Rename or move the field. If your Sveltos is newer and has it, add its CRD to the input.",
	},
	{
		Code: InvalidField, Severity: Error,
		Cause: "A field is missing, or has a type or value that an API server or Sveltos refuses.",
		Fix:   "Correct the field as the message says.",
	},
	{
		Code: OldAPIVersion, Severity: Error,
		Cause: "A Sveltos object uses v1alpha1, which Sveltos no longer serves.",
		Fix: "Set apiVersion to v1beta1. In a profile, also write clusterSelector as a map: `env=prod` becomes `matchLabels: " +
			"{env: prod}`.",
	},
	{
		Code: UnquotedLabel, Severity: Warning,
		Cause: "A label's value is written as a number or a boolean. It is read as text here, but an API server refuses it.",
		Fix:   "Put the value in quotes.",
	},
	{
		Code: NewPath, Severity: Info,
		Cause: "A path given to `plan --base` did not exist at that commit.",
		Fix:   "Nothing to do, if the path really is new.",
	},
	{
		Code: NotPruned, Severity: Warning,
		Cause: "A change drops an object from Git, and what applied it does not delete it. " +
			"It stays on the management cluster, and keeps acting.",
		Fix: "Delete it by hand if it should go, or let its Kustomization, Application or profile prune.",
	},
	{
		Code: CopyNotApplied, Severity: Warning,
		Cause: "A change moves an object out of the files that Flux or Argo CD applies, which deletes it.",
		Fix:   "To keep it, turn pruning off for it in one change, and move it in the next.",
	},
	{
		Code: DeletedWith, Severity: Warning,
		Cause: "A change deletes a Namespace or a CRD of the management cluster, which deletes objects that Git still holds.",
		Fix:   "Keep it, or mark it so that it is not pruned, such as with kustomize.toolkit.fluxcd.io/prune: disabled.",
	},
	{
		Code: NotLabelled, Severity: Warning,
		Cause: "A change takes sveltos-fn out of a build, or out of the mode render, so that a classifier's labels are no longer applied.",
		Fix:   "Keep the function among the transformers, or write the labels into the files with `render --in-place`.",
	},
	{
		Code: SettingsChanged, Severity: Warning,
		Cause: "A change edits .kubectl-sveltos.yaml. " +
			"Its own plan goes by the base's settings, and takes only new inputs and sources from it.",
		Fix: "Review the file. It holds from the next change on.",
	},
	{
		Code: NotRendered, Severity: Error,
		Cause: "`render --check` found a file whose labels are out of date.",
		Fix:   "Run the same command with --in-place instead of --check.",
	},
}
