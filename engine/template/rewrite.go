package template

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template/build"
)

// The functions that a rewritten tree calls. Templates cannot name them: they do not exist yet when one is parsed.
const (
	// A call `f A "c"` becomes `_leave (or (_enter "f" A "c") (f (_argument 0) "c"))`. If _enter has the
	// answer, f is never called; otherwise text/template checks and converts f's arguments as usual.
	enterCall = "_enter"
	argument  = "_argument"
	leaveCall = "_leave"
	// A field read is a call too, with _field in the place of _enter.
	enterField = "_field"
	// `and A B` becomes `_endLogic (and (_beginLogic true) (_operand A) (_operand B))`, and `or` likewise.
	beginLogic = "_beginLogic"
	operand    = "_operand"
	endLogic   = "_endLogic"
	// decide takes the value of if, with and range, and output what an action prints.
	decide = "_decide"
	output = "_output"
	// tick starts each turn of a loop and each template.
	tick = "_tick"
	// descend surrounds a template action. It is given how deep that lies in its own template, and then the negative.
	descend = "_descend"
)

// Limits that keep the stack small, since a program cannot recover from its overflow.
const (
	// maxActions also bounds how deep the parser recurses.
	maxActions = 100_000
	// maxCommands is for the commands of one action that lie inside each other, or in one pipeline.
	maxCommands = 10_000
	// maxOperands bounds the memory of a rewritten tree.
	maxOperands = 300_000
	// maxBlocks is for the blocks and template calls that a run is inside of.
	maxBlocks = 100_000
)

// guards are the functions with which a template provides for something that is not there.
var guards = strings.Fields("and coalesce default dig empty hasKey not or ternary")

// rewriter rewrites one tree, and notes in its Template what it uses.
type rewriter struct {
	*Template
	// dotMayBeRoot is false inside range and with.
	dotMayBeRoot bool
	inLoop       bool
	// lineEnds are the offsets of the line breaks in the text.
	lineEnds []int
	// reach and guarded hold for the node that is being rewritten.
	reach   Reach
	guarded bool
	// carriers are the carrying functions that were met since the last condition began.
	carriers []string
	// blocks and commands count those that the node is inside of, and tooDeep is set once commands was past its limit.
	blocks, commands int
	tooDeep          bool
}

func newRewriter(t *Template) *rewriter {
	w := &rewriter{Template: t, dotMayBeRoot: true}
	for i := range len(t.text) {
		if t.text[i] == '\n' {
			w.lineEnds = append(w.lineEnds, i)
		}
	}
	return w
}

func (w *rewriter) rewrite(tree *parse.Tree) error {
	if tree.Name != rootName {
		w.reach = InDefine
	}
	w.list(tree.Root)
	startWithTick(tree.Root)
	if w.operands > maxOperands {
		return &Error{Text: fmt.Sprintf("the template is over the limit of %d operands", maxOperands), Limit: true}
	}
	if w.tooDeep {
		return &Error{Text: fmt.Sprintf("an action is over the limit of %d commands in a row", maxCommands), Limit: true}
	}
	return nil
}

func (w *rewriter) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	w.blocks++
	var nodes []parse.Node
	for _, node := range list.Nodes {
		switch typed := node.(type) {
		case *parse.TextNode:
			if len(typed.Text) > 0 {
				w.textLines[&typed.Text[0]] = w.line(typed.Pos)
			}
		case *parse.ActionNode:
			if w.guarded = len(typed.Pipe.Decl) > 0; w.guarded { // the variable may be tested later
				w.pipe(typed.Pipe)
			} else {
				w.pipeInto(output, typed.Pipe, build.Number(typed.Pos, w.line(typed.Pos)))
			}
		case *parse.IfNode:
			w.branch(&typed.BranchNode, w.dotMayBeRoot)
		case *parse.WithNode:
			w.branch(&typed.BranchNode, false)
		case *parse.RangeNode:
			w.branch(&typed.BranchNode, false)
			startWithTick(typed.List)
		case *parse.TemplateNode:
			// A template that is given the root is rewritten as if it were the main one.
			if typed.Pipe != nil && !isOnlyRoot(typed.Pipe) {
				w.pipe(typed.Pipe)
			}
			at := typed.Pos
			down, up := build.Number(at, w.blocks), build.Number(at, -w.blocks)
			nodes = append(nodes, build.Action(at, descend, down), node, build.Action(at, descend, up))
			continue
		}
		nodes = append(nodes, node)
	}
	list.Nodes = nodes
	w.blocks--
}

func (w *rewriter) branch(node *parse.BranchNode, dotMayBeRoot bool) {
	w.guarded = true
	isLoop := node.NodeType == parse.NodeRange
	w.carries = w.carries || node.Pipe.IsAssign || len(node.Pipe.Decl) > 0 && !isLoop && node.ElseList != nil
	w.carriers = nil
	w.pipe(node.Pipe)
	through := build.Text(node.Pos, strings.Join(w.carriers, " "))
	node.Pipe.Cmds = append(node.Pipe.Cmds, build.Call(node.Pos, decide, build.Bool(node.Pos, isLoop), through))
	outside, inLoop, reach := w.dotMayBeRoot, w.inLoop, w.reach
	w.dotMayBeRoot, w.inLoop, w.reach = dotMayBeRoot, inLoop || isLoop, max(reach, InBranch)
	w.list(node.List)
	w.dotMayBeRoot, w.inLoop = outside, inLoop
	w.list(node.ElseList)
	w.reach = reach
}

func (w *rewriter) pipeInto(function string, pipe *parse.PipeNode, arguments ...parse.Node) {
	w.pipe(pipe)
	pipe.Cmds = append(pipe.Cmds, build.Call(pipe.Pos, function, arguments...))
}

// pipe turns `A | f B` into one command, `f B (A)`.
func (w *rewriter) pipe(pipe *parse.PipeNode) {
	w.carries = w.carries || pipe.IsAssign && w.inLoop
	w.commands++ // each command of a pipeline comes here again, as the argument of the next
	defer func() { w.commands-- }()
	if w.commands > maxCommands {
		w.tooDeep = true
		return
	}
	nested := pipe.Cmds[0]
	for _, next := range pipe.Cmds[1:] {
		nested = build.Command(next.Pos, append(next.Args, build.Group(nested))...)
	}
	pipe.Cmds = []*parse.CommandNode{w.command(nested)}
}

func (w *rewriter) command(cmd *parse.CommandNode) *parse.CommandNode {
	if w.operands += len(cmd.Args); w.operands > maxOperands {
		return cmd
	}
	at, head, arguments := cmd.Pos, cmd.Args[0], cmd.Args[1:]
	if function, isCall := head.(*parse.IdentifierNode); isCall {
		return w.call(at, function.Ident, arguments)
	}
	receiver, fields := splitChain(head)
	if len(fields) == 0 {
		return build.Command(at, w.values(cmd.Args)...)
	}
	if w.mayBeRoot(receiver) {
		w.use(at, fields)
	} else {
		receiver = w.value(receiver)
	}
	return readFields(at, receiver, fields, w.values(arguments))
}

func (w *rewriter) values(nodes []parse.Node) []parse.Node {
	rewritten := make([]parse.Node, len(nodes))
	for i, node := range nodes {
		rewritten[i] = w.value(node)
	}
	return rewritten
}

func (w *rewriter) value(node parse.Node) parse.Node {
	switch typed := node.(type) {
	case *parse.PipeNode:
		w.pipe(typed)
		return typed
	case *parse.IdentifierNode:
		return build.Group(w.call(typed.Pos, typed.Ident, nil))
	}
	if _, fields := splitChain(node); len(fields) > 0 {
		return build.Group(w.command(build.Command(node.Position(), node)))
	}
	if w.mayBeRoot(node) {
		w.use(node.Position(), nil)
	}
	return node
}

func (w *rewriter) call(at parse.Pos, function string, arguments []parse.Node) *parse.CommandNode {
	w.functions[function] = true
	if slices.Contains(carrying, function) {
		w.carriers = append(w.carriers, function)
	}
	w.mutates = w.mutates || slices.Contains(mutating, function)
	reach, guarded := w.reach, w.guarded
	defer func() { w.reach, w.guarded = reach, guarded }()
	w.guarded = guarded || slices.Contains(guards, function)
	if (function == "and" || function == "or") && len(arguments) > 0 {
		w.reach = max(reach, InBranch)
		return logic(at, function, w.values(arguments))
	}
	if w.dialect == Content && slices.Contains(byIdentifier, function) {
		w.use(at, append([]string{Resources}, constants(arguments[:min(1, len(arguments))])...))
	}
	noted := len(w.Uses)
	readsRoot := len(arguments) > 0 && w.readsRoot(arguments[0])
	rewritten := w.values(arguments)
	if readsRoot && slices.Contains(byKey, function) {
		// `index .Cluster.metadata.labels "env"` reads only that label.
		w.Uses[noted].Path = slices.Concat(w.Uses[noted].Path, constants(arguments[1:]))
	}
	entered := build.Call(at, enterCall, slices.Concat([]parse.Node{build.Text(at, function)}, rewritten)...)
	return unlessAnswered(entered, build.Call(at, function, passedOn(at, rewritten, 0)...))
}

// readsRoot reports whether a node may be the root, or a field of it.
func (w *rewriter) readsRoot(node parse.Node) bool {
	receiver, _ := splitChain(node)
	return w.mayBeRoot(receiver)
}

func (w *rewriter) mayBeRoot(node parse.Node) bool {
	_, isDot := node.(*parse.DotNode)
	return isRootName(node) && (w.dotMayBeRoot || !isDot)
}

func (w *rewriter) use(at parse.Pos, path []string) {
	w.Uses = append(w.Uses, Use{Path: path, Line: w.line(at), Reach: w.reach, Guarded: w.guarded})
}

func (w *rewriter) line(at parse.Pos) int {
	before, _ := slices.BinarySearch(w.lineEnds, int(at))
	return before + 1
}

func isRootName(node parse.Node) bool {
	variable, isVariable := node.(*parse.VariableNode)
	return node.Type() == parse.NodeDot || isVariable && slices.Equal(variable.Ident, []string{"$"})
}

func isOnlyRoot(pipe *parse.PipeNode) bool {
	return len(pipe.Decl) == 0 && len(pipe.Cmds) == 1 && len(pipe.Cmds[0].Args) == 1 && isRootName(pipe.Cmds[0].Args[0])
}

// splitChain returns what a node reads fields of, and those fields. Any other node has none.
func splitChain(node parse.Node) (receiver parse.Node, fields []string) {
	switch typed := node.(type) {
	case *parse.FieldNode:
		return &parse.DotNode{NodeType: parse.NodeDot, Pos: typed.Pos}, typed.Ident
	case *parse.VariableNode:
		return &parse.VariableNode{NodeType: parse.NodeVariable, Pos: typed.Pos, Ident: typed.Ident[:1]}, typed.Ident[1:]
	case *parse.ChainNode:
		return typed.Node, typed.Field
	}
	return node, nil
}

// constants returns the strings that nodes start with.
func constants(nodes []parse.Node) (texts []string) {
	for _, node := range nodes {
		constant, is := node.(*parse.StringNode)
		if !is {
			break
		}
		texts = append(texts, constant.Text)
	}
	return texts
}

func readFields(at parse.Pos, receiver parse.Node, fields []string, arguments []parse.Node) *parse.CommandNode {
	call := []parse.Node{build.Identifier(at, enterField), build.Text(at, strings.Join(fields, ".")), receiver}
	entered := build.Command(at, slices.Concat(call, arguments)...)
	chain := build.Chain(at, stored(at, 0), fields)
	return unlessAnswered(entered, build.Command(at, append([]parse.Node{chain}, passedOn(at, arguments, 1)...)...))
}

func unlessAnswered(entered, usual *parse.CommandNode) *parse.CommandNode {
	at := entered.Pos
	return build.Call(at, leaveCall, build.Group(build.Call(at, "or", build.Group(entered), build.Group(usual))))
}

// passedOn returns nodes for arguments that were evaluated and stored, from an index on.
// Constants stay, since text/template gives them the type that the function wants.
func passedOn(at parse.Pos, arguments []parse.Node, first int) []parse.Node {
	passed := slices.Clone(arguments)
	for i, node := range arguments {
		if !slices.Contains([]parse.NodeType{parse.NodeString, parse.NodeNumber, parse.NodeBool, parse.NodeNil}, node.Type()) {
			passed[i] = stored(at, first+i)
		}
	}
	return passed
}

func logic(at parse.Pos, function string, operands []parse.Node) *parse.CommandNode {
	goesOn := build.Bool(at, function == "and")
	nodes := []parse.Node{build.Identifier(at, function), build.Group(build.Call(at, beginLogic, goesOn))}
	for _, node := range operands {
		nodes = append(nodes, build.Group(build.Call(at, operand, node)))
	}
	return build.Call(at, endLogic, build.Group(build.Command(at, nodes...)))
}

func startWithTick(list *parse.ListNode) {
	list.Nodes = slices.Insert(list.Nodes, 0, build.Action(list.Pos, tick))
}

func stored(at parse.Pos, index int) parse.Node {
	return build.Group(build.Call(at, argument, build.Number(at, index)))
}
