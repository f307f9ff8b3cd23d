package view

import (
	"bufio"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/explain"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/phrase"
)

// Explanation lays out the report's explanation as a tree.
func Explanation(report *engine.Report) Page {
	cluster := report.Clusters[0]
	return Page{[]Section{tree(report.Explanation)}, fmt.Sprintf("%s has %s and %s.", cluster.Ref(),
		phrase.Plural(len(cluster.Labels), "label"), phrase.Plural(len(cluster.Profiles), "profile"))}
}

func tree(nodes []explain.Node) (section Section) {
	for _, line := range explain.Lines(nodes) {
		section.Add(map[explain.Mark]Tone{explain.Yes: Good, explain.No: Bad, explain.Unknown: Notable}[line.Mark], line.Text)
	}
	return section
}

// Graph lays out each profile that nothing depends on, with its prerequisites below it.
func Graph(report *engine.Report) Page {
	byID, needed, drawn := map[string]engine.GraphNode{}, map[string]bool{}, map[string]bool{}
	edges := 0
	for _, n := range report.Graph {
		byID[n.ID], edges = n, edges+len(n.DependsOn)
		for _, id := range n.DependsOn {
			needed[id] = true
		}
	}
	var draw func(n engine.GraphNode) explain.Node
	draw = func(n engine.GraphNode) explain.Node {
		node := explain.Node{Text: n.Name + " (" + caption(n) + ")"}
		if n.Missing || n.Stuck != "" {
			node.Mark = explain.No
		}
		if drawn[n.ID] && len(n.DependsOn) > 0 {
			return explain.Node{Text: n.Name + " (see above)", Mark: node.Mark}
		}
		drawn[n.ID] = true
		for _, id := range n.DependsOn {
			node.Because = append(node.Because, draw(byID[id]))
		}
		return node
	}
	var roots []explain.Node
	for _, inCycle := range []bool{false, true} { // what is left after the roots is in a cycle
		for _, n := range report.Graph {
			if !drawn[n.ID] && (inCycle || !needed[n.ID]) {
				roots = append(roots, draw(n))
			}
		}
	}
	summary := fmt.Sprintf("%s, %s.", phrase.Plural(len(report.Graph), "profile"), phrase.Plural(edges, "prerequisite link"))
	return Page{[]Section{tree(roots)}, summary}
}

func caption(n engine.GraphNode) string {
	switch {
	case n.Missing:
		return "missing"
	case n.Stuck != "":
		return "stuck: " + n.Stuck
	}
	text := "wave " + strconv.Itoa(n.Wave) + ", " + phrase.Plural(n.Clusters, "cluster")
	if n.GeneratedBy != "" {
		text += ", " + generatedFrom(n.GeneratedBy, n.WaitsFor)
	}
	return text
}

func generatedFrom(generator string, waitsFor []string) string {
	if waitsFor == nil {
		return "from " + generator
	}
	return "from " + generator + ", after " + strings.Join(waitsFor, ", then ")
}

// drawGraph writes nodes and edges under made-up identifiers, so that a name is only ever a label.
// An arrow points from a prerequisite to what waits for it.
func drawGraph(w *bufio.Writer, graph []engine.GraphNode, node func(id, name, caption string) string, arrow string) {
	ids := map[string]string{}
	for i, n := range graph {
		ids[n.ID] = "p" + strconv.Itoa(i+1)
		put(w, "  ", node(ids[n.ID], phrase.Printable(n.Name), phrase.Printable(caption(n))), "\n")
	}
	for _, n := range graph {
		for _, needed := range n.DependsOn {
			put(w, "  ", ids[needed], arrow, ids[n.ID], "\n")
		}
	}
}

func writeMermaid(w *bufio.Writer, graph []engine.GraphNode) {
	escape := func(text string) string {
		var escaped strings.Builder
		for _, r := range text {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,-./", r) {
				escaped.WriteRune(r)
			} else {
				fmt.Fprintf(&escaped, "#%d;", r)
			}
		}
		return escaped.String()
	}
	put(w, "flowchart LR\n")
	drawGraph(w, graph, func(id, name, caption string) string {
		return id + `["` + escape(name) + "<br>" + escape(caption) + `"]`
	}, " --> ")
}

func writeDOT(w *bufio.Writer, graph []engine.GraphNode) {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	put(w, "digraph profiles {\n  rankdir=LR\n  node [shape=box]\n")
	drawGraph(w, graph, func(id, name, caption string) string {
		return id + ` [label="` + escape(name) + `\n` + escape(caption) + `"]`
	}, " -> ")
	put(w, "}\n")
}
