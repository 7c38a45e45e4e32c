//go:build cgo && !nowgpu && (linux || darwin || windows) && (amd64 || arm64)

package wgpu

import (
	"fmt"
	"slices"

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

// pipelineFor returns the pipeline that binds tensors as a dispatch does, and builds it the first time.
func (p *program) pipelineFor(dispatch *driver.Dispatch) (*pipeline, error) {
	options := wgsl.Options{Slots: make([]int, len(dispatch.Args)), Writable: p.writableSlots(dispatch)}
	for i, arg := range dispatch.Args {
		options.Slots[i] = arg.Slot
	}
	var pattern []byte
	for _, slot := range slices.Concat(options.Slots, options.Writable) {
		pattern = append(pattern, byte(slot))
	}
	if known := p.pipelines[string(pattern)]; known != nil {
		return known, nil
	}
	built, err := p.build(options)
	if err != nil {
		return nil, fmt.Errorf("building %s: %w", p.name, err)
	}
	p.pipelines[string(pattern)] = built
	return built, nil
}

// writableSlots returns every slot of a buffer that is written, since wgpu refuses
// one buffer bound both ways. Unlike WebGPU, it lets writable bindings overlap.
func (p *program) writableSlots(dispatch *driver.Dispatch) (writable []int) {
	for n, slot := range dispatch.Slots {
		for i, arg := range dispatch.Args {
			if p.module.Tensors[i].Writable && dispatch.Slots[arg.Slot].Buffer == slot.Buffer {
				writable = append(writable, n)
				break
			}
		}
	}
	return writable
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
		// Without a label, wgpu hands the Direct3D compiler a dangling pointer for a name.
		Label:          "kernel",
		WGSLDescriptor: &wgpu.ShaderModuleWGSLDescriptor{Code: source},
	})
	if err != nil {
		return nil, err
	}
	defer shader.Release()

	shared, err := d.signatureOf(layout)
	if err != nil {
		return nil, err
	}
	raw, err := create(d, d.raw.CreateComputePipeline, &wgpu.ComputePipelineDescriptor{
		Layout:  shared.pipeline,
		Compute: wgpu.ProgrammableStageDescriptor{Module: shader, EntryPoint: wgsl.EntryPoint},
	})
	if err != nil {
		return nil, err
	}
	return &pipeline{raw: raw, groupLayout: shared.group, layout: layout}, nil
}

func (p *program) Close() {
	p.device.mu.Lock()
	defer p.device.mu.Unlock()
	p.closed = true
	for _, built := range p.pipelines {
		built.raw.Release()
	}
	p.pipelines = nil
}
