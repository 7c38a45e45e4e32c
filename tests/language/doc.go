// Package language runs small kernels on every Vulkan and wgpu adapter, and
// compares what they compute with Go. It holds only tests.
//
// Kernels that need subgroups or subgroup matrices run where the adapter has
// them. VK_ICD_FILENAMES chooses among installed Vulkan drivers.
package language
