package script

import (
	"reflect"

	"github.com/yuin/gopher-lua/ast"
)

// guardConcat turns a .. b .. c into a call that checks the size first. The operator could
// allocate hundreds of times the limit in one instruction.
func guardConcat(expr ast.Expr) ast.Expr {
	const maxOperands = 50 // each takes one of a function's 200 registers
	var operands []ast.Expr
	rest := expr
	for len(operands) < maxOperands {
		chain, goesOn := rest.(*ast.StringConcatOpExpr)
		if !goesOn {
			break
		}
		operands = append(operands, chain.Lhs)
		rest = chain.Rhs
	}
	if operands == nil {
		return expr
	}
	return callInPlaceOf(expr, concatName, append(operands, rest))
}

// constructLazily turns {} and {a = x, b = y} into a call that makes a lazy table. An ordinary one
// takes two Go maps, and scripts make one for each object.
func constructLazily(expr ast.Expr) ast.Expr {
	const maxFields = 6 // each takes two registers
	table, isTable := expr.(*ast.TableExpr)
	if !isTable || len(table.Fields) > maxFields {
		return expr
	}
	var arguments []ast.Expr
	for _, field := range table.Fields {
		_, isNamed := field.Key.(*ast.StringExpr)
		_, nests := field.Value.(*ast.TableExpr)
		if !isNamed || nests {
			return expr
		}
		arguments = append(arguments, field.Key, field.Value)
	}
	return callInPlaceOf(expr, constructorName, arguments)
}

// callInPlaceOf returns a call with one result, which takes one value of each argument.
func callInPlaceOf(expr ast.Expr, function string, arguments []ast.Expr) ast.Expr {
	for _, argument := range arguments {
		switch many := argument.(type) {
		case *ast.FuncCallExpr:
			many.AdjustRet = true
		case *ast.Comma3Expr:
			many.AdjustRet = true
		}
	}
	call := &ast.FuncCallExpr{Func: &ast.IdentExpr{Value: function}, Args: arguments, AdjustRet: true}
	call.SetLine(expr.Line())
	call.SetLastLine(expr.LastLine())
	call.Func.SetLine(expr.Line())
	return call
}

// rewrite replaces each expression below node with what change returns for it, outermost
// first. It returns false if the tree is deeper than depth.
func rewrite(node reflect.Value, depth int, change func(ast.Expr) ast.Expr) bool {
	switch node.Kind() {
	case reflect.Interface:
		if expr, isExpr := node.Interface().(ast.Expr); isExpr {
			node.Set(reflect.ValueOf(change(expr)))
		}
		return depth > 0 && rewrite(node.Elem(), depth-1, change)
	case reflect.Pointer:
		return rewrite(node.Elem(), depth, change)
	case reflect.Slice:
		for i := range node.Len() {
			if !rewrite(node.Index(i), depth, change) {
				return false
			}
		}
	case reflect.Struct:
		for i := range node.NumField() {
			if field := node.Field(i); field.CanInterface() && !rewrite(field, depth, change) {
				return false
			}
		}
	default:
	}
	return true
}
