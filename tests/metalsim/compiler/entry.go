package compiler

import (
	"cmp"
	"fmt"
	"strings"
)

// This file writes what follows a source in the run build, in the terms of include/metalsim/entry.h.

// libraryFolder is what the run build calls the headers' folder. The worker leaves its files out
// of a report.
const libraryFolder = "<metal>"

// A builtIn is the field of metalsim::Invocation that an attribute reads.
type builtIn struct {
	field      string
	dimensions int
}

// Threadgroups are always whole, so what was dispatched is what runs.
var builtIns = map[string]builtIn{
	"thread_position_in_grid":             {"thread_position_in_grid", 3},
	"thread_position_in_threadgroup":      {"thread_position_in_threadgroup", 3},
	"threadgroup_position_in_grid":        {"threadgroup_position_in_grid", 3},
	"threadgroups_per_grid":               {"threadgroups_per_grid", 3},
	"threads_per_grid":                    {"threads_per_grid", 3},
	"threads_per_threadgroup":             {"threads_per_threadgroup", 3},
	"dispatch_threads_per_threadgroup":    {"threads_per_threadgroup", 3},
	"thread_index_in_threadgroup":         {"thread_index_in_threadgroup", 1},
	"thread_index_in_simdgroup":           {"thread_index_in_simdgroup", 1},
	"simdgroup_index_in_threadgroup":      {"simdgroup_index_in_threadgroup", 1},
	"simdgroups_per_threadgroup":          {"simdgroups_per_threadgroup", 1},
	"dispatch_simdgroups_per_threadgroup": {"simdgroups_per_threadgroup", 1},
	"threads_per_simdgroup":               {"threads_per_simdgroup", 1},
	"thread_execution_width":              {"threads_per_simdgroup", 1},
}

// factsSymbol names a kernel's thread limit, followed by the index, size, alignment and constness
// of each buffer.
func factsSymbol(kernel string) string { return "metalsim.facts." + kernel }

// threadgroupSymbol names the size and the alignment of one of a kernel's threadgroup variables.
func threadgroupSymbol(kernel string, variable int) string {
	return fmt.Sprintf("metalsim.threadgroup.%s.%d", kernel, variable)
}

func entryPoints(kernels []kernelFunction) string {
	var text strings.Builder
	for _, kernel := range kernels {
		text.WriteString("\n")
		writeEntryPoint(&text, kernel)
	}
	return text.String()
}

func writeEntryPoint(text *strings.Builder, kernel kernelFunction) {
	// An error in what is written after this is reported at the given place in the source.
	writeAt := func(at position, format string, args ...any) {
		fmt.Fprintf(text, "#line %d \"%s\"\n%s\n", max(at.line, 1), at.file, fmt.Sprintf(format, args...))
	}

	facts := []string{cmp.Or(kernel.maxThreads, "0")}
	var arguments []string
	for i, next := range kernel.parameters {
		typeName := fmt.Sprintf("metalsim::Parameter<decltype(::%s), %d>", kernel.name, i)
		if input, isBuiltIn := builtIns[next.attribute]; isBuiltIn {
			writeAt(next.position, `static_assert(metalsim::takes_built_in<%s>(%d), "invalid type for '%s'");`,
				typeName, input.dimensions, next.attribute)
			arguments = append(arguments, fmt.Sprintf("metalsim::built_in<%s>(metalsim_invocation.%s)", typeName, input.field))
			continue
		}
		buffer := "metalsim::Buffer<" + typeName + ">"
		writeAt(next.position, `static_assert(%s::valid, "a buffer is a pointer or a reference");`, buffer)
		writeAt(next.position, `static_assert(uint(%s) < metalsim::kBufferSlots, "a buffer's index is at most 30");`, next.index)
		facts = append(facts, next.index, buffer+"::size", buffer+"::alignment", buffer+"::read_only")
		arguments = append(arguments, fmt.Sprintf("%s::at(metalsim_invocation.buffers[%s])", buffer, next.index))
	}

	writeAt(kernel.position, `METALSIM_FACT metalsim_facts_%s[] __asm__("%s") = {%s};`,
		kernel.name, factsSymbol(kernel.name), strings.Join(facts, ", "))
	writeAt(position{file: libraryFolder + "/entry"},
		"METALSIM_ENTRY metalsim_entry_%s(const metalsim::Invocation& metalsim_invocation) {\n    ::%[1]s(%s);\n}",
		kernel.name, strings.Join(arguments, ",\n        "))
}
