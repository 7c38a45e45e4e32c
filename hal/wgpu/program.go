//go:build cgo && !nowgpu && (linux || darwin || windows) && (amd64 || arm64)

package wgpu

import (
	"fmt"

	"github.com/cogentcore/webgpu/wgpu"

	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/errs"
	"github.com/weft/weft/internal/shader/ir"
	"github.com/weft/weft/internal/shader/lower"
	"github.com/weft/weft/internal/shader/wgsl"
)

// program is a kernel with a pipeline for each way in which its tensors have shared slots.
type program struct {
	device *device
	name   string
	module *ir.Module // without f16

	// Guarded by device.mu.
	pipelines map[string]*pipeline
	closed    bool
}

type pipeline struct {
	raw         *wgpu.ComputePipeline
	groupLayout *wgpu.BindGroupLayout
	layout      *wgsl.Layout
}

func (d *device) NewProgram(name string, module *ir.Module) (driver.Program, error) {
	module, err := lower.EmulateF16(module)
	if err == nil {
		err = wgsl.Check(module)
	}
	if err != nil {
		return nil, errs.Unsupported("wgpu: building %s: %w", name, err)
	}
	// Emulating f16 can add to this, and wgpu leaves it unchecked: too much loses the device.
	if needed, limit := module.WorkgroupBytes(), d.capabilities.Limits.WorkgroupBytes; needed > limit {
		return nil, errs.Unsupported(
			"wgpu: building %s: it needs %d bytes of workgroup memory, and the device has %d", name, needed, limit)
	}
	return &program{device: d, name: name, module: module, pipelines: map[string]*pipeline{}}, nil
}

// pipelineFor returns the pipeline that binds tensors as args does, and builds it the first time.
func (p *program) pipelineFor(args []driver.Arg) (*pipeline, error) {
	slots := make([]int, len(args))
	pattern := make([]byte, len(args))
	for i, arg := range args {
		slots[i], pattern[i] = arg.Slot, byte(arg.Slot)
	}
	if known := p.pipelines[string(pattern)]; known != nil {
		return known, nil
	}
	built, err := p.build(wgsl.Options{Slots: slots})
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", p.name, err)
	}
	p.pipelines[string(pattern)] = built
	return built, nil
}

func (p *program) build(options wgsl.Options) (*pipeline, error) {
	source, err := wgsl.Emit(p.module, options)
	if err != nil {
		return nil, err
	}
	layout, err := wgsl.NewLayout(p.module, options)
	if err != nil {
		return nil, err
	}
	return p.device.newPipeline(source, layout)
}

func (d *device) newPipeline(source string, layout *wgsl.Layout) (*pipeline, error) {
	shader, err := create(d, d.raw.CreateShaderModule, &wgpu.ShaderModuleDescriptor{
		WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: source},
	})
	if err != nil {
		return nil, err
	}
	defer shader.Release()

	groupLayout, err := create(d, d.raw.CreateBindGroupLayout, &wgpu.BindGroupLayoutDescriptor{
		Entries: layoutEntries(layout),
	})
	if err != nil {
		return nil, err
	}
	raw, err := d.link(shader, groupLayout)
	if err != nil {
		groupLayout.Release()
		return nil, err
	}
	return &pipeline{raw: raw, groupLayout: groupLayout, layout: layout}, nil
}

func (d *device) link(shader *wgpu.ShaderModule, groupLayout *wgpu.BindGroupLayout) (*wgpu.ComputePipeline, error) {
	layout, err := create(d, d.raw.CreatePipelineLayout, &wgpu.PipelineLayoutDescriptor{
		BindGroupLayouts: []*wgpu.BindGroupLayout{groupLayout},
	})
	if err != nil {
		return nil, err
	}
	defer layout.Release()
	return create(d, d.raw.CreateComputePipeline, &wgpu.ComputePipelineDescriptor{
		Layout:  layout,
		Compute: wgpu.ProgrammableStageDescriptor{Module: shader, EntryPoint: wgsl.EntryPoint},
	})
}

func layoutEntries(layout *wgsl.Layout) []wgpu.BindGroupLayoutEntry {
	var entries []wgpu.BindGroupLayoutEntry
	add := func(binding int, kind wgpu.BufferBindingType, minBytes int) {
		entries = append(entries, wgpu.BindGroupLayoutEntry{
			Binding:    uint32(binding),
			Visibility: wgpu.ShaderStageCompute,
			// With a minimum, sizes are checked once and not at every dispatch.
			Buffer: wgpu.BufferBindingLayout{Type: kind, MinBindingSize: uint64(minBytes)},
		})
	}
	add(wgsl.ArgumentsBinding, wgpu.BufferBindingTypeUniform, layout.ArgumentBytes)
	for _, storage := range layout.Storage {
		kind := wgpu.BufferBindingTypeReadOnlyStorage
		if storage.Writable {
			kind = wgpu.BufferBindingTypeStorage
		}
		add(storage.Binding, kind, minSlotBytes)
	}
	return entries
}

func (p *program) Close() {
	p.device.mu.Lock()
	defer p.device.mu.Unlock()
	p.closed = true
	for _, built := range p.pipelines {
		built.raw.Release()
		built.groupLayout.Release()
	}
	p.pipelines = nil
}
