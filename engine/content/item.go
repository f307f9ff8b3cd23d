package content

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

func (r *resolution) addChart(ctx context.Context, field string, chart *api.HelmChart, entry object.Fields) {
	written := chart.Release()
	release, err := r.expand(written)
	item := &Item{Family: "chart", Unresolved: err != nil, Chart: chart, Release: cmp.Or(release, written)}
	item.Name = "release " + item.Release
	item.Digest = object.Essence(entry) + r.reads(clusterReads(fmt.Sprint(entry))) + r.valuesFrom(ctx, field, chart.ValuesFrom)
	if item.Unresolved {
		item.Reads = r.reads(clusterReads(written))
	}
	// A chart may be a path of a Flux source: gitrepository://NAMESPACE/NAME/PATH.
	if place, isSource := strings.CutPrefix(strings.ToLower(chart.RepositoryURL), "gitrepository://"); isSource && r.Payloads != nil {
		if steps := strings.SplitN(chart.RepositoryURL[len(chart.RepositoryURL)-len(place):], "/", 3); len(steps) == 3 {
			source := object.Ref{Kind: object.Kind{Group: api.FluxSourceGroup, Name: "GitRepository"}, Namespace: steps[0], Name: steps[1]}
			item.Digest += r.Payloads.Read(source, steps[2], nil).Digest
		}
	}
	r.content.Items = append(r.content.Items, item)
}

func (r *resolution) addReference(ctx context.Context, feature, field string, reference api.Reference, entry object.Fields) {
	item := &Item{Place: reference.TargetNamespace}
	// The namespace and the name count as they expand, in the item's Name.
	item.values = object.Essence(entry["values"]) + r.reads(clusterReads(fmt.Sprint(entry["values"]))) + r.valuesFrom(ctx, field, reference.ValuesFrom)
	item.Digest = object.Essence(entry.With(nil, "namespace").With(nil, "name").With(nil, "optional")) + item.values
	r.content.Items = append(r.content.Items, item)
	suffix := ""
	if reference.TargetNamespace != "" {
		suffix = " into " + reference.TargetNamespace
	}
	if reference.DeploymentType == "Local" {
		item.Place, suffix = item.Place+" (Local)", suffix+" (Local)"
	}
	if address := reference.RemoteURL.URL; address != "" {
		item.Name, item.Family, item.Resources = feature+" "+withoutCredentials(address)+suffix, feature+" URL", unreadable(errors.New("it is behind a URL"))
		item.Source = object.Digest(address, reference.Path, reference.Components)
		return
	}
	ref, err := r.ref(reference)
	folder, pathErr := r.expand(reference.Path)
	if err = cmp.Or(err, pathErr); err != nil {
		written := reference.Kind + "/" + reference.Namespace + "/" + reference.Name + " " + reference.Path
		item.Name, item.Family, item.Unresolved, item.Resources = feature+" "+strings.TrimSpace(written)+suffix, feature, true, unreadable(err)
		item.Source = r.reads(clusterReads(written))
		if ref.Kind.Group == api.FluxSourceGroup && r.Payloads != nil { // all that the template could name
			item.Source += r.Payloads.Read(ref, FixedPrefix(reference.Path), nil).Digest
		} else if ref.Kind == api.ConfigMap || ref.Kind == api.Secret {
			pattern := object.Ref{Kind: ref.Kind, Namespace: cmp.Or(r.Owner.Namespace, reference.Namespace), Name: reference.Name}
			item.candidates = func() candidates { return r.candidatesOf(pattern) }
		}
		return
	}
	item.Family = feature + " " + ref.String()
	if folder = strings.Trim(path.Clean("/"+folder), "/"); folder != "" {
		suffix = ":" + folder + suffix
	}
	item.Name = item.Family + suffix
	o, err := r.get(ctx, field, ref, reference.Optional || ref.Kind.Group == api.FluxSourceGroup)
	switch {
	case ref.Kind.Group == api.FluxSourceGroup:
		r.readSource(item, o, ref, folder, feature == "kustomizationRef", reference.Components)
	case err != nil:
		item.Source, item.Resources = "unreadable", unreadable(err)
	case o == nil && reference.Optional:
		item.Resources = func() ([]Resource, error) { return nil, nil }
	case o == nil:
		item.Resources = unreadable(errors.New("it is not in the input, and Sveltos fails the profile without it"))
	default:
		r.deploys(item, r.bodyOf(o))
		if feature == "kustomizationRef" {
			item.Source, item.Resources = item.Source+object.Digest(reference.Components), unreadable(errors.New("it is an archive"))
		}
	}
}

// FixedPrefix returns the folders of a path that come before any template or variable.
func FixedPrefix(written string) string {
	if at := strings.IndexAny(written, "{$"); at >= 0 {
		return path.Dir(written[:at] + "x")
	}
	return written
}

// withoutCredentials drops the parts of a URL that may hold a password or a token.
func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return "URL"
	}
	return parsed.Scheme + "://" + parsed.Host + parsed.Path
}

func unreadable(why error) func() ([]Resource, error) {
	return func() ([]Resource, error) { return nil, why }
}
