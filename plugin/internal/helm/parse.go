package helm

import (
	"fmt"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/kubectl-sveltos/kubectl-sveltos/engine/template/build"
)

// The functions that a guarded tree calls. Templates cannot name them: they do not exist yet when one is parsed.
const (
	// tick starts each turn of a loop.
	tick = "_tick"
	// enter and leave surround a template action.
	enter = "_enter"
	leave = "_leave"
	// printable passes on a value that may be written out, unless it is too large or holds itself.
	printable = "_printable"
	// compared is printable for an operand of a comparison, which must also be known.
	compared = "_compared"
	// known passes on the operand of len, unless it is text that is not known.
	known = "_known"
	// asking passes on the receiver of a method Has.
	asking = "_asking"
)

// Limits that keep the stack small, since a program cannot recover from its overflow.
const (
	maxActions = 100_000
	maxNesting = 300
)

// trees are a text's templates by name: its own, and those that it defines.
type trees = map[string]*parse.Tree

// parseTemplate parses a text, and adds the calls that keep it within the limits.
func parseTemplate(name, text string, functions map[string]any) (trees, error) {
	if strings.Count(text, "{{") > maxActions {
		return nil, fmt.Errorf("%s: more than %d actions", name, maxActions)
	}
	builtins := map[string]any{}
	for builtin := range strings.FieldsSeq("and call eq ge gt index le len lt ne not or slice") {
		builtins[builtin] = true
	}
	parsed, err := parse.Parse(name, text, "", "", functions, builtins)
	if err != nil {
		return nil, withoutPrefix(err)
	}
	for _, tree := range parsed {
		g := guard{functions: functions}
		g.list(tree.Root)
		if g.deepest > maxNesting {
			return nil, fmt.Errorf("%s: actions are nested more than %d deep", name, maxNesting)
		}
	}
	return parsed, nil
}

// guard rewrites one tree.
type guard struct {
	functions      map[string]any
	depth, deepest int
}

func (g *guard) descend() {
	g.depth++
	g.deepest = max(g.deepest, g.depth)
}

func (g *guard) list(list *parse.ListNode) {
	if list == nil {
		return
	}
	g.descend()
	var guarded []parse.Node
	for _, node := range list.Nodes {
		guarded = append(guarded, g.statement(node)...)
	}
	list.Nodes = guarded
	g.depth--
}

func (g *guard) statement(node parse.Node) []parse.Node {
	at := node.Position()
	switch typed := node.(type) {
	case *parse.ActionNode:
		g.pipe(typed.Pipe)
		if len(typed.Pipe.Decl) == 0 && !g.givesText(typed.Pipe) {
			typed.Pipe.Cmds = append(typed.Pipe.Cmds, build.Call(at, printable))
		}
	case *parse.IfNode:
		g.branch(&typed.BranchNode)
	case *parse.WithNode:
		g.branch(&typed.BranchNode)
	case *parse.RangeNode:
		g.branch(&typed.BranchNode)
		typed.List.Nodes = slices.Insert(typed.List.Nodes, 0, build.Action(at, tick))
	case *parse.TemplateNode:
		g.pipe(typed.Pipe)
		return []parse.Node{build.Action(at, enter), node, build.Action(at, leave)}
	}
	return []parse.Node{node}
}

func (g *guard) branch(node *parse.BranchNode) {
	g.pipe(node.Pipe)
	g.list(node.List)
	g.list(node.ElseList)
}

func (g *guard) givesText(pipe *parse.PipeNode) bool {
	return returnsString(g.functions[functionOf(pipe.Cmds[len(pipe.Cmds)-1])])
}

func (g *guard) pipe(pipe *parse.PipeNode) {
	if pipe == nil {
		return
	}
	g.descend()
	var guarded []*parse.CommandNode
	for _, command := range pipe.Cmds {
		check, first := operandGuard(command)
		for i, argument := range command.Args {
			command.Args[i] = g.operand(argument)
			if check != "" && i >= first && !isConstant(argument) {
				command.Args[i] = build.Group(build.Call(argument.Position(), check, command.Args[i]))
			}
		}
		if check != "" && len(guarded) > 0 && len(command.Args) >= first {
			guarded = append(guarded, build.Call(command.Pos, check))
		}
		guarded = append(guarded, command)
	}
	pipe.Cmds = guarded
	g.depth--
}

// operandGuard returns the function that a builtin's operands go through, or "", and the first operand that does.
// A comparison that fails writes its operands into the error. index compares its keys.
func operandGuard(command *parse.CommandNode) (check string, first int) {
	switch functionOf(command) {
	case "len":
		return known, 1
	case "eq", "ne", "lt", "le", "gt", "ge":
		first = 1
	case "index":
		first = 2
	default:
		return "", 0
	}
	if slices.ContainsFunc(command.Args, isEmptyText) { // the renderer tries that for itself
		return printable, first
	}
	return compared, first
}

func (g *guard) operand(node parse.Node) parse.Node {
	at := node.Position()
	switch typed := node.(type) {
	case *parse.PipeNode:
		g.pipe(typed)
	case *parse.ChainNode:
		typed.Node = g.operand(typed.Node)
		return guardMethods(node, typed.Node, typed.Field)
	case *parse.FieldNode:
		return guardMethods(node, &parse.DotNode{NodeType: parse.NodeDot, Pos: at}, typed.Ident)
	case *parse.VariableNode:
		return guardMethods(node, &parse.VariableNode{NodeType: parse.NodeVariable, Pos: at, Ident: typed.Ident[:1]}, typed.Ident[1:])
	}
	return node
}

// methodGuards get the receivers of some methods first. Those of .Values write all of it out.
var methodGuards = map[string]string{"YAML": printable, "Encode": printable, "Has": asking}

// guardMethods adds the methodGuards to node, which reads fields of receiver.
func guardMethods(node, receiver parse.Node, fields []string) parse.Node {
	at, method := node.Position(), len(fields)-1
	for method >= 0 && methodGuards[fields[method]] == "" {
		method--
	}
	if method < 0 {
		return node
	}
	if method > 0 {
		receiver = guardMethods(build.Chain(at, receiver, fields[:method]), receiver, fields[:method])
	}
	return build.Chain(at, build.Group(build.Call(at, methodGuards[fields[method]], receiver)), fields[method:])
}

// functionOf returns the name of the function that a command calls, or "".
func functionOf(command *parse.CommandNode) string {
	if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall {
		return function.Ident
	}
	return ""
}

func isEmptyText(node parse.Node) bool {
	text, is := node.(*parse.StringNode)
	return is && text.Text == ""
}

func isConstant(node parse.Node) bool {
	return slices.Contains([]parse.NodeType{parse.NodeString, parse.NodeNumber, parse.NodeBool, parse.NodeNil}, node.Type())
}
