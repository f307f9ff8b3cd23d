package lint

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/finding"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/render"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// absent gives a finding on something that the input lacks its severity: files are often only part of a management cluster.
func (l *Linter) absent(found finding.Finding) finding.Finding {
	if l.Complete {
		return found
	}
	return found.As(finding.Info)
}

// References returns the findings on what a profile names and the input lacks.
func (l *Linter) References(ctx context.Context, p *rollout.Profile) (findings []finding.Finding) {
	for _, r := range render.References(p) {
		if isLookedUp(r) {
			findings = append(findings, l.reference(ctx, p, r)...)
		}
	}
	for i, name := range p.Spec.SetRefs {
		if set, _ := object.Get(ctx, l.Management, p.SetRef(name)); set == nil {
			findings = append(findings, l.absent(finding.MissingReference.New("%s is not in the input", p.SetRef(name))).
				At(p.Object, fmt.Sprintf("spec.setRefs[%d]", i)).Hinting("Add the set, or take it out of setRefs."))
		}
	}
	return findings
}

// isLookedUp reports whether References looks for a reference's object. Rendering finds out about the others.
func isLookedUp(r render.Reference) bool {
	return r.Literal() && r.Pattern.Kind.Group != api.FluxSourceGroup
}

func (l *Linter) reference(ctx context.Context, p *rollout.Profile, r render.Reference) []finding.Finding {
	if hashed := l.hashedName(ctx, p, r); hashed != nil || r.Optional || l.mayExist(ctx, r.Pattern) {
		return hashed
	}
	found := finding.MissingReference.New("%s is not in the input%s", r.Pattern, nearMiss(r.Pattern, l.Files.OfKind(r.Pattern.Kind)))
	return []finding.Finding{l.absent(found).At(p.Object, r.Field)}
}

func (l *Linter) mayExist(ctx context.Context, ref object.Ref) bool {
	o, err := object.Get(ctx, l.Management, ref)
	return o != nil || err != nil || l.Files.Find(object.Ref{Kind: ref.Kind, Name: ref.Name}) != nil // of a kind that has no namespace
}

// HashedNames returns those of References that are about a generator's suffix. It asks a fleet only about what the files hint at.
func (l *Linter) HashedNames(ctx context.Context, p *rollout.Profile) (findings []finding.Finding) {
	for _, r := range render.References(p) {
		if isLookedUp(r) {
			findings = append(findings, l.hashedName(ctx, p, r)...)
		}
	}
	return findings
}

func (l *Linter) hashedName(ctx context.Context, p *rollout.Profile, r render.Reference) []finding.Finding {
	if o := l.Files.Find(r.Pattern); o != nil && o.Origin.HashPending {
		found := finding.HashedName.New("kustomize will give %s a suffix, which this reference follows only with a nameReference",
			r.Pattern)
		return []finding.Finding{found.As(finding.Info).At(p.Object, r.Field)}
	} else if o != nil {
		return nil
	}
	others := l.Files.OfKind(r.Pattern.Kind)
	at := slices.IndexFunc(others, func(other *object.Object) bool { return isHashed(other.Ref, r.Pattern) })
	if at < 0 || l.mayExist(ctx, r.Pattern) {
		return nil
	}
	found := finding.HashedName.New("%s does not exist: kustomize has named it %s", r.Pattern, others[at].Name)
	if r.Optional {
		found = found.As(finding.Warning)
	}
	return []finding.Finding{found.At(p.Object, r.Field)}
}

// hashSuffix is what kustomize's generators append: ten hexadecimal digits, with g, h, k, m and t for 0, 1, 3, a and e.
var hashSuffix = regexp.MustCompile(`^-[24-9bcdfghkmt]{10}$`)

func isHashed(generated, wanted object.Ref) bool {
	suffix, isLonger := strings.CutPrefix(generated.Name, wanted.Name)
	return isLonger && generated.Namespace == wanted.Namespace && hashSuffix.MatchString(suffix)
}

// nearMiss says which of the other objects of its kind a reference may have meant.
func nearMiss(wanted object.Ref, others []*object.Object) string {
	var neighbours []string
	for _, other := range others {
		if other.Name == wanted.Name {
			return "; there is one in the namespace " + other.Namespace
		}
		if other.Namespace == wanted.Namespace {
			neighbours = append(neighbours, other.Name)
		}
	}
	return phrase.SuggestTypo(wanted.Name, neighbours)
}

func (l *Linter) unknownClusters(p *rollout.Profile) (findings []finding.Finding) {
	if len(l.Clusters) == 0 && !l.Complete {
		return nil // they are kept elsewhere
	}
	for i, ref := range p.ClusterRefs() {
		if !object.Contains(l.Clusters, ref) && !api.HasVariable(ref.String()) {
			findings = append(findings, l.absent(finding.UnknownCluster.New("%s is not in the input", ref)).
				At(p.Object, fmt.Sprintf("spec.clusterRefs[%d]", i)))
		}
	}
	return findings
}
