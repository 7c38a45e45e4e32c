package shader_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
)

// sources maps paths to their text.
type sources map[string]string

func (s sources) fs() fstest.MapFS {
	files := fstest.MapFS{}
	for path, text := range s {
		files[path] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

// compile compiles main.wgsl, and verifies the result.
func (s sources) compile(t testing.TB, options shader.Options) *ir.Module {
	t.Helper()
	module, err := shader.Compile(s.fs(), "main.wgsl", options)
	require.NoError(t, err)
	verify(t, module)
	return module
}

func compile(t testing.TB, source string) *ir.Module {
	t.Helper()
	return sources{"main.wgsl": source}.compile(t, shader.Options{})
}

// kernel wraps statements in an entry point.
func kernel(body string) string { return "\n@compute @workgroup_size(1) fn main() { " + body + " }\n" }

// names returns the Name of each declaration.
func names[T any](declarations []*T) []string {
	var list []string
	for _, declaration := range declarations {
		list = append(list, reflect.ValueOf(*declaration).FieldByName("Name").String())
	}
	return list
}

// dump spells a part of the IR as (Kind field...), leaving out the fields that are empty.
func dump(node any) string {
	switch node := node.(type) {
	case *ir.Literal:
		return dumpLiteral(node)
	case *ir.Use:
		return node.Value.Name
	case *ir.Ref:
		return "&" + node.Variable.Name
	case *ir.Load:
		return "*" + strings.TrimPrefix(dump(node.Place), "&")
	case *ir.Value:
		return fmt.Sprintf("%s:%s", node.Name, node.Type)
	case *ir.Variable:
		return fmt.Sprintf("%s:%s", node.Name, node.Type)
	case *ir.Function:
		return node.Name
	case *ir.Construct:
		return fmt.Sprintf("%s%s", node.T, dump(node.Args))
	case *ir.Convert:
		return fmt.Sprintf("(Convert %s %s)", node.T, dump(node.Operand))
	}

	var parts []string
	switch value := reflect.Indirect(reflect.ValueOf(node)); value.Kind() {
	case reflect.Slice:
		for _, element := range value.Seq2() {
			parts = append(parts, dump(element.Interface()))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		parts = append(parts, value.Type().Name())
		for field, content := range value.Fields() {
			if field.Name != "Typed" && field.Name != "Pos" && (content.CanInt() || !content.IsZero()) {
				parts = append(parts, dump(content.Interface()))
			}
		}
		return "(" + strings.Join(parts, " ") + ")"
	}
	return fmt.Sprint(node)
}

func dumpLiteral(literal *ir.Literal) string {
	switch literal.T {
	case ir.Bool:
		return fmt.Sprint(literal.Bits == 1)
	case ir.I32:
		return fmt.Sprintf("%di", int32(literal.Bits))
	case ir.U32:
		return fmt.Sprintf("%du", literal.Bits)
	case ir.F16:
		return fmt.Sprintf("%gh", math.Float32frombits(literal.Bits))
	}
	return fmt.Sprintf("%gf", math.Float32frombits(literal.Bits))
}
