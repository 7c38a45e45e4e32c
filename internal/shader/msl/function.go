package msl

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weft/weft/internal/shader/ir"
)

// reach is the module's variables that a function uses, itself or through its calls.
// MSL has no variables at module scope, so they follow its own parameters.
type reach struct {
	params    bool
	variables []*ir.Variable // tensors, then globals
}

func findReach(m *ir.Module) map[*ir.Function]reach {
	reaches, uses := map[*ir.Function]reach{}, map[*ir.Function]map[*ir.Variable]bool{}
	for _, f := range m.Functions {
		used := map[*ir.Variable]bool{}
		ir.Walk(f.Body, func(node any) {
			switch n := node.(type) {
			case *ir.Ref:
				if n.Variable.Space != ir.FunctionSpace {
					used[n.Variable] = true
				}
			case *ir.Call:
				maps.Copy(used, uses[n.Function])
			}
		})
		uses[f] = used
		reaches[f] = reach{
			params:    slices.ContainsFunc(m.Params, func(v *ir.Variable) bool { return used[v] }),
			variables: slices.DeleteFunc(slices.Concat(m.Tensors, m.Globals), func(v *ir.Variable) bool { return !used[v] }),
		}
	}
	return reaches
}

func (em *emitter) function(f *ir.Function) {
	defer em.names.Enter()()
	var params []string
	for _, param := range f.Params {
		text := em.typeName(param.Type) + " " + em.names.Declare(param, param.Name)
		if param.Input != "" {
			text += " [[" + inputAttributes[param.Input] + "]]"
		}
		params = append(params, text)
	}
	if f == em.module.Entry {
		em.openKernel(params)
	} else {
		em.openFunction(f, params)
	}
	em.scope(em.sequenced(f))
	em.Line("}")
}

const lineWidth = 120

func (em *emitter) openFunction(f *ir.Function, params []string) {
	if em.reach[f].params {
		params = append(params, em.params.declaration)
	}
	for _, v := range em.reach[f].variables {
		params = append(params, em.passed(v))
	}
	head := fmt.Sprintf("inline %s %s", em.typeName(f.Result), em.names.Of(f))
	if line := fmt.Sprintf("%s(%s) {", head, strings.Join(params, ", ")); len(line) <= lineWidth {
		em.Line("%s", line)
		return
	}
	em.Line("%s(%s) {", head, column(params))
}

func (em *emitter) openKernel(inputs []string) {
	size := em.module.WorkgroupSize
	buffers, prologue := em.bufferArguments()
	em.Line("[[max_total_threads_per_threadgroup(%d)]]", size[0]*size[1]*size[2])
	em.Line("kernel void %s(%s) {", em.names.Of(em.module.Entry), column(append(buffers, inputs...)))
	for _, line := range prologue {
		em.Line("    %s", line)
	}
	for _, v := range em.module.Globals {
		if v.Space == ir.WorkgroupSpace {
			em.Line("    threadgroup %s;", em.stored(v.Type).declare(em.names.Of(v)))
		} else {
			em.Line("    %s %s = %s;", em.typeName(v.Type), em.names.Of(v), em.initial(v.Type, v.Init))
		}
	}
}

// column puts each parameter on a line of its own.
func column(params []string) string {
	if len(params) == 0 {
		return ""
	}
	return "\n    " + strings.Join(params, ",\n    ") + "\n"
}

// passed declares a variable of the module as a function's parameter.
func (em *emitter) passed(v *ir.Variable) string {
	name := em.names.Of(v)
	switch v.Space {
	case ir.StorageSpace:
		return em.tensorType(v) + " " + name
	case ir.WorkgroupSpace:
		return em.stored(v.Type).parameter(name)
	}
	return "thread " + em.typeName(v.Type) + "& " + name
}

func (em *emitter) call(e *ir.Call) code {
	args := em.exprs(e.Args)
	if em.reach[e.Function].params {
		args = append(args, code{Text: em.params.name})
	}
	for _, v := range em.reach[e.Function].variables {
		args = append(args, code{Text: em.names.Of(v)})
	}
	return call(em.names.Of(e.Function), args...)
}
