package shader_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader/ir"
)

// verifier checks the promises that package ir makes to the targets.
type verifier struct {
	*require.Assertions
	global   map[string]bool
	declared map[any]bool
}

func verify(t testing.TB, module *ir.Module) {
	t.Helper()
	v := verifier{Assertions: require.New(t), global: map[string]bool{}, declared: map[any]bool{}}
	variables := slices.Concat(module.Tensors, module.Params, module.Globals)
	for _, name := range slices.Concat(names(module.Structs), names(variables), names(module.Functions)) {
		v.False(v.global[name], "%s is declared twice", name)
		v.global[name] = true
	}
	for _, record := range module.Structs {
		for _, field := range record.Fields {
			v.typ(field.Type)
		}
		v.declared[record] = true
	}
	for _, variable := range variables {
		v.typ(variable.Type)
		v.node(variable.Init)
		v.declared[variable] = true
	}
	for _, function := range module.Functions {
		for _, param := range function.Params {
			v.local(param, param.Name, param.Type)
		}
		v.node(function.Body)
		v.declared[function] = true
	}
	v.Same(module.Entry, module.Functions[len(module.Functions)-1])
}

func (v verifier) local(declaration any, name string, t ir.Type) {
	v.False(v.global[name], "the local %s hides a name of the module", name)
	v.typ(t)
	v.declared[declaration] = true
}

func (v verifier) typ(t ir.Type) {
	switch t := t.(type) {
	case ir.Scalar:
		v.Contains([]ir.Scalar{ir.Bool, ir.I32, ir.U32, ir.F32, ir.F16}, t)
	case ir.Vector:
		v.typ(t.Elem)
	case ir.Array:
		v.typ(t.Elem)
	case ir.Pointer:
		v.typ(t.Elem)
	case *ir.Struct:
		v.True(v.declared[t], "%s is used before it is declared", t)
	}
}

// node verifies a statement, an expression or a list, and everything in it.
func (v verifier) node(node any) {
	v.rules(node)
	switch node.(type) {
	case nil, *ir.Function, *ir.Variable, *ir.Value, ir.Typed:
		return
	}
	switch value := reflect.Indirect(reflect.ValueOf(node)); value.Kind() {
	case reflect.Slice:
		for _, element := range value.Seq2() {
			v.node(element.Interface())
		}
	case reflect.Struct:
		for _, field := range value.Fields() {
			v.node(field.Interface())
		}
	}
}

func (v verifier) rules(node any) {
	switch node := node.(type) {
	case ir.Typed:
		v.typ(node.T)
	case *ir.Function, *ir.Variable, *ir.Value:
		v.True(v.declared[node], "%s is used before it is declared", dump(node))
	case []ir.Stmt:
		for _, s := range node[:max(0, len(node)-1)] {
			switch s.(type) {
			case *ir.Return, *ir.Break, *ir.Continue:
				v.Fail("a statement follows a jump")
			}
		}
	case *ir.Let:
		v.local(node.Value, node.Value.Name, node.Value.Type)
		v.value(node.Value.Type, node.Init)
	case *ir.Var:
		v.local(node.Variable, node.Variable.Name, node.Variable.Type)
	case *ir.Assign:
		v.True(ir.IsPlace(node.Place))
		v.operands(node.Op, node.Place, node.Value)
	case *ir.If:
		v.value(ir.Bool, node.Cond)
	case *ir.Load:
		v.True(ir.IsPlace(node.Place))
	case *ir.Binary:
		v.False(ir.IsPlace(node.Left))
		v.operands(node.Op, node.Left, node.Right)
	case *ir.Call:
		for i, param := range node.Function.Params {
			v.value(param.Type, node.Args[i])
		}
	case *ir.Construct:
		v.False(slices.ContainsFunc(node.Args, ir.IsPlace))
	case *ir.Builtin:
		v.False(slices.ContainsFunc(node.Args, ir.IsPlace))
	}
}

func (v verifier) value(want ir.Type, e ir.Expr) {
	v.False(ir.IsPlace(e))
	v.Equal(want, e.Type())
}

func (v verifier) operands(op string, left, right ir.Expr) {
	want := left.Type()
	if op == "<<" || op == ">>" {
		if want = ir.U32; left.Type() != ir.I32 && left.Type() != ir.U32 {
			want = ir.Vector{Elem: ir.U32, Len: left.Type().(ir.Vector).Len}
		}
	}
	v.value(want, right)
}
