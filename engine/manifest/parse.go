package manifest

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/parallel"
)

// Parse parses the files' Data. Faults are kept in each File; see Errors and Collect.
func Parse(files ...*File) { parse(files, nil) }

func partsOf(files []*File) (parts []*part) {
	for _, file := range files {
		for _, doc := range file.documents {
			parts = append(parts, doc.parts...)
		}
	}
	return parts
}

func parse(files []*File, known twins) {
	parallel.Each(len(files), func(i int) {
		file, text := files[i], files[i].Text()
		if fault := file.standIn(text); fault != nil {
			file.fault = file.errorOf(fault, 1)
		} else {
			file.split(text)
		}
	})
	parts := partsOf(files)
	if len(known) > 0 {
		parallel.Each(len(parts), func(i int) {
			if known.fill(parts[i]) {
				parts[i] = nil
			}
		})
		parts = slices.DeleteFunc(parts, func(p *part) bool { return p == nil })
	}
	eachParsed(parts, func(i int, root *yaml.Node) { parts[i].parse(root) })
	for _, file := range files {
		for _, doc := range file.documents {
			file.retryWhole(doc)
		}
	}
}

// retryWhole reads a List in one piece if an item failed alone: it may use an anchor of
// another item, or a quoted string may have misled the cut.
func (f *File) retryWhole(doc *document) {
	alone := doc.failure()
	if alone == nil || !slices.ContainsFunc(doc.parts, func(p *part) bool { return p.shape == yamlItem }) {
		return
	}
	needsOthers := strings.Contains(alone.Text, "unknown anchor")
	if len(doc.text) > maxPartBytes && !needsOthers {
		return
	}
	f.keepWhole(doc)
	whole := doc.parts[0]
	if whole.parse(nil); whole.failure != nil && !needsOthers && len(doc.text) > maxSearchBytes {
		whole.failure = alone // its line is the exact one
	}
}

// parse fills in the part's objects, or its failure. root is its document, if that is parsed already.
func (p *part) parse(root *yaml.Node) {
	var fault *nodeError
	switch {
	case p.shape == filler:
	case len(p.text) > maxPartBytes:
		fault = unreadable(1, Malformed, "a document that cannot be cut into items is over the limit of %d MiB", maxPartBytes>>20)
	case p.shape == jsonValue:
		fault = p.parseJSON()
	default:
		fault = p.parseYAML(root)
	}
	if fault != nil {
		p.objects, p.failure = nil, p.file.errorOf(fault, p.line)
	}
}

func (p *part) parseYAML(root *yaml.Node) *nodeError {
	roots, err := p.roots(root)
	if err != nil {
		return syntaxError(p.text, err)
	}
	if p.shape == yamlItem && (len(roots) != 1 || roots[0].Kind != yaml.SequenceNode || len(roots[0].Content) != 1) {
		return &nodeError{line: 1, text: "not one item of a List"}
	}
	convert := newConverter(len(p.text))
	for index, place := range slots(roots, p.shape) {
		node, list := resolve(*place.node), p.of.list
		if place.list != nil {
			list = object.Fields{"apiVersion": ownText(place.list, "apiVersion"), "kind": ownText(place.list, "kind")}
		}
		if node.Tag == yaml.NodeTagNull {
			continue
		}
		// Other things in a folder need not keep to the rules for manifests.
		if list == nil && p.file.inFolder && !mayBeManifest(node) {
			p.foreign = true
			continue
		}
		value, fault := convert.value(*place.node)
		if fault != nil {
			return fault
		}
		unquoted := keepLabelText(node, value)
		if fault := p.take(value, list, index, unquoted); fault != nil {
			fault.line = node.Line
			return fault
		}
	}
	return nil
}

func mayBeManifest(node *yaml.Node) bool {
	if node.Kind == yaml.SequenceNode {
		return len(node.Content) > 0 && ownText(node.Content[0], "apiVersion") != ""
	}
	return entryIndex(node, "kind") >= 0 || entryIndex(node, "metadata") >= 0 || hasMerge(node)
}

// keepLabelText puts back the text of label values that were read as numbers or booleans,
// so that 1.10 does not become 1.1. It returns their keys.
func keepLabelText(node *yaml.Node, value any) (keys []string) {
	content, _ := value.(map[string]any)
	labels := object.Fields(content).Map("metadata", "labels")
	for key, label := range labels {
		if _, isText := label.(string); !isText && label != nil {
			if text := ownText(node, "metadata", "labels", key); text != "" {
				labels[key] = text
				keys = append(keys, key)
			}
		}
	}
	return keys
}

// take is adopt for a value that may be in disguise.
func (p *part) take(value any, list object.Fields, slot int, unquoted []string) *nodeError {
	content, _ := value.(map[string]any)
	if fault := p.file.disguise(content); fault != nil {
		return fault
	}
	if problem := p.adopt(value, list, slot, unquoted); problem != "" {
		return &nodeError{line: 1, text: problem}
	}
	return nil
}

// adopt keeps value if it is an object, and says what is wrong if it is a broken one.
func (p *part) adopt(value any, list object.Fields, slot int, unquoted []string) (problem string) {
	if items, isSequence := value.([]any); isSequence && len(items) > 0 {
		if first, _ := items[0].(map[string]any); first["apiVersion"] != nil && first["metadata"] != nil {
			return "this is a bare list of objects; put it under `items` of a `kind: List`"
		}
	}
	fields, _ := value.(map[string]any)
	content := object.Fields(fields)
	if itemKind := strings.TrimSuffix(list.String("kind"), "List"); content != nil && content["kind"] == nil &&
		itemKind != "" && itemKind != "Resource" {
		content["apiVersion"], content["kind"] = list["apiVersion"], itemKind // as a server lists them
	}
	apiVersion, kind, name := content.String("apiVersion"), content.String("kind"), content.String("metadata", "name")
	group := object.KindOf(apiVersion, kind).Group
	p.fromKustomize = p.file.piped && content.Get("metadata", "annotations", "kustomize.config.k8s.io/id") != nil
	typed := apiVersion != "" && kind != ""
	switch {
	case group == "kustomize.config.k8s.io", kind == "Kustomization" && apiVersion == "",
		!typed && p.file.piped,
		!typed && list == nil && p.file.inFolder && (apiVersion+kind == "" || content.Get("metadata", "name") == nil):
		p.foreign = true
		return ""
	case apiVersion == "":
		return "not a Kubernetes object: apiVersion is missing"
	case kind == "":
		return "not a Kubernetes object: kind is missing"
	case name == "" && content.Get("metadata", "name") != nil:
		return "metadata.name of this " + kind + " must be text; put it in quotes"
	case name == "" && needsName(group) && content.String("metadata", "generateName") == "":
		return "this " + kind + " has no metadata.name"
	}
	p.manifest = true
	if name == "" {
		return ""
	}
	if problem := metadataProblem(content.Map("metadata")); problem != "" {
		return problem
	}
	origin := p.file.origin(content, object.Origin{Locator: locator{p, slot}, UnquotedLabels: unquoted})
	p.objects, p.slots = append(p.objects, object.New(content, origin)), append(p.slots, slot)
	return ""
}

// needsName reports whether a nameless object of the group is a mistake. Other groups have
// configuration files that look like objects and have no name.
func needsName(group string) bool {
	return group == "" || group == "cluster.x-k8s.io" || strings.HasSuffix(group, ".projectsveltos.io")
}

func metadataProblem(metadata object.Fields) string {
	if _, isText := metadata["namespace"].(string); !isText && metadata["namespace"] != nil {
		return "metadata.namespace must be text; put it in quotes"
	}
	for _, section := range []Section{Labels, Annotations} {
		if metadata[string(section)] != nil && metadata.Map(string(section)) == nil {
			return "metadata." + string(section) + " must be a mapping of keys to values"
		}
	}
	return ""
}

func (f *File) origin(content object.Fields, origin object.Origin) object.Origin {
	origin.File, origin.InCluster = f.Name, f.InCluster
	notes := content.Map("metadata", "annotations")
	if !f.piped || notes == nil {
		return origin
	}
	origin.HashPending = notes.String("internal.config.kubernetes.io/needsHashSuffix") == "enabled"
	if path := cmp.Or(notes.String("internal.config.kubernetes.io/path"), notes.String("config.kubernetes.io/path")); path != "" {
		origin.File, origin.Locator = path, nil
		index := cmp.Or(notes.String("internal.config.kubernetes.io/index"), notes.String("config.kubernetes.io/index"))
		origin.Index, _ = strconv.Atoi(index)
	}
	return origin
}
