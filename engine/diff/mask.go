package diff

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/marker"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
)

// Secrets are the values of some Secrets, both decoded and in base64.
type Secrets struct {
	values []string
	digest string
}

// SecretsIn returns the values of those resources that are Secrets.
func SecretsIn(resources []object.Fields) Secrets {
	var values []string
	for _, resource := range resources {
		if !isSecret(resource) {
			continue
		}
		for _, encoded := range resource.Map("data").Strings() {
			decoded, _ := base64.StdEncoding.DecodeString(encoded) // what is not base64 counts as it is written
			values = append(values, encoded, string(decoded))
		}
		for _, text := range resource.Map("stringData").Strings() {
			values = append(values, text, base64.StdEncoding.EncodeToString([]byte(text)))
		}
	}
	slices.Sort(values)
	values = slices.Compact(values)
	return Secrets{values, object.Digest(values)}
}

var checksum = regexp.MustCompile(`^[0-9a-f]{32,}$`)

// reveal reports whether a text is one of the values, holds one, or may be their checksum.
func (s Secrets) reveal(text string) bool {
	// A shorter value, such as "postgres" or "true", is in other text by chance.
	const shortestWhole, shortestPart = 6, 12
	if len(s.values) == 0 || len(text) < shortestWhole {
		return false
	}
	return checksum.MatchString(text) || slices.ContainsFunc(s.values, func(value string) bool {
		return value == text || len(value) >= shortestPart && strings.Contains(text, value)
	})
}

func isSecret(content object.Fields) bool {
	apiVersion := content.String("apiVersion")
	return content.String("kind") == "Secret" && (apiVersion == "v1" || apiVersion == "")
}

// hidden is shown in the place of a secret.
type hidden string

// mask hides the secrets in the two versions of one thing.
type mask struct {
	secrets Secrets
	// seen has the distinct secrets under each key, so that one which changes looks different.
	seen map[string][]string
}

func (m *mask) document(content object.Fields) map[string]any {
	if content == nil {
		return nil
	}
	return m.fields(content, "")
}

func (m *mask) hide(key string, value any) hidden {
	if m.seen == nil {
		m.seen = map[string][]string{}
	}
	text := JSON(value)
	if !slices.Contains(m.seen[key], text) {
		m.seen[key] = append(m.seen[key], text)
	}
	if at := slices.Index(m.seen[key], text); at > 0 {
		return hidden(fmt.Sprintf("(hidden, value %d)", at+1))
	}
	return "(hidden)"
}

func (m *mask) value(key string, value any) any {
	switch typed := value.(type) {
	case map[string]any:
		return m.fields(typed, key)
	case []any:
		items := make([]any, len(typed))
		for i, item := range typed {
			items[i] = m.value(key, item)
		}
		return items
	case string:
		if m.isSecretText(key, typed) {
			return m.hide(key, typed)
		}
	}
	return value
}

func (m *mask) fields(content object.Fields, parent string) map[string]any {
	shown := make(map[string]any, len(content))
	secret := isSecret(content)
	for _, key := range slices.Sorted(maps.Keys(content)) {
		switch value := content[key]; {
		case secret && (key == "data" || key == "stringData"):
			shown[key] = m.entries(key, value, func(string) bool { return false })
		case key == "sops" && parent == "", key == "patch" && content.String("target", "kind") == "Secret":
			shown[key] = m.hide(key, value)
		case key == "value" && content.String("name") != "": // as in a container's env
			shown[key] = m.value(content.String("name"), value)
		default:
			shown[key] = m.value(key, value)
		}
	}
	if annotations := content.Get("metadata", "annotations"); secret && annotations != nil {
		return object.Fields(shown).With(m.entries("annotations", annotations, isHarmlessAnnotation), "metadata", "annotations")
	}
	return shown
}

func isHarmlessAnnotation(key string) bool {
	return object.IsPublicAnnotation(key) || strings.HasPrefix(key, "helm.sh/")
}

// entries hides the values of a map, and keeps its keys.
func (m *mask) entries(parent string, value any, shows func(key string) bool) any {
	entries, isMap := value.(map[string]any)
	if !isMap {
		return m.hide(parent, value)
	}
	shown := maps.Clone(entries)
	for key, entry := range entries {
		if !shows(key) {
			shown[key] = m.hide(parent+"."+key, entry)
		}
	}
	return shown
}

var (
	credentialURL = regexp.MustCompile(`(?i)://[^/\s@]*:[^/\s@]+@|https?://[^/\s@]+@|://\S+[?&][\w-]*(token|key|sig|signature)=`)
	secretKind    = regexp.MustCompile(`kind"?:\s*["']?Secret\b`)
	secretData    = regexp.MustCompile(`\b(data|stringData)"?:`)
)

// credentialEndings are how the names of credentials end, in lower case and without - or _.
var credentialEndings = strings.Fields("password passwd passphrase token apikey accesskey secretkey privatekey clientsecret")

func isCredentialKey(key string) bool {
	key = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "-", ""), "_", "")
	return slices.ContainsFunc(credentialEndings, func(ending string) bool { return strings.HasSuffix(key, ending) })
}

func (m *mask) isSecretText(key, text string) bool {
	switch {
	case text == "", marker.Is(text): // a marker says only where its value comes from
		return false
	case m.secrets.reveal(text), isCredentialKey(key):
		return true
	case strings.Contains(text, "://") && credentialURL.MatchString(text):
		return true
	}
	return strings.Contains(text, "Secret") && secretKind.MatchString(text) && secretData.MatchString(text)
}
