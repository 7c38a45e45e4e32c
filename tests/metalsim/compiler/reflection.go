package compiler

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
)

// A Library is a compiled source.
type Library struct {
	// Object is the path of the shared object that the worker loads.
	Object string
	// UsesMatrices and UsesBfloat report whether the source names such a type, outside what its
	// conditions remove. Not every device has them.
	UsesMatrices, UsesBfloat bool
	Kernels                  []Kernel
}

// A Kernel is the reflection of a kernel function.
type Kernel struct {
	Name string
	// MaxThreads is its [[max_total_threads_per_threadgroup]], or 0.
	MaxThreads uint32
	// ThreadgroupBytes is what its threadgroup variables take, rounded up to 16.
	ThreadgroupBytes uint32
	Buffers          []Buffer
}

// A Buffer is a kernel's [[buffer(Index)]] parameter.
type Buffer struct {
	Name  string
	Index uint32
	// Constant is true for the constant address space and false for the device's.
	Constant bool
	ReadOnly bool
	// Size and Alignment are those of the type that it points or refers to.
	Size, Alignment uint32
}

// reflectLibrary joins what the rewriter saw with the sizes that only clang knows.
func reflectLibrary(translation *Translation, object string) (*Library, error) {
	file, err := elf.Open(object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	symbols, err := file.Symbols()
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", object, err)
	}
	library := &Library{Object: object, UsesMatrices: translation.usesMatrices, UsesBfloat: translation.usesBfloat}
	for _, function := range translation.kernels {
		kernel, err := reflectKernel(function, facts{file, symbols})
		if err != nil {
			return nil, err
		}
		library.Kernels = append(library.Kernels, kernel)
	}
	return library, nil
}

func reflectKernel(function kernelFunction, object facts) (Kernel, error) {
	const wordsPerBuffer = 4
	buffers := slices.DeleteFunc(slices.Clone(function.parameters), func(p parameter) bool { return p.attribute != "buffer" })
	words, err := object.read(factsSymbol(function.name), 1+wordsPerBuffer*len(buffers))
	if err != nil {
		return Kernel{}, err
	}
	kernel := Kernel{Name: function.name, MaxThreads: words[0]}
	for i, declared := range buffers {
		own := words[1+wordsPerBuffer*i:]
		buffer := Buffer{
			Name: declared.name, Constant: declared.constantSpace,
			Index: own[0], Size: own[1], Alignment: own[2], ReadOnly: own[3] != 0,
		}
		if slices.ContainsFunc(kernel.Buffers, func(other Buffer) bool { return other.Index == buffer.Index }) {
			return Kernel{}, declared.errorf("another parameter already has buffer index %d", buffer.Index)
		}
		kernel.Buffers = append(kernel.Buffers, buffer)
	}

	for variable := range function.variables {
		layout, err := object.read(threadgroupSymbol(function.name, variable), 2)
		if err != nil {
			return Kernel{}, err
		}
		kernel.ThreadgroupBytes = roundUp(kernel.ThreadgroupBytes, max(layout[1], 1)) + layout[0]
	}
	kernel.ThreadgroupBytes = roundUp(kernel.ThreadgroupBytes, 16)
	return kernel, nil
}

func roundUp(n, multiple uint32) uint32 { return (n + multiple - 1) / multiple * multiple }

// facts are the constant arrays in an object file.
type facts struct {
	file    *elf.File
	symbols []elf.Symbol
}

// read returns the words of an array. They are zeros if clang dropped it with the dead code around it.
func (f facts) read(name string, count int) ([]uint32, error) {
	words := make([]uint32, count)
	found := slices.IndexFunc(f.symbols, func(symbol elf.Symbol) bool { return symbol.Name == name })
	if found < 0 {
		return words, nil
	}
	symbol := f.symbols[found]
	section := f.file.Sections[symbol.Section]
	content := io.NewSectionReader(section, int64(symbol.Value-section.Addr), int64(symbol.Size))
	if err := binary.Read(content, f.file.ByteOrder, words); err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	return words, nil
}
