package generate

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// k0rdentNamespace has the management cluster's ServiceTemplates, from which those of other namespaces are copied.
const k0rdentNamespace = "kcm-system"

// serviceSpec has those of k0rdent's fields that are not passed on as they are.
type serviceSpec struct {
	Services []service `json:"services"`
	Provider struct {
		Name string `json:"name"`
	} `json:"provider"`
}

type service struct {
	Name       string          `json:"name"`
	Namespace  string          `json:"namespace"`
	Template   string          `json:"template"`
	Values     string          `json:"values"`
	ValuesFrom []api.Reference `json:"valuesFrom"`
	HelmAction string          `json:"helmAction"`
	Disable    bool            `json:"disable"`
}

// serviceList turns the services for one cluster into the entries of a profile.
type serviceList struct {
	*run
	*state
	draft *draft
	// namespace is the cluster's, or empty if that is not known.
	namespace string
}

// profileSpec returns nil if there is nothing to deploy.
func (l *serviceList) profileSpec(written object.Fields) object.Fields {
	typed, _ := api.Decode[serviceSpec](written) // it has been checked
	spec := settingsOf(written, typed.Provider.Name)
	for i, each := range typed.Services {
		if !each.Disable {
			each.Namespace = cmp.Or(each.Namespace, "default")
			field, entry := l.entry(each, written.Maps("services")[i].Map("helmOptions"))
			entries, _ := spec[field].([]any)
			spec[field] = append(entries, map[string]any(entry))
		}
	}
	if spec["helmCharts"] == nil && spec["kustomizationRefs"] == nil && spec["policyRefs"] == nil {
		return nil
	}
	return spec
}

// settingsOf returns the profile's fields that are the same for all services. provider.config replaces serviceSpec's own.
func settingsOf(written object.Fields, provider string) object.Fields {
	config := written.Map("provider", "config")
	if config == nil && provider == "" {
		config = written.With(written["reload"], "reloader")
	}
	spec := copyOf(only(config, "syncMode stopMatchingBehavior continueOnError reloader templateResourceRefs policyRefs patches "+
		"driftExclusions maxConsecutiveFailures"))
	const defaultPriority = 100
	priority, _ := api.Decode[struct {
		Priority int64 `json:"priority"`
	}](config)
	spec["tier"] = math.MaxInt32 - cmp.Or(priority.Priority, defaultPriority)
	spec["continueOnConflict"] = !config.Bool("stopOnConflict")
	return spec
}

// entry returns a service as an entry of helmCharts, kustomizationRefs or policyRefs.
func (l *serviceList) entry(each service, options object.Fields) (field string, entry object.Fields) {
	template := l.find(object.Ref{Kind: api.ServiceTemplate, Namespace: l.namespace, Name: each.Template})
	var spec object.Fields
	if template != nil {
		spec = template.Content.Map("spec")
	}
	var valuesFrom []any
	for _, reference := range each.ValuesFrom {
		valuesFrom = append(valuesFrom, map[string]any{"kind": reference.Kind, "namespace": l.namespace, "name": reference.Name})
	}
	switch {
	case spec["resources"] != nil:
		return "policyRefs", l.sourceReference(template, spec.Map("resources"))
	case spec["kustomize"] != nil:
		field, entry = "kustomizationRefs", l.sourceReference(template, spec.Map("kustomize"))
		entry["targetNamespace"] = each.Namespace
	default:
		field, entry = "helmCharts", l.chart(each, template)
		entry["releaseName"], entry["releaseNamespace"], entry["values"] = each.Name, each.Namespace, each.Values
		entry["helmChartAction"] = cmp.Or(each.HelmAction, "Install")
		merged := map[string]any{}
		maps.Copy(merged, spec.Map("helmOptions"))
		maps.Copy(merged, options)
		entry["options"] = merged
	}
	if valuesFrom != nil {
		entry["valuesFrom"] = valuesFrom
	}
	return field, entry
}

// find returns an object, or nil. One that the cluster's namespace lacks may be copied there from k0rdent's own.
func (l *serviceList) find(ref object.Ref) *object.Object {
	for _, namespace := range []string{ref.Namespace, k0rdentNamespace} {
		if ref.Namespace = namespace; ref.Name == "" {
			break
		}
		if o := l.World.Find(l.ctx, ref).Object; o != nil {
			l.draft.from.Inputs = append(l.draft.from.Inputs, o)
			return o
		}
	}
	return nil
}

// sourceReference returns the reference to the files of a template.
func (l *serviceList) sourceReference(template *object.Object, source object.Fields) object.Fields {
	reference := only(source, "path deploymentType")
	if local := source.Map("localSourceRef"); local != nil {
		reference["kind"], reference["name"] = local.String("kind"), local.String("name")
		reference["namespace"] = cmp.Or(local.String("namespace"), template.Namespace)
		return reference
	}
	// k0rdent makes a Flux source with the template's name.
	remote := source.Map("remoteSourceSpec")
	l.remoteSources[template.Ref] = object.SemanticHash(remote)
	reference["kind"], reference["namespace"], reference["name"] = "GitRepository", template.Namespace, template.Name
	if remote["oci"] != nil {
		reference["kind"] = "OCIRepository"
	} else if remote["bucket"] != nil {
		reference["kind"] = "Bucket"
	}
	return reference
}

// chart returns the fields that say which chart a service is. template is nil if the input lacks it.
func (l *serviceList) chart(each service, template *object.Object) object.Fields {
	if template == nil {
		return unknownChart(each.Template)
	}
	helm := template.Content.Map("spec", "helm")
	if source := helm.Map("chartSource"); source != nil {
		at := l.sourceReference(template, source)
		return chartInSource(at.String("kind"), at.String("namespace"), at.String("name"), at.String("path"))
	}
	chart, namespace := helm.Map("chartSpec"), template.Namespace
	if named := helm.Map("chartRef"); named != nil {
		o := l.find(refOf(api.FluxHelmChart, named, namespace))
		if o == nil {
			return unknownChart(named.String("name"))
		}
		chart, namespace = o.Content.Map("spec"), o.Namespace
	}
	name, source := chart.String("chart"), chart.Map("sourceRef")
	if kind := source.String("kind"); kind != "" && kind != api.FluxHelmRepository.Name {
		return chartInSource(kind, namespace, source.String("name"), name)
	}
	fields := object.Fields{"repositoryName": name, "chartName": name, "chartVersion": chart.String("version")}
	if repository := l.find(refOf(api.FluxHelmRepository, source, namespace)); repository != nil {
		fields["repositoryURL"] = repository.Content.String("spec", "url")
	}
	return fields
}

func chartInSource(kind, namespace, name, path string) object.Fields {
	path = strings.TrimPrefix(strings.TrimPrefix(path, "."), "/")
	return object.Fields{"repositoryURL": fmt.Sprintf("%s://%s/%s/%s", strings.ToLower(kind), namespace, name, path)}
}

// versioned is how k0rdent's catalog names templates, such as ingress-nginx-4-11-3.
var versioned = regexp.MustCompile(`^(.+?)-v?(\d+-\d+-\d+)(-.+)?$`)

// unknownChart goes by a template's name, so that a new version is an update, and another chart is not.
func unknownChart(template string) object.Fields {
	name, version := template, ""
	if parts := versioned.FindStringSubmatch(template); parts != nil {
		name, version = parts[1], strings.ReplaceAll(parts[2], "-", ".")+parts[3]
	}
	return object.Fields{"repositoryURL": marker.New("ServiceTemplate.spec.helm"), "chartName": name, "chartVersion": version}
}
