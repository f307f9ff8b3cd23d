package script

import lua "github.com/yuin/gopher-lua"

// Use is a place where a script reads a global.
type Use struct {
	Line int
	// Key is the constant with which the global is indexed right there, if it is.
	Key string
	// TopLevel is set outside any function.
	TopLevel bool
}

// Reads returns the places where the script reads a global.
func (l *Lua) Reads(global string) []Use { return uses(l.body(), lua.OP_GETGLOBAL, global, true) }

// body is the script as the user wrote it, without what compileLua puts around it.
func (l *Lua) body() *lua.FunctionProto { return l.proto.FunctionPrototypes[0] }

// MaySet reports whether the script assigns a global, or could do so through its environment.
func (l *Lua) MaySet(global string) bool {
	return len(uses(l.body(), lua.OP_SETGLOBAL, global, true))+len(l.Reads("_G"))+len(l.Reads("getfenv"))+len(l.Reads("loadstring")) > 0
}

// uses reads the bytecode, in which the compiler has already told globals from locals.
func uses(proto *lua.FunctionProto, opcode int, global string, topLevel bool) []Use {
	var found []Use
	for pc, word := range proto.Code {
		op := instruction(word)
		if op.code() != opcode || op.bx() >= len(proto.Constants) || proto.Constants[op.bx()] != lua.LString(global) {
			continue
		}
		use := Use{Line: proto.DbgSourcePositions[pc], TopLevel: topLevel}
		if pc+1 < len(proto.Code) {
			next := instruction(proto.Code[pc+1])
			if index, isConstant := next.constantC(); next.code() == lua.OP_GETTABLEKS && next.b() == op.a() && isConstant {
				use.Key = proto.Constants[index].String()
			}
		}
		found = append(found, use)
	}
	for _, inner := range proto.FunctionPrototypes {
		found = append(found, uses(inner, opcode, global, false)...)
	}
	return found
}

// instruction has gopher-lua's layout: 6 bits of opcode, 8 of A, then 9 each of C and B.
type instruction uint32

func (i instruction) code() int { return int(i >> 26) }
func (i instruction) a() int    { return int(i >> 18 & 0xff) }
func (i instruction) b() int    { return int(i & 0x1ff) }
func (i instruction) bx() int   { return int(i & 0x3ffff) }

func (i instruction) constantC() (index int, isConstant bool) {
	return int(i >> 9 & 0xff), i>>9&0x100 != 0
}
