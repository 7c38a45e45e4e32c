package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weft/weft"
	"github.com/weft/weft/hal"
	"github.com/weft/weft/hal/driver"
	"github.com/weft/weft/internal/cases"
	"github.com/weft/weft/internal/paper"
)

func newDevicesCommand(choice *deviceChoice) *cobra.Command {
	return &cobra.Command{
		Use:   "devices",
		Short: "List the adapters, and say which is chosen and why",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			adapters, err := weft.Devices(choice.options()...)
			if err != nil {
				return err
			}
			for i, adapter := range adapters {
				if err := command.Context().Err(); err != nil {
					return err
				}
				if i > 0 {
					fmt.Fprintln(command.OutOrStdout())
				}
				printAdapter(command.OutOrStdout(), adapter, standing(adapters, i))
			}
			if !slices.ContainsFunc(adapters, isChosen) {
				fmt.Fprintln(command.ErrOrStderr(), "note: no usable adapter matches the backend and the device that were asked for")
			}
			return nil
		},
	}
}

func isChosen(adapter weft.Adapter) bool { return adapter.Chosen }

// standing says that one of the adapters, which are in order of preference, is chosen, or why it is not.
func standing(adapters []weft.Adapter, index int) string {
	adapter, chosen := adapters[index], slices.IndexFunc(adapters, isChosen)
	switch {
	case adapter.Chosen:
		return "chosen"
	case adapter.Err != nil:
		return "passed over: " + oneLine(adapter.Err)
	case chosen < 0 || index < chosen:
		return "passed over: another backend or device was asked for"
	case adapter.Info.Kind == driver.Software && adapters[chosen].Info.Kind != driver.Software:
		return "passed over: a software GPU is slower than the cpu backend; --backend " + adapter.Info.Backend + " accepts one"
	}
	return fmt.Sprintf("passed over: %v comes first", adapters[chosen].Info)
}

func printAdapter(w io.Writer, adapter weft.Adapter, standing string) {
	field := func(name, value string) { fmt.Fprintf(w, "  %-18s %s\n", name, value) }
	if adapter.Info.Name == "" {
		fmt.Fprintln(w, adapter.Info.Backend)
		field("status", standing)
		return
	}
	fmt.Fprintln(w, adapter.Info)
	field("status", standing)
	field("kind", adapter.Info.Kind.String())
	if adapter.Info.Driver != "" {
		field("driver", adapter.Info.Driver)
	}
	for _, note := range adapter.Notes {
		field("note", note)
	}
	if adapter.Err != nil {
		return
	}
	printCapabilities(field, adapter.Capabilities)
	if adapter.Capabilities.WGSL {
		printVariants(field, adapter.Capabilities)
	}
}

func printCapabilities(field func(name, value string), caps hal.Capabilities) {
	limits := caps.Limits
	field("features", describeFeatures(caps))
	field("memory", fmt.Sprintf("%s; %s a buffer, %s a binding", describeBytes(limits.MemoryBytes),
		describeBytes(limits.BufferBytes), describeBytes(limits.BindingBytes)))
	if !caps.WGSL {
		return
	}
	field("workgroup", fmt.Sprintf("%d threads within %s; %s of memory", limits.Invocations,
		describeSize(limits.WorkgroupSize), describeBytes(limits.WorkgroupBytes)))
	field("dispatch", fmt.Sprintf("%s workgroups; %d buffers", describeSize(limits.Grid), limits.Slots))
	if len(caps.Matrices) == 0 {
		field("matrices", "none")
	}
	for _, shape := range caps.Matrices {
		field("matrix "+describeSize([3]int{shape.M, shape.N, shape.K}), "left    "+describeLayout(shape.Left))
		field("", "right   "+describeLayout(shape.Right))
		field("", "result  "+describeLayout(shape.Result))
	}
}

func describeFeatures(caps hal.Capabilities) string {
	var features []string
	add := func(present bool, feature string) {
		if present {
			features = append(features, feature)
		}
	}
	add(caps.Go, "kernels in Go")
	add(caps.WGSL && caps.F16, "f16")
	add(caps.WGSL && !caps.F16, "f16 emulated")
	add(caps.BF16, "bf16")
	add(caps.SubgroupSize > 0, fmt.Sprintf("subgroups of %d", caps.SubgroupSize))
	add(caps.WGSL && caps.SubgroupSize == 0, "no subgroups")
	add(caps.Cores > 0, fmt.Sprintf("%d cores", caps.Cores))
	return strings.Join(features, ", ")
}

func describeSize(size [3]int) string { return fmt.Sprintf("%d×%d×%d", size[0], size[1], size[2]) }

func describeBytes(bytes int) string {
	if bytes == 0 {
		return "unknown"
	}
	amount, units := float64(bytes), []string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}
	for amount >= 1024 {
		amount, units = amount/1024, units[1:]
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", amount), ".0") + " " + units[0]
}

// describeLayout gives the step of each bit of a lane and of an element, from the lowest: r4 is four rows, and c2 two columns.
func describeLayout(layout driver.FragmentLayout) string {
	if !layout.Known() {
		return "layout not found"
	}
	steps := func(cells []driver.Cell) string {
		words := make([]string, len(cells))
		for i, cell := range cells {
			words[i] = fmt.Sprintf("c%d", cell.Col)
			if cell.Row != 0 {
				words[i] = fmt.Sprintf("r%d", cell.Row)
			}
		}
		return cmp.Or(strings.Join(words, " "), "none")
	}
	return fmt.Sprintf("lane bits: %s; element bits: %s", steps(layout.Lane), steps(layout.Element))
}

// typical is the problems whose variants are shown: those of a model of a few billion 4-bit weights.
var typical = []cases.Case{
	{Name: "matmul, 1 token", Problem: cases.MatMul{M: 1, Matrix: cases.Matrix{N: 4096, K: 2048}}},
	{Name: "matmul, 8 tokens", Problem: cases.MatMul{M: 8, Matrix: cases.Matrix{N: 4096, K: 2048}}},
	{Name: "matmul, 512 tokens", Problem: cases.MatMul{M: 512, Matrix: cases.Matrix{N: 4096, K: 2048}}},
	{Name: "attention, prompt", Problem: cases.Attention{Queries: 512, Keys: 512, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
	{Name: "attention, decode", Problem: cases.Attention{Queries: 1, Keys: 2048, Heads: 32, KeyHeads: 8, Width: 128, Causal: true}},
}

func printVariants(field func(name, value string), caps hal.Capabilities) {
	device := paper.Open(caps)
	defer device.Close()
	for _, c := range typical {
		if programs, err := cases.Programs(device, c.Problem); err != nil {
			field(c.Name, "cannot run: "+oneLine(err))
		} else {
			field(c.Name, describeVariant(programs, kernelWithTiles))
		}
	}
}
