// Package check type-checks a kernel, specialises it and builds its IR.
//
// It starts at the entry point and checks a declaration when it first meets a
// use of it, so code that a kernel's constants switch off costs nothing and
// need not make sense for them.
package check

import (
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/syntax"
)

// Config says where imports come from and how to specialise a kernel.
type Config struct {
	// Load returns the parsed file at a path, and the same one each time.
	Load func(path string) (*syntax.File, error)
	// Constants gives overrides their values.
	Constants map[string]any
	// SplitGrid makes the grid inputs describe a whole of which the dispatch is a piece.
	SplitGrid bool
}

// Limits that keep the time, the stack and the memory of a check bounded.
const (
	maxSteps      = 1 << 20 // expressions, statements and elements of constants, after unrolling
	maxDepth      = 1024    // of expressions, statements and the declarations they lead to, together
	maxIterations = 4096    // of one unrolled loop
	maxScalars    = 1 << 20 // in one type
	maxTypeDepth  = 32
)

// Kernel checks the kernel whose entry point is in file. It stops at the first fault, which is an *ir.Error.
func Kernel(file *syntax.File, config Config) (module *ir.Module, err error) {
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case bailout:
			err = thrown.err
		default:
			panic(thrown)
		}
	}()
	c := &checker{
		config:    config,
		context:   context{file: file},
		survivors: map[scopedName]*survivor{},
		objects:   map[syntax.Decl]*object{},
		opened:    map[*syntax.File]bool{},
		overrides: map[string]operand{},
		structs:   map[*ir.Struct]*structInfo{},
		lengths:   map[*ir.Variable]*ir.Variable{},
	}
	c.open(file)
	c.checkAsserts()
	entry, workgroupSize := c.entryPoint()
	c.checkAsserts()
	module = c.link(entry)
	module.WorkgroupSize, module.Defaulted = workgroupSize, c.defaulted()
	return module, nil
}

type checker struct {
	config Config
	context

	survivors map[scopedName]*survivor
	objects   map[syntax.Decl]*object
	opened    map[*syntax.File]bool
	unchecked []*syntax.File // opened files whose assertions are still to be checked

	overrides map[string]operand
	structs   map[*ir.Struct]*structInfo
	variables []*ir.Variable                // of module scope, in the order met
	lengths   map[*ir.Variable]*ir.Variable // the parameter behind each tensor's arrayLength

	steps, depth int
	unrolling    *syntax.For // the outermost loop being unrolled
}

// context is where the code being checked was written.
type context struct {
	file *syntax.File
	body *body // nil at module scope
}

// enter moves to the module scope of file and returns the context to go back to.
func (c *checker) enter(file *syntax.File) context {
	outer := c.context
	c.context = context{file: file}
	return outer
}

func (c *checker) leave(outer context) { c.context = outer }

// bailout carries a fault up to Kernel.
type bailout struct{ err error }

// failure describes a fault, spelling any type among args as the source would.
func failure(pos ir.Pos, format string, args ...any) bailout {
	for i, arg := range args {
		if t, ok := arg.(ir.Type); ok {
			args[i] = typeName(t)
		}
	}
	return bailout{ir.Errorf(pos, format, args...)}
}

// spend counts work against maxSteps.
func (c *checker) spend(pos ir.Pos, steps int) {
	c.steps += steps
	switch {
	case c.steps <= maxSteps:
	case c.unrolling != nil:
		panic(failure(c.unrolling.Pos(), "unrolling this loop takes the kernel past %d operations", maxSteps))
	default:
		panic(failure(pos, "the kernel has more than %d operations", maxSteps))
	}
}

// descend counts one step and one level of recursion, which ascend gives back.
func (c *checker) descend(pos ir.Pos) {
	c.spend(pos, 1)
	if c.depth++; c.depth > maxDepth {
		panic(failure(pos, "declarations and expressions are nested more than %d levels deep", maxDepth))
	}
}

func (c *checker) ascend() { c.depth-- }
