package hal

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader"
	"github.com/weft/weft/internal/shader/ir"
)

// Library is a tree of WGSL files. Make it once: devices cache pipelines by its identity.
type Library struct{ sources *shader.Library }

// NewLibrary returns the library of the WGSL files in a file system, such as an embed.FS.
func NewLibrary(files fs.FS) *Library {
	if files == nil {
		return nil
	}
	return &Library{sources: shader.NewLibrary(files)}
}

// Program is one variant of a kernel. It carries WGSL, a Go function or both,
// and a device runs the form that it takes.
type Program struct {
	// Library and Path name the WGSL file with the entry point.
	Library *Library
	Path    string
	// Constants gives the file's overrides their values: bool, int, uint32 or float32.
	Constants map[string]any

	// Go is the kernel for the CPU.
	Go func(Host)
}

// Name returns the program's path, or "Go" if it has none.
func (p Program) Name() string {
	if p.Path == "" {
		return "Go"
	}
	return p.Path
}

// String returns the name and the constants, in a fixed order.
func (p Program) String() string { return p.describe("%v") }

// describe formats the constants that are neither int nor bool as told.
func (p Program) describe(format string) string {
	// Every recorded dispatch comes through here, so the usual sizes stay on the stack.
	text, names := append(make([]byte, 0, 512), p.Name()...), make([]string, 0, 32)
	for name := range p.Constants {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range names {
		text = append(append(append(text, ' '), name...), '=')
		switch value := p.Constants[name].(type) {
		case int:
			text = strconv.AppendInt(text, int64(value), 10)
		case bool:
			text = strconv.AppendBool(text, value)
		default:
			text = fmt.Appendf(text, format, value)
		}
	}
	return string(text)
}

// pipeline is a WGSL program specialised for one device.
type pipeline struct {
	name string

	check  sync.Once
	module *ir.Module
	err    error

	build sync.Mutex
	built driver.Program
}

type pipelineKey struct {
	library   *Library
	variant   string
	splitGrid bool
}

type programCache struct {
	mu        sync.Mutex
	pipelines map[pipelineKey]*pipeline
}

// pipelineFor compiles a program as far as the checks that recording needs. The driver builds it later.
func (d *Device) pipelineFor(program Program, splitGrid bool) (*pipeline, error) {
	if program.Library.sources == nil {
		return nil, errs.Invalid("the library did not come from NewLibrary")
	}
	// The key has the types, since 1 may suit an override that float32(1) does not.
	key := pipelineKey{program.Library, program.describe("%[1]T(%[1]v)"), splitGrid}
	cache := &d.programs
	cache.mu.Lock()
	p := cache.pipelines[key]
	if p == nil {
		if cache.pipelines == nil {
			cache.pipelines = map[pipelineKey]*pipeline{}
		}
		p = &pipeline{name: program.String()}
		cache.pipelines[key] = p
	}
	cache.mu.Unlock()

	p.check.Do(func() {
		options := shader.Options{Constants: program.Constants, SplitGrid: splitGrid}
		if p.module, p.err = program.Library.sources.Compile(program.Path, options); p.err != nil {
			p.err = errs.Invalid("%w", p.err)
			return
		}
		p.err = checkFit(p.module, d.caps)
	})
	return p, p.err
}

// checkFit refuses a module past the device's limits, which a driver may accept and then die of.
func checkFit(m *ir.Module, caps Capabilities) error {
	limits, size := caps.Limits, m.WorkgroupSize
	switch {
	case size[0] > limits.WorkgroupSize[0] || size[1] > limits.WorkgroupSize[1] || size[2] > limits.WorkgroupSize[2]:
		return errs.Unsupported("the workgroup size is %v, and the device allows %v", size, limits.WorkgroupSize)
	case size[0]*size[1]*size[2] > limits.Invocations:
		return errs.Unsupported("a workgroup has %d invocations, and the device allows %d", size[0]*size[1]*size[2], limits.Invocations)
	case m.WorkgroupBytes() > limits.WorkgroupBytes:
		return errs.Unsupported("a workgroup uses %d bytes of memory, and the device has %d", m.WorkgroupBytes(), limits.WorkgroupBytes)
	case m.Needs.Subgroups && caps.SubgroupSize == 0:
		return errs.Unsupported("the kernel uses subgroups, and the device has none")
	}
	for _, fragment := range m.Needs.Fragments {
		if !slices.ContainsFunc(caps.Matrices, func(shape driver.MatrixShape) bool { return takes(shape, fragment) }) {
			return errs.Unsupported("the device's matrix units do not take %v", fragment)
		}
	}
	return nil
}

func takes(shape driver.MatrixShape, fragment ir.Fragment) bool {
	return fragment == ir.Fragment{Use: ir.Left, Elem: ir.F16, Rows: shape.M, Cols: shape.K} ||
		fragment == ir.Fragment{Use: ir.Right, Elem: ir.F16, Rows: shape.K, Cols: shape.N} ||
		fragment == ir.Fragment{Use: ir.Result, Elem: ir.F32, Rows: shape.M, Cols: shape.N}
}

// buildAll has the driver build the pipelines that it has not yet, in parallel.
func (d *Device) buildAll(pipelines []*pipeline) error {
	failures := make([]error, len(pipelines))
	turns := make(chan struct{}, runtime.GOMAXPROCS(0))
	var builders sync.WaitGroup
	for i, p := range pipelines {
		p.build.Lock()
		built := p.built != nil
		p.build.Unlock()
		if built {
			continue
		}
		builders.Go(func() {
			turns <- struct{}{}
			failures[i] = d.build(p)
			<-turns
		})
	}
	builders.Wait()
	return errors.Join(failures...)
}

func (d *Device) build(p *pipeline) error {
	p.build.Lock()
	defer p.build.Unlock()
	if p.built != nil {
		return nil
	}
	start := time.Now()
	built, err := d.driver.NewProgram(p.name, p.module)
	if err != nil {
		return d.observe(fmt.Errorf("building %s: %w", p.name, err))
	}
	p.built = built
	d.log.Debug("built a pipeline", "program", p.name, "took", time.Since(start))
	return nil
}

func (c *programCache) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.pipelines {
		if p.built != nil {
			p.built.Close()
		}
	}
	c.pipelines = nil
}
