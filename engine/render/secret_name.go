package render

import (
	"slices"
	"strings"
	"unicode"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/manifest"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/world"
)

// vocabulary is a set of words in lower case.
type vocabulary map[string]bool

func vocabularyOf(texts []string) vocabulary {
	words := vocabulary{}
	for _, text := range texts {
		words.add(text)
	}
	return words
}

func (v vocabulary) add(text string) {
	for _, word := range wordsOf(text) {
		v[word] = true
	}
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// hideSecretNames finds the resources whose identity is made from a Secret. Code may cut or recode
// a value, so any word that stands in none of the unit's other inputs may come from one.
func (a *attempt) hideSecretNames(output *Output) {
	if a.secrets == nil {
		return
	}
	values, public := secretValues(a.secrets), a.publicWords()
	isSecretWord := func(word string) bool { return !public[word] && !a.chartWords[word] }
	for _, resource := range output.Resources {
		if slices.ContainsFunc(wordsOf(resource.APIVersion+" "+resource.Kind.Name), isSecretWord) {
			output.Resources, output.Gap = nil, &world.Gap{Reason: world.UnknownText, Detail: a.secrets[0].String()}
			return
		}
		name := strings.ToLower(resource.Path())
		holdsValue := slices.ContainsFunc(values, func(value string) bool { return strings.Contains(name, value) })
		resource.SecretName = holdsValue || slices.ContainsFunc(wordsOf(name), isSecretWord)
	}
}

// publicWords are those of the unit's own text, its profile, its cluster, and the other objects that it read.
func (a *attempt) publicWords() vocabulary {
	public := vocabularyOf(a.ownText)
	public.add("default")
	add := func(_, text string) { public.add(text) }
	object.EachString(map[string]any(a.profile.Stored), "", add)
	object.EachString(map[string]any(a.view.Cluster.Object.Content), "", add)
	for _, o := range a.shown {
		object.EachString(map[string]any(o.Content), "", add)
	}
	return public
}

// secretValues returns the Secrets' values in lower case: as stored, decoded, and the strings of those that are YAML.
func secretValues(secrets []*object.Object) (values []string) {
	const shortest = 4 // a shorter one is in names by chance
	add := func(_, text string) {
		if text = strings.ToLower(strings.TrimSpace(text)); len(text) >= shortest {
			values = append(values, text)
		}
	}
	for _, secret := range secrets {
		object.EachString(secret.Content["data"], "", add)
		for key, text := range secret.Data() {
			add(key, text)
			documents, _ := manifest.Payload(text)
			object.EachString(documents, key, add)
		}
	}
	return values
}
