package script

import (
	"errors"
	"reflect"
	"strings"
	"sync/atomic"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// Lua is a compiled script.
type Lua struct {
	source string
	proto  *lua.FunctionProto
	// abandoned counts its runs that were given up on, and are still inside a library call.
	abandoned atomic.Int32
}

const (
	chunkName = "script"
	// These are variables that no script can spell. See guardConcat and constructLazily.
	concatName      = "(concat)"
	constructorName = "(table)"
	// maxSyntaxDepth keeps the compiler's recursion within the stack.
	maxSyntaxDepth = 1000
)

// Lua compiles a script.
func (r *Runtime) Lua(source string) (*Lua, error) {
	r.lua.Trim(maxPrograms)
	return r.lua.Try(source, func() (*Lua, error) {
		r.compiled.Add(1)
		return compileLua(source)
	})
}

func compileLua(source string) (*Lua, error) {
	if len(source) > maxSourceBytes {
		return nil, errorf("the script is over the limit of %d MiB", maxSourceBytes>>20)
	}
	chunk, err := parse.Parse(strings.NewReader(source), chunkName)
	if fault, is := errors.AsType[*parse.Error](err); is && fault.Pos.Line == parse.EOF {
		lastLine := strings.Count(strings.TrimRight(source, "\n"), "\n") + 1
		return nil, &Error{Line: lastLine, Text: fault.Message + " at the end of the script; is an `end` missing?"}
	} else if is {
		return nil, &Error{Line: fault.Pos.Line, Text: fault.Message + " near '" + fault.Token + "'"}
	} else if err != nil {
		return nil, err
	}
	change := func(expr ast.Expr) ast.Expr { return constructLazily(guardConcat(expr)) }
	if !rewrite(reflect.ValueOf(chunk), maxSyntaxDepth, change) {
		return nil, errorf("the script is nested deeper than the limit of %d levels", maxSyntaxDepth)
	}
	// local (concat), (table) = ...; return function(...) <the script> end
	body := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: chunk}
	body.SetLine(1)
	proto, err := lua.Compile([]ast.Stmt{
		&ast.LocalAssignStmt{Names: []string{concatName, constructorName}, Exprs: []ast.Expr{&ast.Comma3Expr{}}},
		&ast.ReturnStmt{Exprs: []ast.Expr{body}},
	}, chunkName)
	if fault, is := errors.AsType[*lua.CompileError](err); is {
		return nil, &Error{Line: fault.Line, Text: fault.Message}
	} else if err != nil {
		return nil, err
	}
	return &Lua{source: source, proto: proto}, nil
}
