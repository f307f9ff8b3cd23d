package finding

// rules is the source of docs/findings.md, in that page's order.
var rules = []Rule{
	{
		Code: BadInput, Severity: Error,
		Cause: "A file does not parse, or a document in it is not a whole object.",
		Fix:   "Fix the file, or pass over it with --exclude GLOB.",
	},
	{
		Code: DuplicateObject, Severity: Error,
		Cause: "Two documents describe the same object.",
		Fix:   "If one patches the other, build the kustomization with -k; otherwise remove one.",
	},
	{
		Code: KustomizationIgnored, Severity: Warning,
		Cause: "A folder is read file by file, although a kustomization in it leaves out or patches an object that matters.",
		Fix:   "Use -k on the kustomization that you deploy.",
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
		Fix:   "Set apiVersion to v1beta1. In a profile, also write clusterSelector as a map: `env=prod` becomes `matchLabels: {env: prod}`.",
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
		Code: NotRendered, Severity: Error,
		Cause: "`render --check` found a file whose labels are out of date.",
		Fix:   "Run the same command with --in-place instead of --check.",
	},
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
		Cause: "A CEL filter is written with `expression` and `object`, as in one example of Sveltos' docs. It is evaluated here, but the CRD refuses it.",
		Fix:   "Write `name` and `rule`, and call the variable `resource`.",
	},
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
		Cause: "A label's owner came from files that are not given now. The label stays.",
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
		Cause: "A managed cluster could not be looked into. The verdict of its ClassifierReport stands; with none, nothing changes.",
		Fix:   "Offline, add a snapshot of the cluster. Live, check its kubeconfig Secret, or give --managed-context.",
	},
	{
		Code: BadSnapshot, Severity: Warning,
		Cause: "A ClusterSnapshot is malformed, is one of two for a cluster, or is of a cluster that is not in the input. It is not used.",
		Fix:   "Take the snapshot again with `kubectl sveltos snapshot`.",
	},
	{
		Code: DependencyCycle, Severity: Error,
		Cause: "Profiles depend on each other. Sveltos waits for ever, with no error.",
		Fix:   "Remove one of the dependsOn entries.",
	},
	{
		Code: MissingDependency, Severity: Error,
		Cause: "dependsOn names no profile of the same kind and namespace. Sveltos waits for ever, with no error.",
		Fix:   "Add the prerequisite, or take it out of dependsOn. If it is not kept in these files, add --fleet or --live.",
	},
	{
		Code: DryRunDependency, Severity: Error,
		Cause: "A prerequisite is in DryRun mode, so it is never provisioned.",
		Fix:   "Change its syncMode, or take it out of dependsOn.",
	},
	{
		Code: DryRunDeploys, Severity: Warning,
		Cause: "A DryRun profile changes nothing itself, but Sveltos really deploys its prerequisites.",
		Fix:   "Leave dependsOn out while the profile is in DryRun mode.",
	},
	{
		Code: PrerequisiteAbsent, Severity: Error,
		Cause: "With --auto-deploy-dependencies=false, a profile matches a cluster that its prerequisite does not.",
		Fix:   "Widen the prerequisite's selector.",
	},
	{
		Code: PrerequisiteLost, Severity: Warning,
		Cause: "A LeavePolicies profile stays behind on a cluster while its prerequisite is withdrawn.",
		Fix:   "Give the prerequisite LeavePolicies too, or keep it matching.",
	},
	{
		Code: UngatedPrerequisite, Severity: Warning,
		Cause: "A prerequisite has no health check, so it counts as ready as soon as it is applied.",
		Fix:   "Add validateHealths to it.",
	},
	{
		Code: ReleaseRace, Severity: Error,
		Cause: "Two profiles of equal tier claim one Helm release on one cluster. Either may win.",
		Fix:   "Give one a lower tier, or narrow a selector.",
	},
	{
		Code: ReleaseConflict, Severity: Warning,
		Cause: "Two profiles claim one Helm release on one cluster. The lower tier wins, and the other is never provisioned.",
		Fix:   "Narrow the loser's selector, or take the chart out of it.",
	},
	{
		Code: HandoverOrder, Severity: Warning,
		Cause: "A release passes to a profile or chart that is new in the same change.",
		Fix:   "Apply the successor first; otherwise the release is uninstalled in between.",
	},
	{
		Code: ClusterNotReady, Severity: Warning,
		Cause: "A cluster stops being ready, so no selector matches it.",
		Fix:   "Sveltos uninstalls its add-ons, and installs them again when it returns.",
	},
	{
		Code: MissingReference, Severity: Warning,
		Cause: "A profile needs a ConfigMap, Secret or set that is not there. Without --fleet or --live this is only info.",
		Fix:   "Add it, or mark the reference optional.",
	},
	{
		Code: UnknownLabel, Severity: Warning,
		Cause: "A selector needs a label that no cluster has and no classifier sets. Without --fleet or --live this is only info.",
		Fix:   "Check the spelling of the key and the value.",
	},
	{
		Code: UnknownOutcome, Severity: Warning, Gate: true,
		Cause: "The plan cannot tell what a change does. Under a gate this is an error.",
		Fix:   "Review it yourself, and give --allow-unknown to pass the gate.",
	},
	{
		Code: TooManyWithdrawals, Severity: Error, Gate: true,
		Cause: "The plan withdraws more than --max-withdrawals allows.",
		Fix:   "If this is meant, raise --max-withdrawals for this change.",
	},
	{
		Code: ProtectedWithdrawal, Severity: Error, Gate: true,
		Cause: "The plan withdraws something that --protect selects.",
		Fix:   "If this is meant, narrow --protect for this change.",
	},
	{
		Code: CheckFailed, Severity: Error,
		Cause: "A health check failed. In `render` and the function this is a warning.",
		Fix:   "`kubectl sveltos explain CLUSTER --profile NAME` shows the check.",
	},
	{
		Code: CheckError, Severity: Error,
		Cause: "A health check could not be run. In `render` and the function this is a warning.",
		Fix:   "The profile is unknown until the check can run.",
	},
	{
		Code: CheckSkipped, Severity: Warning,
		Cause: "A Job check was not run, so its profile is unknown.",
		Fix:   "Give --run-jobs to create the Job in the managed cluster.",
	},
	{
		Code: CheckNeverRuns, Severity: Warning,
		Cause: "A check follows a feature that its profile lacks. Sveltos never runs it.",
		Fix:   "Set featureID to Helm for helmCharts, Resources for policyRefs, or Kustomize for kustomizationRefs.",
	},
	{
		Code: ExclusiveFields, Severity: Error,
		Cause: "Fields that exclude each other are both set, or one is set without another that it needs.",
		Fix:   "Split the entry in two, or add what is missing.",
	},
	{
		Code: JobNeedsEnterprise, Severity: Warning,
		Cause: "jobCheck always fails in the open-source build of Sveltos.",
		Fix:   "If you run the Enterprise build, give --disable job-needs-enterprise.",
	},
	{
		Code: NotProvisioned, Severity: Error,
		Cause: "A profile is not provisioned on a cluster: its ClusterSummary says so, or it never can be.",
		Fix:   "Fix the cause, or give --wait if it is still being deployed.",
	},
	{
		Code: InvalidProperty, Severity: Error,
		Cause: "A ClusterProperty breaks a rule of the About API.",
		Fix:   "Correct the property's name or value.",
	},
	{
		Code: LongClusterID, Severity: Warning,
		Cause: "A cluster ID has 128 characters or more.",
		Fix:   "Choose a shorter ID: it becomes part of DNS names.",
	},
	{
		Code: ReservedProperty, Severity: Warning,
		Cause: "A property that the About API does not define is named under k8s.io or kubernetes.io.",
		Fix:   "Name it under a domain of your own.",
	},
	{
		Code: MemberWithoutID, Severity: Error,
		Cause: "A member of a ClusterSet has no ID.",
		Fix:   "Set it: kubectl sveltos properties set cluster.clusterset.k8s.io ID.",
	},
	{
		Code: DuplicateClusterID, Severity: Error,
		Cause: "Two members of one ClusterSet have the same ID.",
		Fix:   "Take one out of the set, change its ID, and add it again.",
	},
	{
		Code: ImmutableProperty, Severity: Error,
		Cause: "A cluster's ID or ClusterSet is changed while it is a member.",
		Fix:   "Unset clusterset.k8s.io first.",
	},
	{
		Code: MembershipChanged, Severity: Info,
		Cause: "A cluster joins, leaves or moves between ClusterSets, or an ID is reassigned.",
		Fix:   "Check that whatever uses the ID or the set expects this.",
	},
	{
		Code: PropertyNotALabel, Severity: Warning,
		Cause: "A property's value cannot be a label's value. The label stays as it is.",
		Fix:   "A label's value has at most 63 letters, digits, '-', '_' and '.'.",
	},
	{
		Code: TestFailed, Severity: Error, Gate: true,
		Cause: "A case of `kubectl sveltos test` did not get what it expects.",
		Fix:   "If the new result is right, run again with --update.",
	},
}
