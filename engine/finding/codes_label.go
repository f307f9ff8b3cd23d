package finding

// Findings about labels.
const (
	ClassifierFailed Code = "classifier-failed"
	FilterFailed     Code = "filter-failed"
	RemovalHeld      Code = "removal-held"
	LabelRemoved     Code = "label-removed"
	UnknownCluster   Code = "unknown-cluster"
	LabelConflict    Code = "label-conflict"
	LabelReplaced    Code = "label-replaced"
	LabelContested   Code = "label-contested"
	BadRecord        Code = "bad-record"
	NoClassifiers    Code = "no-classifiers"
	OwnerNotGiven    Code = "owner-not-given"
	OwnedBySveltos   Code = "owned-by-sveltos"
	GeneratedName    Code = "generated-name"
	WriteFailed      Code = "write-failed"
	NotObserved      Code = "not-observed"
	BadSnapshot      Code = "bad-snapshot"
)

var labelRules = []Rule{
	{
		Code: ClassifierFailed, Severity: Error,
		Cause: "A classifier could not be evaluated. The labels that it owns stay as they are.",
		Fix:   "Its labels stay as they are until this is fixed.",
	},
	{
		Code: FilterFailed, Severity: Warning,
		Cause: "A filter failed on some objects, which were left out.",
		Fix:   "Test for the field first: has() in CEL, or a nil check in Lua.",
	},
	{
		Code: RemovalHeld, Severity: Error, Gate: true,
		Cause: "Labels stay that their classifier no longer wants, because the removal looks like an accident. The message says why.",
		Fix:   "Restore what is missing. If the labels are to go, give --max-removals or --prune, as the hint says.",
	},
	{
		Code: LabelRemoved, Severity: Info,
		Cause: "`render` or the function removes a label. It is a warning if a selector of its classifier found nothing.",
		Fix:   "Sveltos uninstalls what the label selected; `kubectl sveltos plan` shows what that is.",
	},
	{
		Code: UnknownCluster, Severity: Warning,
		Cause: "A script or a clusterRef names a cluster that is not in the input.",
		Fix:   "Check its kind, namespace and name. If it is not kept in files, add --fleet or --live.",
	},
	{
		Code: LabelConflict, Severity: Warning,
		Cause: "Two classifiers want one key on one cluster.",
		Fix:   "Narrow one of the classifiers, or give it another key.",
	},
	{
		Code: LabelReplaced, Severity: Warning,
		Cause: "A classifier replaced a value that was set by hand.",
		Fix:   "The old value comes back when no classifier wants the key.",
	},
	{
		Code: LabelContested, Severity: Warning,
		Cause: "Under `--watch`, someone keeps changing a label that a classifier owns, and it is set back each time.",
		Fix:   "Take the label out of the manifests that the other manager applies, or out of the classifier.",
	},
	{
		Code: BadRecord, Severity: Error,
		Cause: "A cluster's ownership annotation cannot be read. The cluster is left as it is.",
		Fix:   "Restore the annotation, or delete it: its labels then count as set by hand.",
	},
	{
		Code: NoClassifiers, Severity: Warning,
		Cause: "Clusters have labels on record, but the input has no classifier. Nothing is removed.",
		Fix:   "Add the classifiers' path, or give --prune to remove their labels.",
	},
	{
		Code: OwnerNotGiven, Severity: Info,
		Cause: "A label's owner came from files that are not given now, or its kind is not served. The label stays.",
		Fix:   "Give those files with -f, or --prune to remove the label.",
	},
	{
		Code: OwnedBySveltos, Severity: Info,
		Cause: "A classifier carries the finalizer of Sveltos' controller. Its labels are predicted, and not written.",
		Fix:   "Nothing to do: Sveltos' controller writes these labels.",
	},
	{
		Code: GeneratedName, Severity: Warning,
		Cause: "A selector picks a generated object by name. The function sees it without the hash suffix that it has in the cluster.",
		Fix:   "Select it by label, or set disableNameSuffixHash.",
	},
	{
		Code: WriteFailed, Severity: Error,
		Cause: "The API server refused a write.",
		Fix:   "Run the command again once the cause is fixed. `kubectl sveltos rbac --apply` prints the rights that it needs.",
	},
	{
		Code: NotObserved, Severity: Warning,
		Cause: "A managed cluster could not be looked into, or a Secret could not be read. A ClassifierReport stands; " +
			"with none, nothing changes.",
		Fix: "Offline, add a snapshot of the cluster. Live, check its kubeconfig Secret, or give --managed-context.",
	},
	{
		Code: BadSnapshot, Severity: Warning,
		Cause: "A ClusterSnapshot is malformed, is one of two for a cluster, or is of a cluster that is not in the input. It is not used.",
		Fix:   "Take the snapshot again with `kubectl sveltos snapshot`.",
	},
}
