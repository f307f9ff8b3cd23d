package plugin

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/view"
)

func (a *app) propertiesCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:   "properties",
		Short: "List, check and edit the fleet's ClusterProperties",
		Long: `List each cluster's ID, ClusterSet and other ClusterProperties, and check the About API's rules.

What the API requires is an error, and what it recommends a warning.`,
		Example: `  kubectl sveltos properties
  kubectl sveltos properties --fleet snapshot/`,
	}).withFiles().withReach().withScope().withOutput()
	list := j.runs(func(e *engine.Engine, _ []string) error {
		in, err := j.read()
		if err != nil {
			return err
		}
		properties, err := e.Properties(j.cmd.Context(), in)
		if err != nil {
			return err
		}
		return j.print(properties.Report, view.Properties)
	})
	return group(list, a.getPropertyCommand(), a.setPropertyCommand(), a.unsetPropertyCommand(), a.watchPropertiesCommand())
}

func (a *app) watchPropertiesCommand() *cobra.Command {
	j := a.newJob(&cobra.Command{
		Use:     "watch",
		Short:   "Print joins, moves and leaves as they happen",
		Example: "  kubectl sveltos properties watch",
	}).withReach().withScope().withOutput()
	return j.runs(func(e *engine.Engine, _ []string) error {
		log, err := j.newWatchLog()
		if err == nil {
			err = j.connect()
		}
		if err != nil {
			return err
		}
		ctx, stop := interruptible(j.cmd.Context())
		defer stop()
		var known []property.Member
		return live.WatchProperties(ctx, j.server, j.reach, e, func(now *engine.Properties) {
			shown := map[string]bool{}
			for _, cluster := range now.Clusters {
				shown[cluster.Ref().String()] = true
			}
			report, changes := *e.NewReport(), e.NewReport(property.Changes(known, now.Members)...).Findings
			changes = slices.DeleteFunc(changes, func(change finding.Finding) bool { return !shown[change.Cluster] })
			var lines []string
			for _, change := range changes {
				lines = append(lines, change.Cluster+": "+change.Message)
			}
			if report.Findings = log.news(now.Findings); j.format != "table" {
				report.Findings = append(report.Findings, changes...)
			}
			log.emit(report, lines, len(now.Clusters))
			// A cluster that is out of reach is as it was last seen, so that its return is no join.
			known = append(slices.DeleteFunc(known, func(m property.Member) bool { return now.Unseen[m.Cluster] == nil }), now.Members...)
		})
	})
}
