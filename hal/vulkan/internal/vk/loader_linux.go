//go:build amd64 || arm64

package vk

import "github.com/ebitengine/purego"

// loadLibrary returns the address of vkGetInstanceProcAddr.
func loadLibrary() (uintptr, error) {
	library, err := purego.Dlopen("libvulkan.so.1", purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return 0, err
	}
	return purego.Dlsym(library, "vkGetInstanceProcAddr")
}
