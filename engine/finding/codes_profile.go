package finding

// Findings about profiles and plans.
const (
	DependencyCycle     Code = "dependency-cycle"
	MissingDependency   Code = "missing-dependency"
	DryRunDependency    Code = "dry-run-dependency"
	DryRunDeploys       Code = "dry-run-deploys"
	PrerequisiteAbsent  Code = "prerequisite-absent"
	PrerequisiteLost    Code = "prerequisite-lost"
	UngatedPrerequisite Code = "ungated-prerequisite"
	ReleaseRace         Code = "release-race"
	ReleaseConflict     Code = "release-conflict"
	HandoverOrder       Code = "handover-order"
	DeployFails         Code = "deploy-fails"
	ResourceRace        Code = "resource-race"
	ResourceConflict    Code = "resource-conflict"
	PrerequisiteLags    Code = "prerequisite-lags"
	ClusterDeregistered Code = "cluster-deregistered"
	NotOnCluster        Code = "not-on-cluster"
	UnknownValue        Code = "unknown-value"
	ClusterNotReady     Code = "cluster-not-ready"
	MissingReference    Code = "missing-reference"
	UnknownLabel        Code = "unknown-label"
	UnknownOutcome      Code = "unknown-outcome"
	TooManyWithdrawals  Code = "too-many-withdrawals"
	ProtectedWithdrawal Code = "protected-withdrawal"
)

var profileRules = []Rule{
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
		Code: DeployFails, Severity: Error,
		Cause: "Sveltos would fail on a release or reference. It then cleans none of that feature's plain resources up.",
		Fix:   "`kubectl sveltos template CLUSTER --profile NAME` shows what is rendered.",
	},
	{
		Code: ResourceRace, Severity: Error,
		Cause: "Two profiles of equal tier, or two references of one profile, deploy one resource. One of them fails.",
		Fix:   "Deploy it from one place only, or give one profile a lower tier.",
	},
	{
		Code: ResourceConflict, Severity: Warning,
		Cause: "Two profiles deploy one resource. The lower tier has it, and the other is never provisioned.",
		Fix:   "Narrow the loser's selector, or take the resource out of it.",
	},
	{
		Code: PrerequisiteLags, Severity: Warning,
		Cause: "Sveltos may not bring a profile's prerequisites along: " +
			"it leaves as many clusters as it comes to, or leaves one and returns.",
		Fix: "Add the new clusters or labels in one change, and take the old ones away in the next.",
	},
	{
		Code: ClusterDeregistered, Severity: Warning,
		Cause: "A SveltosCluster is deleted. Sveltos uninstalls nothing, not even Local resources, and stops managing the cluster.",
		Fix:   "To uninstall its add-ons, make the profiles stop matching it first.",
	},
	{
		Code: NotOnCluster, Severity: Warning,
		Cause: "`template --profile` names a profile that does not go to the cluster.",
		Fix:   "`kubectl sveltos explain CLUSTER --profile NAME` says why.",
	},
	{
		Code: UnknownValue, Severity: Warning,
		Cause: "`template` printed a marker such as ⟨?Cluster.status.version⟩ in the place of a value that the input does not hold.",
		Fix:   "Add the object or field to the input, or give --fleet or --live.",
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
		Fix:   "Review it yourself, and accept it to pass the gate.",
	},
	{
		Code: TooManyWithdrawals, Severity: Error, Gate: true,
		Cause: "The plan withdraws more than --max-withdrawals allows.",
		Fix:   "If this is meant, accept each loss with --accept or a Sveltos-Accept trailer.",
	},
	{
		Code: ProtectedWithdrawal, Severity: Error, Gate: true,
		Cause: "The plan withdraws something that --protect selects.",
		Fix:   "If this is meant, accept it with --accept. A commit trailer does not lift --protect.",
	},
}
