package input

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/api"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// maxSubstitutedBytes bounds what variables add to one object.
const maxSubstitutedBytes = 32 << 20

// variables are those of a Flux Kustomization's postBuild. The fields are exported for its digest.
type variables struct {
	Values map[string]string
	// Hidden has a digest of each value that is in a Secret.
	Hidden map[string]string
	// Unseen are the ConfigMaps and Secrets that the input lacks. They may define any variable.
	Unseen []string
}

// variablesOf also returns the objects that they come from.
func (f follower) variablesOf(it item) (v variables, holders []object.Ref) {
	v = variables{Values: map[string]string{}, Hidden: map[string]string{}}
	postBuild := it.Content.Map("spec", "postBuild")
	for _, from := range postBuild.Maps("substituteFrom") {
		holder := f.find(object.Kind{Name: from.String("kind")}, it.Namespace, from.String("name"))
		if holder == nil {
			v.Unseen = append(v.Unseen, from.String("kind")+"/"+from.String("name"))
			continue
		}
		holders = append(holders, holder.Ref)
		for name, value := range holder.Data() {
			// A Secret's values must not reach a report, as they would in a name or a label.
			if holder.IsSecret() || holder.Sealed() != "" {
				v.Hidden[name] = object.Digest(value)
				delete(v.Values, name)
			} else {
				v.set(name, value)
			}
		}
	}
	for name, value := range postBuild.Map("substitute") {
		v.set(name, fmt.Sprint(value))
	}
	return v, holders
}

func (v variables) set(name, value string) {
	v.Values[name] = strings.ReplaceAll(value, "\n", "")
	delete(v.Hidden, name)
}

func (v variables) isUnknown(name string) bool {
	_, known := v.Values[name]
	return !known && (v.Hidden[name] != "" || len(v.Unseen) > 0)
}

// fillIn substitutes the variables in each object. One whose value is not known stays as ${NAME}, and is a gap.
func (v variables) fillIn(by item, out output) output {
	if len(v.Values)+len(v.Hidden)+len(v.Unseen) == 0 { // Flux then leaves the text alone
		return out
	}
	var gaps []gap
	out = out.changed(func(it item) *object.Object {
		if isMarked(it.Object, fluxKustomization.Group+"/substitute", "disabled") {
			return it.Object
		}
		text, err := yaml.Marshal(withStringData(it.Object))
		if err != nil || !api.HasVariable(string(text)) {
			return it.Object
		}
		filled, err := v.substitute(string(text), it.Origin)
		if err != nil {
			g := gapAt(it, world.UnbuiltFolder, "the variables of "+by.String()+" cannot be filled in: "+err.Error(), text, v)
			g.matters = func(r *relevance) bool { return r.includes(it.Ref) }
			gaps = append(gaps, g)
			return it.Object
		}
		gaps = append(gaps, v.gapsIn(item{Object: filled}, string(text))...)
		return filled
	})
	out.gaps = append(out.gaps, gaps...)
	return out
}

// withStringData returns an object's content, with those values of a Secret as text again that hold a variable.
func withStringData(o *object.Object) object.Fields {
	content := o.Content
	if o.IsSecret() {
		for key, value := range o.Data() {
			if api.HasVariable(value) {
				content = content.With(nil, "data", key).With(value, "stringData", key)
			}
		}
	}
	return content
}

var (
	expression = regexp.MustCompile(`\$\{#?(\w+)[^}]*\}`)
	replaceAll = regexp.MustCompile(`\$\{\w+//[^}]*`)
)

func (v variables) substitute(text string, origin object.Origin) (*object.Object, error) {
	// ${name//a/b} may write its own text once for each byte of the value.
	growth := 1
	for _, match := range replaceAll.FindAllString(text, -1) {
		if growth = max(growth, len(match)); strings.Count(match, "${") > 1 {
			return nil, errors.New("a variable inside ${name//…} is not followed")
		}
	}
	added := 0
	filled, err := envsubst.Eval(text, func(name string) (string, bool) {
		if added += len(v.Values[name]) * growth; added > maxSubstitutedBytes {
			return "", true
		}
		if v.isUnknown(name) {
			return "${" + name + "}", true
		}
		return v.Values[name], true
	})
	if added > maxSubstitutedBytes {
		err = fmt.Errorf("they add more than the limit of %d MiB", maxSubstitutedBytes>>20)
	}
	if err != nil {
		return nil, err
	}
	file := &manifest.File{Data: []byte(filled)}
	manifest.Parse(file)
	objects := file.Objects()
	if len(objects) != 1 {
		return nil, errors.New("the result is not an object")
	}
	objects[0].Origin.File, objects[0].Origin.Locator = origin.File, origin.Locator
	return objects[0], nil
}

// gapsIn returns a gap for each variable in an object's text whose value is not known.
func (v variables) gapsIn(it item, text string) (gaps []gap) {
	uses := map[string][]string{}
	for _, match := range expression.FindAllStringSubmatch(text, -1) {
		if v.isUnknown(match[1]) {
			uses[match[1]] = append(uses[match[1]], match[0])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(uses)) {
		slices.Sort(uses[name])
		g := variableGap(it, name, slices.Compact(uses[name]), v.Hidden[name], v.Unseen)
		g.mayCome, g.mayGo = true, true // the object's own text then differs
		g.matters, g.variable = func(r *relevance) bool { return r.includes(it.Ref) }, name
		gaps = append(gaps, g)
	}
	return gaps
}

// leavesUnfilled reports whether one of Sveltos' objects still has the variable of an earlier gap, which nothing fills in any more.
func (a *applied) leavesUnfilled(g *gap) bool {
	if g.variable == "" || !isSveltos(g.Object.Kind) || a.gaps[g.id()] != nil {
		return false
	}
	now := a.find(g.Object.Ref)
	return now != nil && variablesIn([]*object.Object{now.Object})[g.variable]
}

func variableGap(it item, name string, inputs ...any) gap {
	g := gapAt(it, world.Variable, "the value of "+name+" may change, and an object", inputs...)
	g.Subject, g.quiet = g.Subject+" "+name, true
	return g
}

// unfollowedVariables returns the gaps of a Kustomization whose files were not found, and which may fill in objects that were.
func unfollowedVariables(it item) (gaps []gap) {
	substitute := it.Content.Map("spec", "postBuild", "substitute")
	for _, name := range slices.Sorted(maps.Keys(substitute)) {
		g := variableGap(it, name, substitute[name])
		g.matters = func(r *relevance) bool { return r.variables()[name] }
		gaps = append(gaps, g)
	}
	return gaps
}
