package plugin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/property"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/scope"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/live"
)

// propertyJob acts on one cluster: a managed one, or the current context's.
type propertyJob struct {
	*job
	cluster string
	force   bool
}

func (a *app) newPropertyJob(cmd *cobra.Command) *propertyJob {
	j := &propertyJob{job: a.newJob(cmd).withReach()}
	cmd.Flags().StringVar(&j.cluster, "cluster", "",
		"the managed cluster, as NAME or NAMESPACE/NAME (default the current context's own cluster)")
	cmd.Flags().StringVarP(&j.options.Scope.Namespace, "namespace", "n", "", "the managed cluster's namespace")
	_ = cmd.RegisterFlagCompletionFunc("cluster", j.completeNames(api.ClusterKinds))
	cmd.ValidArgsFunction = func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return []string{property.ID, property.Set}, cobra.ShellCompDirectiveNoFileComp
	}
	return j
}

// open returns the cluster's server and its properties.
func (j *propertyJob) open(ctx context.Context, e *engine.Engine) (*live.Server, property.Member, error) {
	if j.cluster == "" && j.cmd.Flags().Changed("cluster") {
		return nil, property.Member{}, errors.New("--cluster is empty")
	}
	if j.cluster == "" && j.options.Scope.Namespace != "" {
		return nil, property.Member{}, errors.New("-n is the namespace of a managed cluster, and needs --cluster")
	}
	if err := j.connect(); err != nil {
		return nil, property.Member{}, err
	}
	management := j.server.NewReader()
	if j.cluster == "" {
		properties, err := live.Properties(ctx, management)
		return j.server, property.NewMember(object.Ref{}, properties), err
	}
	cluster, err := e.FindCluster(ctx, management, j.cluster)
	if err != nil {
		return nil, property.Member{}, err
	}
	inside := j.reach.NewFleet(management).Open(ctx, cluster)
	properties, err := live.Properties(ctx, inside)
	if err != nil {
		return nil, property.Member{}, fmt.Errorf("%s: %w", cluster.Ref, err)
	}
	server, err := inside.Server()
	return server, property.NewMember(cluster.Ref, properties), err
}

func (a *app) getPropertyCommand() *cobra.Command {
	j := a.newPropertyJob(&cobra.Command{
		Use:   "get [NAME]",
		Short: "Print one property's value, or all properties of one cluster",
		Example: `  kubectl sveltos properties get clusterset.k8s.io --cluster shops/oslo
  kubectl sveltos properties get`,
		Args: cobra.MaximumNArgs(1),
	})
	return j.runs(func(e *engine.Engine, names []string) error {
		_, member, err := j.open(j.cmd.Context(), e)
		if err != nil {
			return err
		}
		if len(names) == 0 {
			for _, name := range slices.Sorted(maps.Keys(member.Values)) {
				_, _ = fmt.Fprintln(j.Out, phrase.Printable(name+"="+member.Values[name]))
			}
			return nil
		}
		value, found := member.Values.Get(names[0])
		if !found {
			_, _ = fmt.Fprintln(j.ErrOut, "the cluster has no property", phrase.Printable(names[0]))
			return errFindings
		}
		_, err = fmt.Fprintln(j.Out, phrase.Printable(value))
		return err
	})
}

func (a *app) setPropertyCommand() *cobra.Command {
	j := a.newPropertyJob(&cobra.Command{
		Use:   "set NAME VALUE",
		Short: "Set a property, unless that breaks a rule",
		Long: `Set a property of one cluster, unless that breaks a rule of the About API.

Before a cluster joins a ClusterSet, every other cluster is asked for its ID. If one cannot be
reached, uniqueness is unproven, and the change needs --force.`,
		Example: `  kubectl sveltos properties set cluster.clusterset.k8s.io oslo --cluster shops/oslo
  kubectl sveltos properties set clusterset.k8s.io shops --cluster shops/oslo`,
		Args: cobra.RangeArgs(1, 2),
	})
	j.cmd.Flags().BoolVar(&j.force, "force", false, "go on although the ID's uniqueness is unproven")
	return j.runs(func(e *engine.Engine, args []string) error {
		if len(args) == 1 {
			args = strings.SplitN(args[0], "=", 2)
		}
		if len(args) != 2 {
			return errors.New("set takes NAME VALUE, or NAME=VALUE")
		}
		return j.edit(e, property.Edit{Name: args[0], Value: &args[1]}, "set")
	})
}

func (a *app) unsetPropertyCommand() *cobra.Command {
	j := a.newPropertyJob(&cobra.Command{
		Use:     "unset NAME",
		Short:   "Remove a property, unless that breaks a rule",
		Example: "  kubectl sveltos properties unset clusterset.k8s.io --cluster shops/oslo",
		Args:    cobra.ExactArgs(1),
	})
	return j.runs(func(e *engine.Engine, args []string) error { return j.edit(e, property.Edit{Name: args[0]}, "unset") })
}

func (j *propertyJob) edit(e *engine.Engine, edit property.Edit, done string) error {
	ctx := j.cmd.Context()
	server, member, err := j.open(ctx, e)
	if err != nil {
		return err
	}
	if edit.Value == nil && edit.Name == property.ID && member.Values[property.ID] == "" && member.Values[property.OldID] != "" {
		edit.Name = property.OldID
	}
	findings := edit.Check(member, nil)
	if !finding.AnyAtLeast(findings, finding.Error) && edit.Joins(member.Values) {
		e.Scope = scope.Scope{}
		fleet, err := e.Properties(ctx, j.uncached(engine.Input{}))
		if err != nil {
			return fmt.Errorf("the ID's uniqueness is unproven: %w", err)
		}
		findings = append(edit.Check(member, fleet.Members), j.unproven(fleet)...)
	}
	if err := j.warn(e.NewReport(findings...)); err != nil {
		return err
	}
	if err := server.EditProperty(ctx, edit, member.Properties); err != nil {
		return err
	}
	_, err = fmt.Fprintln(j.Out, phrase.Printable(edit.Name), done)
	return err
}

// unproven says why it is not certain that no other member has the ID.
func (j *propertyJob) unproven(fleet *engine.Properties) (findings []finding.Finding) {
	if len(fleet.Clusters) == 0 {
		return []finding.Finding{finding.NotObserved.New("this context knows no other cluster, so the ID's uniqueness is unproven").
			Hinting("To have it checked, use the management cluster's context and --cluster.")}
	}
	for cluster, why := range fleet.Unseen {
		found := finding.NotObserved.New("it may be a member with the same ID, so uniqueness is unproven: %v", why).On(cluster).
			Hinting("Make it reachable, or give --force.")
		if !j.force {
			found = found.As(finding.Error)
		}
		findings = append(findings, found)
	}
	return findings
}
