// Package explain says why a cluster has or lacks a label or a profile, down to the object and the rule.
package explain

import (
	"fmt"
	"slices"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/classify"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/generate"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/object"
	"github.com/kubectl-sveltos/kubectl-sveltos/engine/rollout"
)

// Node is one statement, with the statements that support it.
type Node struct {
	Text string `json:"text"`
	// Mark says whether it speaks for the label or profile, against it, or is not known.
	Mark    Mark   `json:"mark,omitempty"`
	Because []Node `json:"because,omitempty"`
}

// Mark is which way a statement points.
type Mark string

// The marks.
const (
	Note    Mark = ""
	Yes     Mark = "yes"
	No      Mark = "no"
	Unknown Mark = "unknown"
)

func markOf(holds bool) Mark {
	if holds {
		return Yes
	}
	return No
}

func node(mark Mark, format string, args ...any) Node {
	return Node{Mark: mark, Text: fmt.Sprintf(format, args...)}
}

func (n *Node) add(because ...Node) { n.Because = append(n.Because, because...) }

// Line is a node as one line of a tree.
type Line struct {
	Mark Mark
	Text string
}

// Lines draws nodes as a tree.
func Lines(nodes []Node) []Line {
	var lines []Line
	var draw func(n Node, lead, indent string)
	draw = func(n Node, lead, indent string) {
		lines = append(lines, Line{n.Mark, lead + map[Mark]string{Yes: "✓ ", No: "✗ ", Unknown: "? "}[n.Mark] + n.Text})
		for i, child := range n.Because {
			if i+1 < len(n.Because) {
				draw(child, indent+"├─ ", indent+"│  ")
			} else {
				draw(child, indent+"└─ ", indent+"   ")
			}
		}
	}
	for _, n := range nodes {
		draw(n, "", "")
	}
	return lines
}

// Explainer explains one cluster.
type Explainer struct {
	Management object.Lister
	Labels     *classify.Result
	Graph      *rollout.Graph
	Cluster    *classify.Cluster
	Generators []generate.Outline
}

func (e *Explainer) target() rollout.Target {
	return rollout.NewTarget(e.Cluster.Object, e.Cluster.Now)
}

// Overview gives one line for each label and each profile that the cluster has or could have.
func (e *Explainer) Overview() []Node {
	labels, profiles := node(Note, "labels of %s", e.Cluster.Ref), node(Note, "profiles")
	keys := e.knownKeys()
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		labels.add(e.labelHeadline(key))
	}
	here := e.Graph.For(e.target())
	for _, p := range e.Graph.Profiles {
		if p.Sees(e.Cluster.Ref) && Concerns(p, e.Cluster.Ref, here) {
			headline := e.profileHeadline(p)
			if p.Generated != nil {
				headline.Text += " (from " + p.Generated.By.String() + ")"
			}
			profiles.add(headline)
		}
	}
	if e.Generators == nil {
		return []Node{labels, profiles}
	}
	generators := node(Note, "generators")
	for _, g := range e.Generators {
		generators.add(e.generatorHeadline(g))
	}
	return []Node{labels, profiles, generators}
}
