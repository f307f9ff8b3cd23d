package input

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/kustomize"
	"github.com/kubectl-sveltos/kubectl-sveltos/plugin/internal/repo"
)

var (
	application    = object.Kind{Group: "argoproj.io", Name: "Application"}
	applicationSet = object.Kind{Group: "argoproj.io", Name: "ApplicationSet"}

	commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)
)

const (
	// resourcesFinalizer makes the deletion of an Application delete its objects.
	resourcesFinalizer = "resources-finalizer.argocd.argoproj.io"
	syncOptions        = "argocd.argoproj.io/sync-options"
	// skipsFile, anywhere in a file of a directory, keeps Argo CD from reading it.
	skipsFile = "+argocd:skip-file-rendering"
)

func (f follower) application(it item) *applier {
	spec := it.Content.Map("spec")
	server, name := spec.String("destination", "server"), spec.String("destination", "name")
	hasFinalizer := slices.ContainsFunc(it.Content.StringList("metadata", "finalizers"), func(finalizer string) bool {
		return strings.HasPrefix(finalizer, resourcesFinalizer)
	})
	a := &applier{
		// Even without automated pruning, what leaves the files goes at the next sync that prunes.
		prunes: true, waits: !spec.Bool("syncPolicy", "automated", "prune"),
		// An Application that no other applies is deleted by hand, and `argocd app delete` adds the finalizer.
		cascades:  hasFinalizer || it.by == nil && spec.Bool("syncPolicy", "automated", "prune"),
		elsewhere: name != "in-cluster" && !strings.HasPrefix(server, "https://kubernetes.default.svc"),
		spares: func(o *object.Object, applierGoes bool) bool {
			return argoSpares(o, applierGoes, spec.StringList("syncPolicy", "syncOptions"))
		},
	}
	sources := spec.Maps("sources")
	if dry := spec.Map("sourceHydrator", "drySource"); dry != nil {
		sources = []object.Fields{dry}
	} else if len(sources) == 0 {
		sources = []object.Fields{spec.Map("source")}
	}
	for _, source := range sources {
		if source["chart"] != nil {
			a.add(f.remoteChart(it, source.String("chart"), source["helm"]))
		} else if source["path"] != nil || source["ref"] == nil {
			a.add(f.argoSource(it, source, sources).inNamespace(spec.String("destination", "namespace")))
		}
	}
	return a
}

// argoSpares reads the sync options of an object, which win over those of its Application.
func argoSpares(o *object.Object, applierGoes bool, defaults []string) bool {
	option := "Prune"
	if applierGoes {
		option = "Delete"
	}
	own, _ := o.Annotation(syncOptions)
	for _, each := range append(strings.Split(own, ","), defaults...) {
		if value, isOption := strings.CutPrefix(strings.TrimSpace(each), option+"="); isOption {
			return value == "false"
		}
	}
	return applierGoes && helmKeeps(o, applierGoes)
}

// argoAddress reads a source of an Application. Its revision is a branch unless it is a commit, or a tag that is here.
func (s *state) argoAddress(source object.Fields, written string) address {
	revision := cmp.Or(source.String("targetRevision"), "HEAD")
	a := address{url: source.String("repoURL"), paths: []string{written}}
	a.location = object.Digest(cmp.Or(repo.Canonical(a.url), a.url), revision)
	if commitID.MatchString(revision) || strings.HasPrefix(revision, tags) {
		a.pin = revision
	} else if tops := s.tops(); revision != "HEAD" && len(tops) > 0 && tops[0].git != nil {
		if _, err := tops[0].git.Commit(tags + revision); err == nil {
			a.pin = tags + revision
		}
	}
	return a
}

// argoSource returns the objects of a source, by the tool that Argo CD would pick.
func (f follower) argoSource(it item, source object.Fields, all []object.Fields) output {
	found, out := f.reach(it, f.argoAddress(source, source.String("path")))
	if found.tree == nil {
		return out
	}
	root := found.tracked()
	at := root.under(source.String("path"))
	source = withOverrides(source, at, it.Name)
	directory := source.Map("directory")
	isDirectory := directory.Bool("recurse") || directory.String("include")+directory.String("exclude") != ""
	switch {
	case !at.isFolder() || f.excluded(root, at):
	case source["plugin"] != nil:
		g := gapAt(it, world.UnbuiltFolder, "it needs a plugin", source, at.digest())
		g.matters = func(*relevance) bool { return f.topicsFrom(at).has(sveltos) }
		out.gaps = append(out.gaps, g)
	case !isDirectory && source["kustomize"] == nil && at.join(chartFile).exists():
		given := f.argoValues(source.Map("helm"), root, at, all)
		install := render.Install{
			Namespace: cmp.Or(source.String("helm", "namespace"), it.Content.String("spec", "destination", "namespace")),
			Name:      cmp.Or(source.String("helm", "releaseName"), it.Name), Values: given.fields,
		}
		out.add(f.renderChart(at, install, given.err))
	case !isDirectory && kustomize.FileIn(at.files, at.path) != "":
		edit := func(k *kustomize.Spec) { argoEdit(k, source.Map("kustomize")) }
		request := kustomize.Request{Files: at.files, Folder: at.path, AsInput: true, Restricted: at.git == nil, Edit: edit}
		out.add(f.build(at, request.Survey()))
	default:
		out.add(f.argoDirectory(at, directory))
	}
	return out
}

// withOverrides merges the files in a source's folder over its options. Argo CD fails on one that it cannot read, and changes nothing.
func withOverrides(source object.Fields, at place, name string) object.Fields {
	given := &values{fields: source}
	for _, file := range []string{".argocd-source.yaml", ".argocd-source-" + name + ".yaml"} {
		given.mergeFile(at.under(file), true)
	}
	return given.fields
}

func argoEdit(k *kustomize.Spec, options object.Fields) {
	k.Namespace = cmp.Or(options.String("namespace"), k.Namespace)
	k.NamePrefix, k.NameSuffix = cmp.Or(options.String("namePrefix"), k.NamePrefix), cmp.Or(options.String("nameSuffix"), k.NameSuffix)
	k.Patches, k.Components = append(k.Patches, patchesIn(options)...), append(k.Components, options.StringList("components")...)
	if labels := options.Map("commonLabels").Strings(); len(labels) > 0 {
		k.Labels = append(k.Labels, types.Label{Pairs: labels, IncludeSelectors: !options.Bool("labelWithoutSelector")})
	}
	if annotations := options.Map("commonAnnotations"); len(annotations) > 0 {
		all := map[string]string{}
		maps.Copy(all, k.CommonAnnotations)
		maps.Copy(all, annotations.Strings())
		k.CommonAnnotations = all
	}
}

func (s *state) argoDirectory(at place, options object.Fields) output {
	files, out := s.filesBelow(at, func(place) bool { return options.Bool("recurse") })
	var chosen []place
	for _, file := range files {
		below := strings.TrimPrefix(file.path, at.path+"/")
		isIncluded := options.String("include") == "" || argoMatches(options.String("include"), below)
		if manifest.HasManifestExtension(below) {
			out.claims = append(out.claims, claim{key: s.keyOf(file)})
		}
		switch {
		case !isIncluded || argoMatches(options.String("exclude"), below):
		case manifest.HasManifestExtension(below):
			if !holdsAny(file.text(), skipsFile) {
				chosen = append(chosen, file)
			}
		case strings.HasSuffix(below, "sonnet") && s.topicsBelow(file).has(sveltos):
			unseen := world.Gap{Reason: world.UnreadableFile, Subject: s.keyOf(file), Detail: "Jsonnet is not run", File: s.name(file)}
			unseen.Inputs = object.Digest(file.digest(), options["jsonnet"])
			out.gaps = append(out.gaps, gap{Gap: unseen})
		}
	}
	out.add(s.readFiles(chosen))
	return out
}

// argoMatches matches a glob in which * also stands for a slash.
func argoMatches(glob, name string) bool {
	flat := strings.NewReplacer("/", "\x00")
	matches, _ := doublestar.Match(flat.Replace(glob), flat.Replace(name)) // a bad glob matches nothing in Argo CD either
	return matches
}

func (f follower) argoValues(options object.Fields, root, chart place, sources []object.Fields) *values {
	given := &values{}
	for _, name := range options.StringList("valueFiles") {
		at := chart.join(name)
		if first, rest, _ := strings.Cut(name, "/"); first == "" {
			at = root.under(name)
		} else if i := slices.IndexFunc(sources, func(s object.Fields) bool { return "$"+s.String("ref") == first }); i >= 0 {
			found := f.resolve(f.argoAddress(sources[i], rest))
			if found.certainty != here {
				given.merge(object.Fields{name: sources[i]["targetRevision"]}) // so that the gap covers it
				given.fail(fmt.Errorf("%s is in another repository", name))
				continue
			}
			at = found.under(rest)
		}
		if !repo.Within(root.path, at.path) {
			given.fail(fmt.Errorf("%s is outside the repository", name))
			continue
		}
		given.mergeFile(at, options.Bool("ignoreMissingValueFiles"))
	}
	if options["valuesObject"] == nil {
		given.mergeText("helm.values", []byte(options.String("values")))
	}
	given.merge(options.Map("valuesObject"))
	for _, parameter := range options.Maps("parameters") {
		given.set(parameter.String("name"), parameter.String("value"), parameter.Bool("forceString"))
	}
	for _, parameter := range options.Maps("fileParameters") {
		given.set(parameter.String("name"), string(chart.join(parameter.String("path")).text()), true)
	}
	return given
}
