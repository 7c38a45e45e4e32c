// Package language runs small kernels on every Metal, Vulkan and wgpu adapter, and
// compares what they compute with Go. It holds only tests.
//
// Kernels that need subgroups or subgroup matrices run where the adapter has
// them. WEFT_TEST_BACKENDS limits the backends, VK_ICD_FILENAMES chooses among
// installed Vulkan drivers, and tests/metalsim/run supplies an emulated Metal device.
package language
