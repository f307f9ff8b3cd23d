// Package build makes nodes of text/template's parse trees, for the code that rewrites templates and charts.
package build

import (
	"strconv"
	"text/template/parse"
)

// Command returns `A B C`.
func Command(at parse.Pos, nodes ...parse.Node) *parse.CommandNode {
	return &parse.CommandNode{NodeType: parse.NodeCommand, Pos: at, Args: nodes}
}

// Call returns `function A B`.
func Call(at parse.Pos, function string, arguments ...parse.Node) *parse.CommandNode {
	return Command(at, append([]parse.Node{Identifier(at, function)}, arguments...)...)
}

// Group returns `(command)`.
func Group(command *parse.CommandNode) *parse.PipeNode {
	return &parse.PipeNode{NodeType: parse.NodePipe, Pos: command.Pos, Cmds: []*parse.CommandNode{command}}
}

// Action returns `{{ function A B }}`.
func Action(at parse.Pos, function string, arguments ...parse.Node) parse.Node {
	return &parse.ActionNode{NodeType: parse.NodeAction, Pos: at, Pipe: Group(Call(at, function, arguments...))}
}

// Chain returns `(receiver).a.b`.
func Chain(at parse.Pos, receiver parse.Node, fields []string) parse.Node {
	return &parse.ChainNode{NodeType: parse.NodeChain, Pos: at, Node: receiver, Field: fields}
}

// Identifier returns the name of a function.
func Identifier(at parse.Pos, name string) parse.Node { return parse.NewIdentifier(name).SetPos(at) }

// Number returns a whole number.
func Number(at parse.Pos, value int) parse.Node {
	return &parse.NumberNode{NodeType: parse.NodeNumber, Pos: at, IsInt: true, Int64: int64(value), Text: strconv.Itoa(value)}
}

// Bool returns true or false.
func Bool(at parse.Pos, value bool) parse.Node {
	return &parse.BoolNode{NodeType: parse.NodeBool, Pos: at, True: value}
}

// Text returns a string in quotes.
func Text(at parse.Pos, value string) parse.Node {
	return &parse.StringNode{NodeType: parse.NodeString, Pos: at, Quoted: strconv.Quote(value), Text: value}
}
